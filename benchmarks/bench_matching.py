"""Matching: every method, reader and augmentation. Times are for all the calls of a row."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from sklearn.metrics import mutual_info_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier

from aeroexp.io.files import data_dir
from aeroexp.io.images import write_image
from aeroexp.io.video import write_video
from aeroexp.tasks.matching.augmentation import PatchRotation
from aeroexp.tasks.matching.datasets.folder import PairFolder
from aeroexp.tasks.matching.datasets.pairs import Pairs
from aeroexp.tasks.matching.datasets.synthetic import SyntheticPairs
from aeroexp.tasks.matching.methods.gradient_mi import GradientMI
from aeroexp.tasks.matching.methods.gradient_mi.mutual_information import gradient_mi, prepare
from aeroexp.tasks.matching.methods.krawtchouk_bp import KrawtchoukBP
from aeroexp.tasks.matching.methods.krawtchouk_search import KrawtchoukSearch
from aeroexp.tasks.matching.methods.ncc import NCC
from aeroexp.tasks.matching.methods.nearest_patch import NearestPatch
from aeroexp.tasks.matching.methods.structure_correlation import StructureCorrelation
from aeroexp.tasks.matching.methods.wavelet_hu import WaveletHu
from aeroexp.tasks.matching.queries import Example, Query
from aeroexp.tasks.matching.task import Examples
from aeroexp.vision.greyscale import grey
from aeroexp.vision.moments import central, hu_invariants, window_moments
from benchmarks.harness import Row, measure

MATCH_TEMPLATE = "cv2.matchTemplate on grey"


def rows() -> Iterator[Row]:
    root = data_dir() / "roadscene"
    if root.exists():
        real = PairFolder(root=root, infrared="cropinfrared", visible="crop_LR_visible", patches=1)
        usual = _queries(real, real.items("test")), "RoadScene pairs"
    else:
        usual = (
            _queries(SyntheticPairs(count=50, frames=1, size=(520, 300), patches=1)),
            "of 520×300",
        )
    large = _queries(SyntheticPairs(count=3, frames=1, size=(1640, 950), patches=1)), "of 1640×950"
    for queries, kind in (usual, large):
        size = f"{len(queries)} {kind}, 128 px patches"
        yield from _searches(queries, size)
        yield _rotation(queries, size)
        yield from _kernels(queries[0])
    for frames in (40, 400):
        yield from _learners(frames)
    for count in (20, 200):
        yield from _readers(count)


def _queries(dataset: Pairs, items: Iterable[str] | None = None) -> list[Query]:
    return list(dataset.queries(dataset.splits()["item"] if items is None else items))


def _warm(work: str, size: str, *rest: Any, **options: Any) -> Row:
    for call in filter(callable, rest):
        call()
    return measure(work, size, *rest, **options)


def _locating(method: Any, inputs: list[tuple[np.ndarray, np.ndarray]]) -> Callable[[], object]:
    return lambda: [method.locate(reference, patch) for reference, patch in inputs]


def _searches(queries: list[Query], size: str) -> Iterator[Row]:
    """Ours start from RGB; the peer is spared even the conversion to grey."""
    inputs = [(query.visible, query.patch()) for query in queries]
    greys = [(grey(reference), grey(patch)) for reference, patch in inputs]

    def peer() -> object:
        return [cv2.matchTemplate(*pair, cv2.TM_CCOEFF_NORMED).argmax() for pair in greys]

    for name, method, target in (
        ("structure_correlation, max_rotation=0", StructureCorrelation(max_rotation=0), 2.0),
        ("structure_correlation, ±16°", StructureCorrelation(), 1 / 3),
        ("ncc (OpenCV's own code)", NCC(), None),
    ):
        ours = _locating(method, inputs)
        yield _warm(name, size, ours, MATCH_TEMPLATE, peer, target=target, repeats=5)
    yield _warm("gradient_mi", size, _locating(GradientMI(), inputs), repeats=1)
    yield _warm("wavelet_hu", size, _locating(WaveletHu(), inputs))
    yield _warm("krawtchouk_search", size, _locating(KrawtchoukSearch(), inputs))


def _kernels(query: Query) -> Iterator[Row]:
    """No library has the baselines whole, so their inner loops are compared."""
    image, patch = grey(query.visible), grey(query.patch())
    height, width = image.shape
    corners = np.array(
        [(x, y) for y in range(0, height - 127, 8) for x in range(0, width - 127, 8)]
    )
    yield _warm(
        "Hu invariants of sliding windows",
        f"{len(corners):,} windows of {width}×{height}",
        lambda: hu_invariants(central(window_moments(image, (128, 128), 8))),
        "cv2.HuMoments",
        lambda: [cv2.HuMoments(cv2.moments(image[y : y + 128, x : x + 128])) for x, y in corners],
        repeats=1,
    )
    few = corners[:: len(corners) // 100]
    a, b = prepare(image, 16, 1.5), prepare(patch, 16, 1.5)
    windows = [a.levels[y : y + 128, x : x + 128] for x, y in few]
    yield _warm(
        "gradient mutual information",
        f"{len(few)} windows of {width}×{height}",
        lambda: gradient_mi(a, b, few, 16),
        "scikit-learn's mutual information alone",
        lambda: [mutual_info_score(window.ravel(), b.levels.ravel()) for window in windows],
        repeats=1,
    )


def _rotation(queries: list[Query], size: str) -> Row:
    def peer(query: Query) -> np.ndarray:
        motion = cv2.getRotationMatrix2D((query.x + 63.5, query.y + 63.5), 10, 1)
        turned = cv2.warpAffine(query.infrared, motion, query.infrared.shape[1::-1])
        return turned[query.y : query.y + 128, query.x : query.x + 128]

    rotation = PatchRotation()
    return _warm(
        "patch_rotation",
        size,
        lambda: [rotation.test(query, "rotation_10").patch() for query in queries],
        "cv2.warpAffine, then a crop",
        lambda: [peer(query) for query in queries],
    )


def _learners(frames: int) -> Iterator[Row]:
    dataset = SyntheticPairs(protocol="known", count=2, patches=(3, 1), frames=frames)
    blank = np.zeros((300, 400, 3), np.uint8)  # they need only the reference's size
    examples = [
        Example(blank, patch, position)
        for _, patch, position in Examples(dataset, dataset.items("train"), None)
    ]
    size, inputs = (
        f"{len(examples):,} training patches",
        [example[:2] for example in examples[:100]],
    )
    network, nearest = KrawtchoukBP().fit(examples), NearestPatch().fit(examples)
    bits = network.bits_.encode(nearest.positions_)

    def hu(patch: np.ndarray) -> np.ndarray:
        return np.log(abs(cv2.HuMoments(cv2.moments(grey(patch))).T[:, :4]) + 1e-30)

    mlp = MLPClassifier((8,), "logistic", solver="lbfgs", max_iter=5000, random_state=0)

    def fit_peer() -> object:
        features = np.vstack([hu(example.patch) for example in examples])
        return mlp.fit(features - features.mean(axis=0), bits)

    peer = "cv2.HuMoments + scikit-learn's MLP"
    yield _warm("krawtchouk_bp, fit", size, lambda: KrawtchoukBP().fit(examples), peer, fit_peer)
    yield _warm(
        "krawtchouk_bp, 100 patches",
        size,
        _locating(network, inputs),
        peer,
        lambda: [mlp.predict(hu(patch)) for _, patch in inputs],
    )
    neighbours = KNeighborsClassifier(1).fit(nearest.descriptors_, nearest.positions_)
    yield _warm(
        "nearest_patch, 100 patches",
        size,
        _locating(nearest, inputs),
        "scikit-learn's nearest neighbour",
        lambda: [neighbours.predict(row[None]) for row in nearest.descriptors_[:100]],
    )


def _readers(count: int) -> Iterator[Row]:
    generated = SyntheticPairs(count=1, frames=count, frames_per_video=count, patches=1)
    size = f"{count} pairs of 400×300"
    yield measure("pairs_synthetic", size, lambda: _drain(generated), repeats=1)
    frames = list(generated.scenes()[0].frames(range(count)))
    with tempfile.TemporaryDirectory() as folder:
        stills, clips = Path(folder, "stills"), Path(folder, "clips")
        for side, name in enumerate(("visible", "infrared")):
            write_video(clips / name / "clip.mp4", (frame[side] for frame in frames))
            for index, frame in enumerate(frames):
                write_image(stills / name / f"{index}.jpg", frame[side])
        for work, root, peer, read in (
            ("pair_folder, images", stills, "cv2.imread", cv2.imread),
            ("pair_folder, videos", clips, "cv2.VideoCapture", _capture),
        ):
            yield _reader(
                work, size, PairFolder(root=root, patches=1, frames_per_video=count), peer, read
            )


def _reader(work: str, size: str, dataset: Pairs, peer: str, read: Callable[[str], Any]) -> Row:
    """Decoding is the library's work on both sides, so there is no target."""
    files = list(map(str, dataset.files()))
    return _warm(
        work,
        size,
        lambda: _drain(replace(dataset)),
        peer,
        lambda: sum(read(file) is not None for file in files),
        target=None,
    )


def _drain(dataset: Pairs) -> int:
    return sum(query.patch().size for query in dataset.queries(dataset.splits()["item"]))


def _capture(file: str) -> int:
    capture = cv2.VideoCapture(file, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    return sum(1 for _ in iter(lambda: capture.read()[0], False))

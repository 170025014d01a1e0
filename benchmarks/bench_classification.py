"""Descriptors, the SVM methods, metrics, readers and the near-copy search."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import average_precision_score
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import LinearSVC

from aeroexp.io.files import data_dir
from aeroexp.io.images import write_image
from aeroexp.provenance.cache import relocated
from aeroexp.tasks.classification.datasets.caltech101 import Caltech101
from aeroexp.tasks.classification.datasets.image_csv import ImageCsv
from aeroexp.tasks.classification.datasets.image_folder import ImageFolder
from aeroexp.tasks.classification.datasets.spacecraft_synthetic import SpacecraftSynthetic
from aeroexp.tasks.classification.datasets.voc2007 import Voc2007
from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.methods.features import Hog
from aeroexp.tasks.classification.methods.ssim_bucket_svm import SsimBucketSvm
from aeroexp.tasks.classification.methods.ssim_buckets import SsimBuckets
from aeroexp.tasks.classification.methods.ssim_buckets.ssim import Ssim
from aeroexp.tasks.classification.methods.svm import Svm
from aeroexp.tasks.classification.metrics import mean_average_precision
from aeroexp.vision import sift
from aeroexp.vision.greyscale import grey
from aeroexp.vision.hog import hog
from aeroexp.vision.kmeans import kmeans
from aeroexp.vision.near_copies import copies
from aeroexp.vision.neighbours import nearest_neighbours
from aeroexp.vision.resizing import square
from benchmarks.harness import Row, measure

once = partial(measure, repeats=1)


def rows() -> Iterator[Row]:
    warm_up, labels = textures(20, 2)
    Svm().fit(warm_up, labels), Svm("hog").fit(warm_up, labels)
    for section in (descriptors, ssim, methods, metrics, building_blocks, near_copies, readers):
        yield from section()


def textures(count: int, classes: int, size: int = 64) -> tuple[list[np.ndarray], np.ndarray]:
    """Smooth noise with a faint pattern for each class, and the labels."""
    rng, labels = np.random.default_rng(0), np.arange(count) % classes
    patterns = rng.integers(55, size=(classes, 12, 12, 3), dtype=np.uint8)
    coarse = patterns[labels] + rng.integers(200, size=(count, 12, 12, 3), dtype=np.uint8)
    return [square(image, size) for image in coarse], labels.astype(str)


def each(function: Callable[[np.ndarray], object], images: list[np.ndarray]) -> Callable[[], None]:
    def work() -> None:
        for image in images:
            function(image)

    return work


def descriptors() -> Iterator[Row]:
    for size, count in [(176, 500), (560, 50)]:
        images = [grey(image) for image in textures(count, 1, size)[0]]
        peer = cv2.HOGDescriptor((size, size), (32, 32), (16, 16), (16, 16), 9)
        work = each(hog, images), "cv2.HOGDescriptor", each(peer.compute, images)
        yield measure("HOG", f"{count} images of {size} px", *work)
    for size, count in [(160, 10), (504, 1)]:
        images, grid = [grey(image) for image in textures(count, 1, size)[0]], sift.Grid((size,))
        centres = range(8, size - 7, 4)
        points = [cv2.KeyPoint(x, y, 8 / 3, 0) for y in centres for x in centres]  # 4 px cells
        ours = each(lambda image, grid=grid: grid.descriptors(grid.cells(image)), images)
        theirs = each(partial(cv2.SIFT.create().compute, keypoints=points), images)
        yield measure("Dense SIFT", f"{count} of {size} px", ours, "cv2.SIFT.compute", theirs)


def ssim() -> Iterator[Row]:
    for count, k in [(1500, 4), (15000, 4), (15000, 64)]:
        points = np.random.default_rng(0).random((count, 32 * 32), np.float32)
        centroids = points[:k].copy()
        yield measure(
            "SSIM assignment, a round of k-means",
            f"{count:,} images, k = {k}",
            partial(Ssim(points).most_similar, centroids),
            "the bare matrix product",
            partial(np.matmul, points, centroids.T),
            target=0.5,
            repeats=15,
        )


def methods() -> Iterator[Row]:
    """Our times include the features, from decoded images. The peers are handed theirs."""
    images, labels, name = *textures(1500, 100), "1,500 textures, 100 classes"
    if (root := data_dir() / "caltech101").is_dir():
        options = {"test_fraction": 0.5, "val_fraction": 0, "copy_threshold": None}
        train = Caltech101(root=root, exclude=("BACKGROUND_Google",), **options).part("train")
        rows = train.images[np.random.default_rng(0).permutation(len(train.labels))[:1515]]
        labels = np.array([Path(item.id).parent.name for item in rows.items])
        images, name = list(rows), f"{len(rows):,} Caltech images"
    yield from fits(images, labels, name)
    yield from fits(*textures(15000, 2), "15,000 textures, 2 classes")
    for kind, method in {"svm": Svm(), "ssim_bucket_svm": SsimBucketSvm()}.items():
        yield once(f"{kind} fit, dense SIFT", name, partial(method.fit, images, labels))
        yield once(
            f"{kind} predict, dense SIFT", "300 images", partial(method.predict, images[:300])
        )


def fits(images: list[np.ndarray], labels: np.ndarray, name: str) -> Iterator[Row]:
    peer = partial(LinearSVC(C=10).fit, Hog().transform(Images.of(images)), labels)
    buckets = partial(SsimBucketSvm(features="hog").fit, images, labels)
    yield (row := once("ssim_bucket_svm fit, HOG", name, buckets, "LinearSVC", peer, target=5))
    single = once("svm fit, HOG", name, partial(Svm("hog").fit, images, labels))
    yield replace(single, peer=row.peer, peer_seconds=row.peer_seconds, target=2)

    def plain_kmeans() -> None:
        points = np.float32([square(grey(image), 32).ravel() for image in images])
        KMeans(4, init="random", n_init=1, max_iter=100, random_state=0).fit(points)

    ours = partial(SsimBuckets().fit, images, labels)
    yield once("kmeans fit", name, ours, "sklearn KMeans, Euclidean", plain_kmeans)


def metrics() -> Iterator[Row]:
    rng, classes, draws = np.random.default_rng(0), np.arange(20).astype(str), 10
    for count in (1500, 15000):
        labels, scores = rng.choice(classes, count), rng.random((count, len(classes)))
        table = pd.DataFrame(scores, columns=[f"score/{name}" for name in classes])
        table = table.assign(label=labels, unit=np.arange(count), ap_variant="all-point")
        weights = rng.poisson(1, (draws, count)).astype(float)
        ours = partial(mean_average_precision, table, partial(np.take, weights, axis=1))
        plain = partial(average_precision_score, labels[:, None] == classes, scores)
        theirs = each(lambda row, plain=plain: plain(sample_weight=row), list(weights))
        yield once(f"MAP, {draws} draws", f"{count:,} images", ours, "sklearn", theirs)


def near_copies() -> Iterator[Row]:
    for count in (500, 5000):
        thumbnails = np.array([copies.thumbnail(image) for image in textures(count, 1)[0]])
        work = partial(copies.copy_groups, thumbnails, 0.7)
        yield once("Near-copy search", f"{count:,} images in one class", work)


def building_blocks() -> Iterator[Row]:
    """Two small algorithms of our own, beside the library's that they stand in for."""
    rng = np.random.default_rng(0)
    points = rng.normal(size=(30_000, 32)).astype(np.float32)
    yield measure(
        "k-means of a SIFT codebook",
        "30,000 descriptors, 32 words",
        lambda: kmeans(points, 32, partial(sift._nearest, points), rng, sift._ROUNDS),
        "KMeans",
        lambda: KMeans(32, init="random", max_iter=sift._ROUNDS, tol=0).fit(points),
        target=1.0,
    )
    vectors = rng.normal(size=(100_000, 240)).astype(np.float32)
    yield once(
        "neighbours for the near-copy search",
        "50,000 images",
        lambda: nearest_neighbours(vectors, 64),
        "NearestNeighbors, which is exact",
        lambda: NearestNeighbors(n_neighbors=64).fit(vectors).kneighbors(),
    )


def readers() -> Iterator[Row]:
    def opened(reader: Callable, **options: object) -> None:
        dataset = reader(copy_threshold=None, **options)
        dataset.problems(), dataset.splits()

    for count in (300, 3000):
        with tempfile.TemporaryDirectory() as folder:
            root, (images, labels) = Path(folder, "data"), textures(count, 10)
            paths = [f"{label}/{number}.jpg" for number, label in enumerate(labels)]
            for path, image in zip(paths, images, strict=True):
                write_image(root / path, image)
            pd.DataFrame({"path": paths, "label": labels}).to_csv(root / "labels.csv", index=False)
            for name, reader in {"image_folder": ImageFolder, "image_csv": ImageCsv}.items():
                with relocated(Path(folder, name)):
                    for state in ("first", "again"):
                        work = partial(opened, reader, root=root)
                        yield once(f"{name}: check and split, {state}", f"{count:,} images", work)
    if (root := data_dir() / "voc2007").is_dir():
        work = Voc2007(root=root, copy_threshold=None).splits
        yield once("voc2007: list and hash", "the set at hand", work)
    for size in (128, 400):
        craft = SpacecraftSynthetic(20, size=size).part("train").images
        yield once("spacecraft_synthetic", f"100 images of {size} px", partial(list, craft))

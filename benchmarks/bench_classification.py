"""The descriptors, and the fits of the SVM methods."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from aeroexp.io.files import data_dir
from aeroexp.tasks.classification.datasets.caltech101 import Caltech101
from aeroexp.tasks.classification.methods.ssim_buckets import SsimBuckets
from aeroexp.tasks.classification.methods.svm import Svm
from aeroexp.vision import sift
from aeroexp.vision.greyscale import grey
from aeroexp.vision.hog import hog
from aeroexp.vision.resizing import square
from benchmarks.harness import Row, measure

once = partial(measure, repeats=1)


def rows() -> Iterator[Row]:
    warm_up, labels = textures(20, 2)
    Svm().fit(warm_up, labels), Svm("hog").fit(warm_up, labels)
    yield from methods()
    yield from descriptors()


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


def methods() -> Iterator[Row]:
    """Both sides start from decoded images."""
    images, labels, name = *textures(1500, 100), "1,500 textures, 100 classes"
    if (root := data_dir() / "caltech101").is_dir():
        options = {"test_fraction": 0.5, "val_fraction": 0, "copy_threshold": None}
        train = Caltech101(root=root, exclude=("BACKGROUND_Google",), **options).part("train")
        rows = train.images[np.random.default_rng(0).permutation(len(train.labels))[:1515]]
        labels = np.array([Path(item.id).parent.name for item in rows.items])
        images, name = list(rows), f"{len(rows):,} Caltech images"
    yield from fits(images, labels, name)
    yield from fits(*textures(15000, 2), "15,000 textures, 2 classes")


def fits(images: list[np.ndarray], labels: np.ndarray, name: str) -> Iterator[Row]:
    def plain_svm() -> None:
        descriptor = cv2.HOGDescriptor((128, 128), (32, 32), (16, 16), (16, 16), 9)
        vectors = np.array([descriptor.compute(square(grey(image), 128)) for image in images])
        LinearSVC(C=10).fit(normalize(vectors), labels)

    ours, solver = partial(Svm("hog").fit, images, labels), "our solver, for the same problem"
    yield once("`svm` fit, on HOG", name, ours, "OpenCV + LinearSVC", plain_svm, difference=solver)

    def plain_kmeans() -> None:
        points = np.float32([square(grey(image), 32).ravel() for image in images])
        KMeans(4, init="random", n_init=1, max_iter=100, random_state=0).fit(points)

    ours, distance = partial(SsimBuckets().fit, images, labels), "SSIM, for Euclidean distance"
    yield measure("`kmeans` fit", name, ours, "KMeans", plain_kmeans, difference=distance)

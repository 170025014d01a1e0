import numpy as np
import pytest

from aeroexp.tasks.classification.images import Images


@pytest.fixture(scope="session")
def bars():
    """`bars(count, seed)`: noisy 32 px images with a bar across or down, and their labels."""

    def make(count, seed=0):
        rng = np.random.default_rng(seed)
        images = rng.integers(0, 80, (count, 32, 32, 3), np.uint8)
        labels = np.resize(["across", "down"], count)
        for image, label, place in zip(images, labels, rng.integers(8, 18, count), strict=True):
            (image if label == "across" else image.swapaxes(0, 1))[place : place + 6] = 255
        return list(images), labels

    return make


@pytest.fixture(scope="session")
def augmented():
    """Images under an augmentation that changes nothing."""
    return lambda pictures: Images(Images.of(pictures).items, lambda item, epoch: item)

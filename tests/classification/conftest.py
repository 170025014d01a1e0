import cv2
import numpy as np
import pytest

from aeroexp.io.images import write_image
from aeroexp.seeding import rng_for


@pytest.fixture(scope="session")
def picture():
    """`picture("a", 1)` is a texture unlike that of any other name."""

    def draw(*name, size=96):
        noise = rng_for(*name).random((12, 12, 3)) * 255
        return cv2.resize(noise.astype(np.uint8), (size, size), interpolation=cv2.INTER_CUBIC)

    return draw


@pytest.fixture
def folder_of(tmp_path, picture):
    """`folder_of({"cat": 3})` writes cat/0.png to cat/2.png, and returns their root."""

    def write(counts, root=tmp_path / "data"):
        for name, count in counts.items():
            for number in range(count):
                write_image(root / name / f"{number}.png", picture(name, number))
        return root

    return write

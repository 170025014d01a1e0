import pytest

from aeroexp.io.images import write_image
from aeroexp.tasks.matching.datasets.synthetic import SyntheticPairs


@pytest.fixture(scope="session")
def pair():
    """A generated visible and infrared image, 300 x 220."""
    (frame,) = SyntheticPairs(size=(300, 220)).scenes()[0].frames([0])
    return frame


@pytest.fixture
def folder(tmp_path):
    """Four generated pairs on disk, a.png to d.png."""
    root = tmp_path / "红外, pairs"
    for name, scene in zip("abcd", SyntheticPairs(size=(200, 160)).scenes(), strict=False):
        ((visible, infrared),) = scene.frames([0])
        write_image(root / "visible" / f"{name}.png", visible)
        write_image(root / "infrared" / f"{name}.png", infrared)
    return root

"""The structured forest that trackers share: trained once, and then read from the cache."""

import functools
from pathlib import Path

import numpy as np

from aeroexp import clock
from aeroexp.errors import UserError
from aeroexp.io.files import digest, file_digest
from aeroexp.io.images import images_in, read_image
from aeroexp.provenance.cache import Stage
from aeroexp.seeding import rng_for
from aeroexp.vision.edges.dead_leaves import dead_leaves
from aeroexp.vision.edges.forest import Example, Forest, train

_TREES, _PATCHES = 8, 16_000
_SCENES, _SIDE = 300, 112


@functools.cache
def default_forest() -> Forest:
    """Trained on generated scenes, so that it needs no download."""
    return _cached("dead leaves", [])


@functools.cache
def bsds_forest(root: Path) -> Forest:
    """Trained on the `train` part of BSDS500."""
    pairs = bsds_files(root, "train")
    return _cached(digest([file_digest(path) for pair in pairs for path in pair]), pairs)


def bsds_files(root: Path, part: str) -> list[tuple[Path, Path]]:
    """Each image, with the file of its segmentations."""
    images = images_in(root / "images" / part)
    if not images:
        raise UserError(f"There are no images in {root / 'images' / part}.")
    return [(image, root / "groundTruth" / part / f"{image.stem}.mat") for image in images]


def read_bsds(image: Path, labels: Path, field: str = "Segmentation") -> Example:
    from scipy.io import loadmat

    try:
        people = loadmat(labels)["groundTruth"].ravel()
        return read_image(image), np.stack([person[field].item() for person in people])
    except (OSError, ValueError, KeyError, IndexError) as error:
        raise UserError(f"Cannot read BSDS500's segmentations in {labels}: {error}") from error


def generated_examples() -> list[Example]:
    scenes = (dead_leaves(_SIDE, rng_for("dead leaves", number)) for number in range(_SCENES))
    return [(image, segments[None]) for image, segments in scenes]


def _cached(key: str, files: list[tuple[Path, Path]]) -> Forest:
    def grow() -> np.ndarray:
        examples = [read_bsds(*pair) for pair in files] or generated_examples()
        return train(examples, _TREES, _PATCHES).nodes

    # The forest is part of a tracker, as a network's weights would be: no run is charged for it.
    with clock.paused():
        return Forest(Stage(__name__, "forest").one(key, grow))

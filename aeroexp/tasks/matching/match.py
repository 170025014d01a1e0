"""What a matcher is asked, and what it answers."""

import math
from typing import Self

import numpy as np

from aeroexp.errors import UserError
from aeroexp.tasks.matching.protocols import Matcher

SMALLEST_PATCH = 16


class Match(tuple[float, float]):
    """The pair `(x, y)` of the patch's top-left corner, with two attributes, NaN if unknown.

    `confidence` runs from 0 to 1. `angle` is the clockwise turn of the patch's content, in
    degrees; the corner of a turned patch is that of the upright box with the same centre.
    """

    confidence: float
    angle: float

    def __new__(
        cls, x: float, y: float, confidence: float = math.nan, angle: float = math.nan
    ) -> Self:
        match = super().__new__(cls, (float(x), float(y)))
        match.confidence, match.angle = float(confidence), float(angle)
        return match

    def __getnewargs__(self) -> tuple[float, float]:
        return self[0], self[1]

    def __repr__(self) -> str:
        x, y = self
        return f"Match({x:.2f}, {y:.2f}, confidence={self.confidence:.2f}, angle={self.angle:.1f})"


def search_range(reference: np.ndarray, patch: np.ndarray) -> tuple[int, int]:
    """The largest x and y of a corner, once the two images have been checked."""
    for name, image in (("reference", reference), ("patch", patch)):
        shape, dtype = np.shape(image), getattr(image, "dtype", type(image).__name__)
        if dtype != np.uint8 or len(shape) < 2 or shape[2:] not in ((), (3,)):
            raise UserError(
                f"The {name} must be a uint8 array, RGB (H, W, 3) or grey (H, W), not {dtype} of "
                f"shape {shape}. aeroexp.io.images.read_image reads any image file as one."
            )
    (height, width), (rows, columns) = reference.shape[:2], patch.shape[:2]
    size = f"The patch, {columns} x {rows} pixels,"
    if rows > height or columns > width:
        raise UserError(f"{size} is larger than the reference, {width} x {height}.")
    if min(rows, columns) < SMALLEST_PATCH:
        raise UserError(f"{size} is too small: each side needs at least {SMALLEST_PATCH}.")
    return width - columns, height - rows


def no_match(reference: np.ndarray, patch: np.ndarray) -> Match:
    """The answer where there is nothing to go by: the middle, with no confidence."""
    right, bottom = search_range(reference, patch)
    return Match(right / 2, bottom / 2, confidence=0.0)


def is_flat(image: np.ndarray) -> bool:
    rows_alike = image[0].tobytes() == image[len(image) // 2].tobytes()  # mostly settles it
    return rows_alike and bool((image == image[0, 0]).all())


def locate(method: Matcher, reference: np.ndarray, patch: np.ndarray) -> Match:
    """Any method's answer as a `Match`. A plain pair will do."""
    answer = method.locate(reference, patch)
    try:
        x, y = np.asarray(answer, float).reshape(2)
        extras = (getattr(answer, name, math.nan) for name in ("confidence", "angle"))
        match = Match(x, y, *extras)
    except (TypeError, ValueError):
        match = Match(math.nan, math.nan)
    if not all(map(math.isfinite, match)):
        raise UserError(
            f"{type(method).__name__}.locate must return the patch's top-left corner as two "
            f"finite numbers, (x, y), but returned {answer!r:.80}."
        )
    return match

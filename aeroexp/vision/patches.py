"""Resampling a window of a frame, at a cost that does not depend on the frame's size.

Coordinates are continuous: pixel i covers [i, i + 1), so a box's centre is (x + w/2, y + h/2).
"""

import math

import cv2
import numpy as np

Pair = tuple[float, float]  # (x, y) or (width, height)
Box = tuple[float, float, float, float]  # (x, y, width, height)

_SMALLEST_SIDE = 4.0


def sample_patch(
    frame: np.ndarray, centre: Pair, size: Pair, shape: tuple[int, int], angle: float = 0.0
) -> np.ndarray:
    """The window of `size` around `centre`, resampled to `shape` (rows, columns).

    The window is turned by `angle` radians, from the x axis towards y. The frame's border is
    repeated. Shrinking by over 2 averages 2 × 2 samples a pixel, against aliasing.
    """
    taps = 2 if size[0] * size[1] > 4 * shape[0] * shape[1] else 1
    rows, columns = shape[0] * taps, shape[1] * taps
    step_x, step_y = size[0] / columns, size[1] / rows
    cos, sin = math.cos(angle), math.sin(angle)
    left, top = step_x * (1 - columns) / 2, step_y * (1 - rows) / 2
    to_frame = np.array(
        [
            [cos * step_x, -sin * step_y, centre[0] - 0.5 + cos * left - sin * top],
            [sin * step_x, cos * step_y, centre[1] - 0.5 + sin * left + cos * top],
        ]
    )
    patch = cv2.warpAffine(
        frame,
        to_frame,
        (columns, rows),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return cv2.resize(patch, shape[::-1], interpolation=cv2.INTER_AREA) if taps > 1 else patch


def to_rgb(patch: np.ndarray) -> np.ndarray:
    return patch if patch.ndim == 3 else cv2.cvtColor(patch, cv2.COLOR_GRAY2RGB)


def split_box(box: Box) -> tuple[Pair, Pair]:
    """A box's centre and size. A side under one pixel counts as one."""
    x, y, width, height = map(float, box)
    return (x + width / 2, y + height / 2), (max(width, 1.0), max(height, 1.0))


def join_box(centre: Pair, size: Pair) -> Box:
    return centre[0] - size[0] / 2, centre[1] - size[1] / 2, size[0], size[1]


def scaled(size: Pair, factor: float) -> Pair:
    return size[0] * factor, size[1] * factor


def turned(vector: Pair, angle: float) -> Pair:
    cos, sin = math.cos(angle), math.sin(angle)
    return cos * vector[0] - sin * vector[1], sin * vector[0] + cos * vector[1]


def inside(centre: Pair, frame: np.ndarray) -> Pair:
    """The nearest point of the frame."""
    height, width = frame.shape[:2]
    return min(max(centre[0], 0.0), width), min(max(centre[1], 0.0), height)


def resized(size: Pair, factors: Pair, frame: np.ndarray) -> Pair:
    """The size with each side times its factor, unless that makes it tiny or outgrows the frame."""
    width, height = (side * factor for side, factor in zip(size, factors, strict=True))
    for old, new, limit in zip(size, (width, height), frame.shape[1::-1], strict=True):
        if not min(old, _SMALLEST_SIDE) <= new <= max(old, limit):
            return size
    return width, height

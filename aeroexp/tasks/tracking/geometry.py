"""Measures between boxes `x, y, w, h`, for arrays of any shape (..., 4)."""

import numpy as np


def centres(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., :2] + (boxes[..., 2:] - 1) / 2


def around(centre: np.ndarray, size: np.ndarray) -> np.ndarray:
    """The boxes with these centres and sizes."""
    return np.concatenate([centre - (size - 1) / 2, size], axis=-1)


def centre_error(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.linalg.norm(centres(first) - centres(second), axis=-1)


def overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union."""
    low = np.maximum(first[..., :2], second[..., :2])
    high = np.minimum(first[..., :2] + first[..., 2:], second[..., :2] + second[..., 2:])
    sides = np.maximum(high - low, 0)
    shared = sides[..., 0] * sides[..., 1]
    areas = first[..., 2] * first[..., 3] + second[..., 2] * second[..., 3]
    return np.minimum(shared / (areas - shared), 1.0)  # rounding must not pass the last threshold

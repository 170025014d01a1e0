"""Segmenting the target in the middle of a crop, and reading its box from the result.

Maps are float32 (H, W), and `box` is the current box's width and height in the crop's pixels.
"""

import functools
import math

import cv2
import numpy as np

from aeroexp.vision.patches import Pair

_BINS = 16**3
_MEAN_FIELD_STEPS = 3
_FLOOR = 0.12  # of an outline's peak; what is fainter is the waves'
_RIM = 0.075  # of the crop's side
_PLACE_VALUES = np.array([[256, 16, 1]], np.float32)


def colour_codes(crop: np.ndarray) -> np.ndarray:
    """256h + 16s + v, with each of H, S and V in 16 levels."""
    levels = cv2.cvtColor(crop, cv2.COLOR_RGB2HSV_FULL) >> 4
    return cv2.transform(levels.astype(np.uint16), _PLACE_VALUES)


def histograms(codes: np.ndarray, box: Pair) -> np.ndarray:
    """The colours inside the box and outside it, each summing to 1: float32 (2, 4096)."""
    left, top = (
        round((side - extent) / 2) for side, extent in zip(codes.shape[::-1], box, strict=True)
    )
    inner = np.bincount(codes[top : -top or None, left : -left or None].ravel(), minlength=_BINS)
    counts = np.array([inner, np.bincount(codes.ravel(), minlength=_BINS) - inner], np.float32)
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


def colour_probability(codes: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """P1. A colour that neither histogram has is as likely one as the other."""
    inner, outer = colours + np.float32(1e-5)
    return (inner / (inner + outer)).take(codes)


@functools.lru_cache(maxsize=8)
def spatial_prior(shape: tuple[int, int], box: Pair, a: float) -> np.ndarray:
    """P2: a Gaussian that is `a` at the centre, and 0.5 on the box's edge and beyond."""
    y, x = (
        (np.arange(side, dtype=np.float32) - (side - 1) / 2)
        * math.sqrt(2 * math.log(2 * a))
        / (extent / 2)
        for side, extent in zip(shape, box[::-1], strict=True)
    )
    return np.maximum(a * np.exp(-0.5 * np.add.outer(y * y, x * x)), 0.5)


def smoothed(probability: np.ndarray, coupling: float) -> np.ndarray:
    """The marginals of a Potts field, by mean field. `coupling` is the log-odds that a pixel
    gains when all of its 3 × 3 neighbourhood is the target's.
    """
    odds_against = (1 - probability) / np.maximum(probability, 1e-6)
    for _ in range(_MEAN_FIELD_STEPS):
        disagreement = 1 - 2 * cv2.blur(probability, (3, 3))
        probability = 1 / (1 + odds_against * np.exp(coupling * disagreement))
    return probability


def outline_box(outline: np.ndarray, trim: float, clutter: float) -> np.ndarray | None:
    """Left, top, right and bottom of the map's mass, less a share `trim` on each side.

    None if the map is blank, or if a share over `clutter` lies on the crop's rim: then the outline
    runs on into a shore or another boat, and says nothing of the target's extent.
    """
    mass = np.maximum(outline - _FLOOR * outline.max(), 0)
    total, rim = mass.sum(), math.ceil(_RIM * len(mass))
    if total < 1e-3 or mass[rim:-rim, rim:-rim].sum() < (1 - clutter) * total:
        return None
    sides = []
    for axis in (0, 1):
        below = np.concatenate([[0], np.cumsum(mass.sum(axis=axis))])
        sides.append(np.interp([trim * total, (1 - trim) * total], below, np.arange(len(below))))
    return np.array(sides).T.ravel()

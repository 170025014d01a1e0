"""Colour as a tracker's feature: soft colour names, and a target's colours against its surround."""

import functools

import cv2
import numba
import numpy as np

from aeroexp.vision.correlation_filters.correlation import RunningMean
from aeroexp.vision.patches import Pair, to_rgb

# The eleven basic colour terms of English, each as a typical sRGB value.
PROTOTYPES = {
    "black": (0, 0, 0),
    "blue": (40, 80, 200),
    "brown": (125, 80, 40),
    "grey": (128, 128, 128),
    "green": (50, 150, 50),
    "orange": (250, 140, 20),
    "pink": (250, 150, 190),
    "purple": (130, 50, 160),
    "red": (200, 25, 30),
    "white": (255, 255, 255),
    "yellow": (245, 230, 40),
}
_LEVELS = 32  # of each of R, G and B
_NAME_SIGMA = 20.0  # in CIELAB units; neighbouring prototypes are about 50 apart
_CHROMA_GAIN = 2.0  # outdoor colours are far paler than the prototypes

_jit = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


def cell_means(patch: np.ndarray, cell: int) -> np.ndarray:
    """The patch with one pixel a cell."""
    while cell % 2 == 0:  # OpenCV halves several times faster than it shrinks by any other factor
        patch, cell = (
            cv2.resize(patch, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
            cell // 2,
        )
    if cell == 1:
        return patch
    return cv2.resize(patch, None, fx=1 / cell, fy=1 / cell, interpolation=cv2.INTER_AREA)


def colour_names(image: np.ndarray) -> np.ndarray:
    """Each pixel's membership of the `PROTOTYPES`, less 1/11: float32 (11, H, W)."""
    return _name_table().take(_colour_bins(to_rgb(image), _LEVELS), axis=0).transpose(2, 0, 1)


class ColourModel:
    """Histograms of a box in the middle of a patch and of the rest (Bertinetto et al., Staple)."""

    def __init__(self, levels: int = 16) -> None:
        self._levels = levels
        self._histograms = RunningMean()  # (2, levels³): target, surround
        self._posterior = np.empty(0, np.float32)

    def learn(self, patch: np.ndarray, target: Pair, rate: float) -> None:
        """`target` is the box's width and height in the patch's pixels."""
        bins = _colour_bins(to_rgb(patch), self._levels)
        counts = _count(bins, *target, self._levels**3)
        self._histograms.add(counts / (counts.sum(axis=1, keepdims=True) + np.float32(1e-6)), rate)
        inner, outer = self._histograms.value
        self._posterior = np.asarray(inner / (inner + outer + np.float32(1e-4)))

    def probability(self, patch: np.ndarray) -> np.ndarray:
        """That each pixel is the target's, float32 (H, W); 0 for a colour never seen."""
        return self._posterior.take(_colour_bins(to_rgb(patch), self._levels))


@functools.cache
def _name_table() -> np.ndarray:
    """(levels³, 11): a Gaussian of each colour's CIELAB distance to each prototype, normalised."""
    levels = (np.indices((_LEVELS,) * 3).reshape(3, -1).T + 0.5) / _LEVELS
    colours = _lab(levels) * np.array([1, _CHROMA_GAIN, _CHROMA_GAIN], np.float32)
    prototypes = _lab(np.array(list(PROTOTYPES.values())) / 255)
    squares = ((colours[:, None] - prototypes) ** 2).sum(axis=2)
    weights = np.exp((squares.min(axis=1, keepdims=True) - squares) / (2 * _NAME_SIGMA**2))
    return weights / weights.sum(axis=1, keepdims=True) - np.float32(1 / len(PROTOTYPES))


def _lab(rgb: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(rgb.astype(np.float32)[None], cv2.COLOR_RGB2Lab)[0]


@_jit
def _colour_bins(rgb: np.ndarray, levels: int) -> np.ndarray:
    height, width, _ = rgb.shape
    bins = np.empty((height, width), np.intp)
    for y in range(height):
        for x in range(width):
            red, green = (rgb[y, x, 0] * levels) >> 8, (rgb[y, x, 1] * levels) >> 8
            bins[y, x] = (red * levels + green) * levels + ((rgb[y, x, 2] * levels) >> 8)
    return bins


@_jit
def _count(bins: np.ndarray, width: float, height: float, length: int) -> np.ndarray:
    """Histograms inside and outside the box. The box's rim, seldom target, counts less."""
    rows, columns = bins.shape
    counts = np.zeros((2, length), np.float32)
    for y in range(rows):
        v = (2 * y + 1 - rows) / height
        for x in range(columns):
            u = (2 * x + 1 - columns) / width
            if abs(u) > 1 or abs(v) > 1:
                counts[1, bins[y, x]] += 1
            else:
                counts[0, bins[y, x]] += max(1 - u * u - v * v, 0.0)
    return counts

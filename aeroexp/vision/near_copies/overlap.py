"""How much fine detail two square views share when one is slid over the other."""

import functools

import cv2
import numpy as np
from scipy import fft

SAME_SCENE = 0.3  # an overlap that look-alikes do not reach
_FLAT = 0.5  # grey levels of detail, below which a place has none
_PEAK = 4  # pixels: the radius of one match


def overlap(first: np.ndarray, second: np.ndarray) -> float:
    """About 0.01 for unrelated photographs, and 0.2 to 0.7 for neighbouring frames.

    Every textured place counts alike, so one shared outline scores little. The best other shift
    is subtracted, so stripes and horizons, which fit in many places, score little too.
    """
    one = spectrum(first)
    return overlap_of(one, one if second is first else spectrum(second), len(first))


def spectrum(image: np.ndarray) -> np.ndarray:
    """The half of `overlap`'s work that belongs to one image."""
    padded = _padded(len(image))
    return fft.rfft2(_detail(image), (padded, padded))


def overlap_of(first: np.ndarray, second: np.ndarray, side: int) -> float:
    """From the spectra of two views that are `side` pixels wide."""
    near, area = _shifts(side)
    scores = fft.irfft2(first * second.conj(), area.shape) / area
    y, x = divmod(int(scores.argmax()), len(scores))
    best = scores[y, x]
    scores[np.ix_((near + y) % len(scores), (near + x) % len(scores))] = -np.inf
    return float(best - scores.max())


def _padded(side: int) -> int:
    return side * 7 // 4


@functools.cache
def _shifts(side: int) -> tuple[np.ndarray, np.ndarray]:
    """The shifts that belong to one match, and what the score at each shift is divided by."""
    shift = abs(fft.fftfreq(_padded(side), 1 / _padded(side)))
    shared = np.maximum(side - shift, side / 4)
    return np.flatnonzero(shift <= _PEAK), side * np.sqrt(np.outer(shared, shared))


def _detail(image: np.ndarray) -> np.ndarray:
    values = image.astype(np.float32)
    fine = cv2.GaussianBlur(values, (0, 0), 0.6) - cv2.GaussianBlur(values, (0, 0), 1.2)
    return fine / np.sqrt(cv2.GaussianBlur(fine**2, (0, 0), 1.5) + _FLAT**2)

"""How much fine detail two square views share when one is slid over the other."""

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
    side = len(first)
    padded = side * 7 // 4
    a, b = (fft.rfft2(_detail(image), (padded, padded)) for image in (first, second))
    shift = abs(fft.fftfreq(padded, 1 / padded))
    shared = np.maximum(side - shift, side / 4)
    scores = fft.irfft2(a * b.conj(), (padded, padded)) / (side * np.sqrt(np.outer(shared, shared)))
    y, x = np.unravel_index(scores.argmax(), scores.shape)
    elsewhere = ~np.outer(np.roll(shift <= _PEAK, y), np.roll(shift <= _PEAK, x))
    return float(scores[y, x] - scores[elsewhere].max())


def _detail(image: np.ndarray) -> np.ndarray:
    values = image.astype(np.float32)
    fine = cv2.GaussianBlur(values, (0, 0), 0.6) - cv2.GaussianBlur(values, (0, 0), 1.2)
    return fine / np.sqrt(cv2.GaussianBlur(fine**2, (0, 0), 1.5) + _FLAT**2)

"""Matching: correlate edge strength, which survives a reversal of contrast."""

import cv2
import numpy as np


class EdgeMatcher:
    def __init__(self, blur: float = 1.5) -> None:
        self.blur = blur

    def locate(self, reference: np.ndarray, patch: np.ndarray) -> tuple[int, int]:
        """The top-left (x, y) of the infrared patch in the visible image."""
        scores = cv2.matchTemplate(self._edges(reference), self._edges(patch), cv2.TM_CCOEFF_NORMED)
        y, x = np.unravel_index(scores.argmax(), scores.shape)
        return int(x), int(y)

    def _edges(self, image: np.ndarray) -> np.ndarray:
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
        grey = cv2.GaussianBlur(grey, (0, 0), self.blur)
        return np.hypot(cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1))

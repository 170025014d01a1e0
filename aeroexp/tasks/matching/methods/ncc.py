"""Baseline: OpenCV's normalised correlation of grey levels."""

import cv2
import numpy as np

from aeroexp.tasks.matching.match import Match, is_flat, no_match, search_range
from aeroexp.vision.greyscale import grey


class NCC:
    is_deterministic = True

    def locate(self, reference: np.ndarray, patch: np.ndarray) -> Match:
        search_range(reference, patch)
        if is_flat(template := grey(patch)):  # OpenCV scores it 1 everywhere
            return no_match(reference, patch)
        scores = cv2.matchTemplate(grey(reference), template, cv2.TM_CCOEFF_NORMED)
        _, best, _, (x, y) = cv2.minMaxLoc(scores)
        return Match(x, y, confidence=min(max(best, 0.0), 1.0))

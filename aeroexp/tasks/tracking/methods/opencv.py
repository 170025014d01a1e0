"""OpenCV's own trackers with their default settings, as peers."""

import math
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from aeroexp.vision.patches import Box, to_rgb

_SMALLEST_SIDE, _THINNEST = 4, 20  # OpenCV fails on boxes much smaller or thinner


@dataclass
class OpenCvTracker:
    """Where OpenCV reports the target lost, the last box is repeated."""

    is_deterministic = True

    algorithm: Literal["KCF", "CSRT"]

    def init(self, frame: np.ndarray, box: Box) -> None:
        self._box = box
        self._tracker = getattr(cv2, f"Tracker{self.algorithm}").create()
        self._tracker.init(_bgr(frame), _whole_pixels_inside(box, frame))

    def update(self, frame: np.ndarray) -> Box:
        found, (x, y, width, height) = self._tracker.update(_bgr(frame))
        if found:
            self._box = (float(x), float(y), float(width), float(height))
        return self._box


def _bgr(frame: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(to_rgb(frame), cv2.COLOR_RGB2BGR)


def _whole_pixels_inside(box: Box, frame: np.ndarray) -> tuple[int, ...]:
    limits = np.array(frame.shape[1::-1])
    least = np.minimum(max(_SMALLEST_SIDE, math.ceil(max(box[2:]) / _THINNEST)), limits)
    corner = np.clip(np.round(box[:2]), 0, limits - least)
    far_corner = np.clip(np.round(np.add(box[:2], box[2:])), corner + least, limits)
    return tuple(int(value) for value in (*corner, *(far_corner - corner)))

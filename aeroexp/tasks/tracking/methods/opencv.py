"""OpenCV's own trackers with their default settings, as peers."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from aeroexp.vision.patches import Box, to_rgb

_SMALLEST_SIDE = 4  # OpenCV fails on less


@dataclass
class OpenCvTracker:
    """Where OpenCV reports the target lost, the last box is repeated."""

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
    corner = np.clip(np.round(box[:2]), 0, limits - _SMALLEST_SIDE)
    far_corner = np.clip(np.round(np.add(box[:2], box[2:])), corner + _SMALLEST_SIDE, limits)
    return tuple(int(value) for value in (*corner, *(far_corner - corner)))

"""OpenCV's own trackers with their default settings, as peers."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from aeroexp.tasks.tracking.methods.weights import (
    NANOTRACK_BACKBONE,
    NANOTRACK_HEAD,
    VITTRACK,
    read_network,
)
from aeroexp.vision.patches import Box, to_rgb

_SMALLEST_SIDE, _THINNEST = 4, 20  # OpenCV fails on boxes much smaller or thinner


class _Peer(ABC):
    """Where OpenCV reports the target lost, the last box is repeated."""

    is_deterministic = True

    @abstractmethod
    def _create(self) -> cv2.Tracker: ...

    def init(self, frame: np.ndarray, box: Box) -> None:
        self._box, self._tracker = box, self._create()
        self._tracker.init(_bgr(frame), _whole_pixels_inside(box, frame))

    def update(self, frame: np.ndarray) -> Box:
        found, (x, y, width, height) = self._tracker.update(_bgr(frame))
        if found:
            self._box = (float(x), float(y), float(width), float(height))
        return self._box


@dataclass
class OpenCvTracker(_Peer):
    algorithm: Literal["KCF", "CSRT"]

    def _create(self) -> cv2.Tracker:
        return (cv2.TrackerKCF if self.algorithm == "KCF" else cv2.TrackerCSRT).create()


@dataclass
class NanoTrack(_Peer):
    """A Siamese network on MobileNetV3: version 2 of Honglin Chu's NanoTrack."""

    weights: Path

    def _create(self) -> cv2.Tracker:
        return cv2.TrackerNano.create(
            read_network(self.weights, NANOTRACK_BACKBONE),
            read_network(self.weights, NANOTRACK_HEAD),
        )


@dataclass
class VitTrack(_Peer):
    """A small vision transformer, from OpenCV's model zoo."""

    weights: Path

    def _create(self) -> cv2.Tracker:
        return cv2.TrackerVit.create(read_network(self.weights, VITTRACK))


def _bgr(frame: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(to_rgb(frame), cv2.COLOR_RGB2BGR)


def _whole_pixels_inside(box: Box, frame: np.ndarray) -> tuple[int, ...]:
    limits = np.array(frame.shape[1::-1])
    least = np.minimum(max(_SMALLEST_SIDE, math.ceil(max(box[2:]) / _THINNEST)), limits)
    corner = np.clip(np.round(box[:2]), 0, limits - least)
    far_corner = np.clip(np.round(np.add(box[:2], box[2:])), corner + least, limits)
    return tuple(int(value) for value in (*corner, *(far_corner - corner)))

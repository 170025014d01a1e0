"""LCT's re-detector: a linear SVM over every placement of a box in a window, trained online."""

import math

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from aeroexp.vision.correlation_filters.features import local_rank
from aeroexp.vision.greyscale import grey
from aeroexp.vision.patches import Pair, inside, sample_patch, to_rgb

_TARGET_SIDE = 8  # pixels that the target's √area is shrunk to
_POSITIVE_IOU, _NEGATIVE_IOU = 0.9, 0.5
_AGGRESSIVENESS = 1.0  # τ of the passive-aggressive update
# Each of L, a, b and local rank becomes four yes-or-no features.
_THRESHOLDS = np.array(
    [[51, 102, 153, 204], [108, 122, 134, 148], [108, 122, 134, 148], [51, 102, 153, 204]],
    np.uint8,
)


class SlidingSvm:
    """`window` is the area searched, in the same pixels as the target's `size`."""

    def __init__(self, size: Pair, window: Pair) -> None:
        step = math.sqrt(size[0] * size[1]) / _TARGET_SIDE
        width, height = (min(max(round(side / step), 2), _TARGET_SIDE**2 // 2) for side in size)
        reach_x = max(round(width * (window[0] / size[0] - 1) / 2), 1)
        reach_y = max(round(height * (window[1] / size[1] - 1) / 2), 1)
        self._box, self._shape = (height, width), (height + 2 * reach_y, width + 2 * reach_x)
        dy, dx = np.mgrid[-reach_y : reach_y + 1, -reach_x : reach_x + 1].reshape(2, -1)
        self._shifts = np.column_stack([dx / width, dy / height])  # in target sizes
        overlap = np.clip(1 - np.abs(self._shifts), 0, None).prod(axis=1)
        iou = overlap / (2 - overlap)
        self._positives = np.flatnonzero(iou > _POSITIVE_IOU)
        self._negatives = np.flatnonzero(iou < _NEGATIVE_IOU)
        self._weights = np.zeros(height * width * _THRESHOLDS.size, np.float32)

    def learn(self, frame: np.ndarray, centre: Pair, size: Pair, steps: int = 1) -> None:
        """Passive-aggressive steps, each on the worst positive and the worst negative."""
        samples = self._samples(frame, centre, size)
        for _ in range(steps):
            scores = samples @ self._weights
            for label, members in ((1, self._positives), (-1, self._negatives)):
                if members.size:
                    worst = samples[members[np.argmin(label * scores[members])]]
                    loss = max(1 - label * float(worst @ self._weights), 0)
                    self._weights += label * loss / (worst.size + 0.5 / _AGGRESSIVENESS) * worst

    def detect(self, frame: np.ndarray, centre: Pair, size: Pair) -> Pair | None:
        """The centre of the best placement, if it is classed as the target."""
        scores = self._samples(frame, centre, size) @ self._weights
        if scores.max() <= 0:
            return None
        dx, dy = self._shifts[scores.argmax()].tolist()
        return inside((centre[0] + dx * size[0], centre[1] + dy * size[1]), frame)

    def _samples(self, frame: np.ndarray, centre: Pair, size: Pair) -> np.ndarray:
        """(placements, features), each ±1."""
        (rows, columns), (height, width) = self._shape, self._box
        window = (size[0] * columns / width, size[1] * rows / height)
        patch = sample_patch(frame, centre, window, self._shape)
        lab = cv2.cvtColor(to_rgb(patch), cv2.COLOR_RGB2Lab)
        above = np.dstack([lab, local_rank(grey(patch))])[..., None] > _THRESHOLDS
        signs = above.reshape(rows, columns, -1) * np.float32(2) - np.float32(1)
        placements = sliding_window_view(signs, (height, width, _THRESHOLDS.size))
        return placements.reshape(len(self._shifts), -1)

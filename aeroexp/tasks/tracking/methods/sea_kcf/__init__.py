"""KCF for the sea (Liu, Yue, Chen and Sun): corrected by the horizon, sized by segmentation."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np
from pydantic import PositiveInt

from aeroexp.tasks.tracking.methods.kcf import Kcf, Rate
from aeroexp.tasks.tracking.methods.sea_kcf.horizon import (
    Horizon,
    find_horizon,
    split_sky_sea,
    thumbnail,
)
from aeroexp.tasks.tracking.methods.sea_kcf.hough import refine_horizon
from aeroexp.tasks.tracking.methods.sea_kcf.segmenter import Segmenter
from aeroexp.vision.correlation_filters.search_window import Detection
from aeroexp.vision.patches import Box, Pair, join_box, split_box, to_rgb

_RETRY_STEP = 0.6  # of the target's height
_SHOWN_WIDTH = 240  # pixels


@dataclass
class SeaKcf:
    """With `horizon` and `segmentation` both off, it is `kcf`.

    The defaults include our refinements, which `conf/method/sea_kcf.yaml` switches off.
    """

    is_deterministic = True

    horizon: bool = True
    segmentation: bool = True
    peak_threshold: Rate = 0.4
    retries: PositiveInt = 3
    lost_below: Rate = 0.25
    kcf: Kcf = field(default_factory=Kcf)
    segmenter: Segmenter = field(default_factory=Segmenter)
    hough: bool = True
    check_peak: bool = True

    def init(self, frame: np.ndarray, box: Box) -> None:
        self._centre, self._size = split_box(box)
        self._search = self.kcf.search_window(frame, self._centre, self._size)
        # The horizon and the centre, Cₙ₋₁ and Oₙ₋₁, in the last frame that had both.
        self._anchor: tuple[Horizon, Pair] | None = None
        if horizon := self._find_horizon(frame):
            self._anchor = horizon, self._centre
        if self.segmentation:
            self.segmenter.init(frame, self._centre, self._size)

    def update(self, frame: np.ndarray) -> Box:
        found = self._search.detect(frame, self._centre, self._size)
        horizon = self._find_horizon(frame, self._anchor[0] if self._anchor else None)
        shaken = False
        if found.peak < self.peak_threshold and horizon and self._anchor:
            expected = horizon.carry(self._anchor[1], self._anchor[0])
            shaken = math.dist(expected, self._centre) > self._size[1] / 2
            found = self._retry(frame, expected, found)
        self._centre = found.centre
        trusted = found.peak >= self.peak_threshold
        if trusted and self.segmentation:
            self._resize(frame)
        # A weak peak after a jolt is probably water; without one, it is the target changing.
        if found.peak >= self.lost_below or not shaken:
            self._search.learn(frame, self._centre, self._size, self.kcf.learning_rate)
            if horizon or trusted:
                self._anchor = (horizon, self._centre) if horizon else None
        return join_box(self._centre, self._size)

    def explain(
        self, frame: np.ndarray, box: Box, mask: np.ndarray | None
    ) -> dict[str, np.ndarray | float]:
        """What each part sees in one frame, given the true box."""
        answer = self.segmenter.explain(frame, *split_box(box), mask) if self.segmentation else {}
        if self.horizon:
            height, width = frame.shape[:2]
            posteriors, line = split_sky_sea(thumbnail(frame)), self._find_horizon(frame)
            size = (_SHOWN_WIDTH, max(_SHOWN_WIDTH * height // width, 1))
            answer |= {
                "scene": cv2.resize(frame, size, interpolation=cv2.INTER_AREA),
                "posteriors": posteriors.astype(np.float16),
                "line": line.y(np.array([0, width])) / height if line else np.full(2, np.nan),
                "em_iterations": len(posteriors),
            }
        return answer

    def _find_horizon(self, frame: np.ndarray, earlier: Horizon | None = None) -> Horizon | None:
        if not self.horizon:
            return None
        frame = to_rgb(frame)
        rough = find_horizon(frame)
        return refine_horizon(frame, rough, earlier) if self.hough else rough

    def _retry(self, frame: np.ndarray, expected: Pair, best: Detection) -> Detection:
        """Search where the horizon has carried the target, and then above and below in turn."""
        for attempt in range(self.retries):
            dy = (-1) ** attempt * ((attempt + 1) // 2) * _RETRY_STEP * self._size[1]
            found = self._search.detect(frame, (expected[0], expected[1] + dy), self._size)
            best = found if found.peak > best.peak else best
            if best.peak >= self.peak_threshold:
                break
        return best

    def _resize(self, frame: np.ndarray) -> None:
        """Take the segment's box. With `check_peak`, not if the filter likes it less."""
        present, detect = (self._centre, self._size), self._search.detect
        if (proposed := self.segmenter.propose(frame, *present)) and (
            not self.check_peak or detect(frame, *proposed).peak >= detect(frame, *present).peak
        ):
            self._centre, self._size = proposed

"""Our own tracker: predict from the camera's motion, look, look again if in doubt, then learn."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from aeroexp.tasks.tracking.methods.kcf import Rate
from aeroexp.tasks.tracking.methods.sea_tracker.motion_model import MotionModel
from aeroexp.vision.camera_motion import CameraMotion, Motion
from aeroexp.vision.correlation_filters.appearance import Appearance, Detection
from aeroexp.vision.correlation_filters.scale_filter import ScaleFilter
from aeroexp.vision.patches import Box, Pair, join_box, split_box

_STILL = Motion((0.0, 0.0), (0.0, 0.0), 0.0)
_WARM_UP = 10  # the first frame weighs as much as this many later ones
_PEAK_RATE = 0.02  # how fast the usual peak follows the peaks
_LEAST_PEAK = 1e-3
_RIVAL_GAIN = 1.25  # how much better a detection elsewhere must be
_SIZE_STEP = 1.04


@dataclass
class SeaTracker:
    """Confidence is a detection's peak over the usual peak of this target."""

    is_deterministic = True

    margin: PositiveFloat = 3.0
    template_side: Annotated[float, Field(ge=32, le=512)] = 124
    label_sigma: PositiveFloat = 0.08
    regularisation: NonNegativeFloat = 1.0
    learning_rate: Annotated[float, Field(ge=0, le=0.25)] = 0.025
    colour_weight: NonNegativeFloat = 1.0
    doubt_below: Annotated[float, Field(gt=0, le=1)] = 0.7
    lost_below: Rate = 0.35
    found_above: Rate = 0.55
    camera_motion: bool = True
    free_aspect: bool = True

    def init(self, frame: np.ndarray, box: Box) -> None:
        centre, size = split_box(box)
        self._size, self._detections = size, 0
        self._motion = MotionModel(centre, frame.shape[1::-1])
        self._camera = CameraMotion(frame) if self.camera_motion else None
        self._appearance = Appearance(
            frame,
            centre,
            size,
            self.margin,
            self.template_side,
            self.label_sigma,
            self.regularisation,
        )
        self._usual_peak = max(self._appearance.find(frame, centre, size, 0, 0).peak, _LEAST_PEAK)
        # One filter for scale and one for aspect ratio; they take turns.
        height_steps = (_SIZE_STEP, 1 / _SIZE_STEP) if self.free_aspect else (_SIZE_STEP,)
        self._size_filters = [
            ScaleFilter(size, 11, (_SIZE_STEP, step), label_sigma=1, area=768, centred=True)
            for step in height_steps
        ]
        for size_filter in self._size_filters:
            size_filter.learn(frame, centre, size, 1.0)

    def update(self, frame: np.ndarray) -> Box:
        _, row = self._motion.centre
        self._motion.advance(self._camera.advance(frame, row) if self._camera else _STILL)
        first = self._look(frame, self._motion.centre, self.lost_below / 2)
        detection = self._rival(frame, first) or first
        confidence = detection.peak / self._usual_peak
        if confidence < self.lost_below:
            self._motion.missed()
        else:
            self._motion.detected(
                detection.centre, confidence >= self.doubt_below, detection is not first
            )
            self._learn(frame, detection, trust=min(confidence / self.doubt_below, 1.0) ** 2)
        return join_box(self._motion.centre, self._size)

    def _look(self, frame: np.ndarray, centre: Pair, promising: float) -> Detection:
        """The window dims what is off its middle, so a promising far detection is seen again."""
        settings = (self._size, self._motion.roll, self.colour_weight * self._usual_peak)
        detection = self._appearance.find(frame, centre, *settings)
        far = math.hypot(*detection.offset) > self._appearance.template.target_side / 2
        if far and detection.peak > promising * self._usual_peak:
            return self._appearance.find(frame, detection.centre, *settings)
        return detection

    def _rival(self, frame: np.ndarray, first: Detection) -> Detection | None:
        """When in doubt, try one more window a frame. Its detection, if it is clearly better."""
        if first.peak >= self.doubt_below * self._usual_peak:
            return None
        place = self._motion.elsewhere(first.centre, math.sqrt(self._size[0] * self._size[1]))
        needed = max(_RIVAL_GAIN * first.peak / self._usual_peak, self.found_above)
        rival = self._look(frame, place, 0.6 * needed)
        better = rival.peak > needed * self._usual_peak and rival.score > _RIVAL_GAIN * first.score
        return rival if better else None

    def _learn(self, frame: np.ndarray, detection: Detection, trust: float) -> None:
        self._detections += 1
        change = max(detection.peak, _LEAST_PEAK) - self._usual_peak
        self._usual_peak += trust * max(_PEAK_RATE, 1 / self._detections) * change
        rate = trust * self.learning_rate
        self._appearance.learn_shape(detection, max(rate, trust / (self._detections + _WARM_UP)))

        centre, roll = self._motion.centre, self._motion.roll
        size_filter = self._size_filters[self._detections % len(self._size_filters)]
        size_rate = rate * len(self._size_filters)
        self._size = size_filter.follow(frame, centre, self._size, size_rate, roll, trust)
        if self._detections % 2:
            self._appearance.learn_colours(frame, centre, self._size, 4 * rate)

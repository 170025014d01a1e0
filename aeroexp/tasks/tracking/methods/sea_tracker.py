"""Our own tracker: predict from the camera's motion, look, look again if in doubt, then learn."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from aeroexp.tasks.tracking.methods.kcf import Rate
from aeroexp.vision.following.appearance import Appearance, Sighting
from aeroexp.vision.following.camera_motion import CameraMotion, Motion
from aeroexp.vision.following.course import Course
from aeroexp.vision.following.scale_filter import ScaleFilter
from aeroexp.vision.patches import Box, Pair, join_box, resized, split_box

_STILL = Motion((0.0, 0.0), (0.0, 0.0), 0.0)
_WARM_UP = 10  # the first frame weighs as much as this many later ones
_PEAK_RATE = 0.02  # how fast the usual peak follows the peaks
_LEAST_PEAK = 1e-3
_RIVAL_GAIN = 1.25  # how much better a sighting elsewhere must be
_SIZE_STEP = 1.04
_SIZE_NOISE = 0.01  # acting on smaller changes than this lets the size wander


@dataclass
class SeaTracker:
    """Confidence is a sighting's peak over the usual peak of this target."""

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
        self._size, self._sightings = size, 0
        self._course = Course(centre, frame.shape[1::-1])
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
        _, row = self._course.centre
        self._course.advance(self._camera.advance(frame, row) if self._camera else _STILL)
        first = self._look(frame, self._course.centre, self.lost_below / 2)
        sighting = self._rival(frame, first) or first
        confidence = sighting.peak / self._usual_peak
        if confidence < self.lost_below:
            self._course.missed()
        else:
            self._course.sighted(
                sighting.centre, confidence >= self.doubt_below, sighting is not first
            )
            self._learn(frame, sighting, trust=min(confidence / self.doubt_below, 1.0) ** 2)
        return join_box(self._course.centre, self._size)

    def _look(self, frame: np.ndarray, centre: Pair, promising: float) -> Sighting:
        """The window dims what is off its middle, so a promising far sighting is seen again."""
        settings = (self._size, self._course.roll, self.colour_weight * self._usual_peak)
        sighting = self._appearance.find(frame, centre, *settings)
        far = math.hypot(*sighting.offset) > self._appearance.template.target_side / 2
        if far and sighting.peak > promising * self._usual_peak:
            return self._appearance.find(frame, sighting.centre, *settings)
        return sighting

    def _rival(self, frame: np.ndarray, first: Sighting) -> Sighting | None:
        """When in doubt, try one more window a frame. Its sighting, if it is clearly better."""
        if first.peak >= self.doubt_below * self._usual_peak:
            return None
        place = self._course.elsewhere(first.centre, math.sqrt(self._size[0] * self._size[1]))
        needed = max(_RIVAL_GAIN * first.peak / self._usual_peak, self.found_above)
        rival = self._look(frame, place, 0.6 * needed)
        better = rival.peak > needed * self._usual_peak and rival.score > _RIVAL_GAIN * first.score
        return rival if better else None

    def _learn(self, frame: np.ndarray, sighting: Sighting, trust: float) -> None:
        self._sightings += 1
        change = max(sighting.peak, _LEAST_PEAK) - self._usual_peak
        self._usual_peak += trust * max(_PEAK_RATE, 1 / self._sightings) * change
        rate = trust * self.learning_rate
        self._appearance.learn_shape(sighting, max(rate, trust / (self._sightings + _WARM_UP)))

        centre, roll = self._course.centre, self._course.roll
        size_filter = self._size_filters[self._sightings % len(self._size_filters)]
        across, down = size_filter.detect(frame, centre, self._size, roll)
        if abs(across - 1) > _SIZE_NOISE:
            self._size = resized(self._size, (across**trust, down**trust), frame)
        size_filter.learn(frame, centre, self._size, rate * len(self._size_filters), roll)
        if self._sightings % 2:
            self._appearance.learn_colours(frame, centre, self._size, 4 * rate)

"""A correlation filter on every frame, corrected by NanoTrack's network on some of them."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from aeroexp.tasks.tracking.methods.hybrid_tracker.prediction import Predictor
from aeroexp.tasks.tracking.methods.hybrid_tracker.schedule import NEAR, Schedule
from aeroexp.tasks.tracking.methods.hybrid_tracker.siamese import Proposal, Siamese, pair
from aeroexp.vision.correlation_filters.appearance import Appearance, Detection
from aeroexp.vision.correlation_filters.background_aware import DETAIL
from aeroexp.vision.correlation_filters.scale_filter import ScaleFilter
from aeroexp.vision.patches import Box, inside, join_box, resized, split_box

_LABEL_SIGMA, _REGULARISATION = 0.08, 1.0
_WARM_UP = 6  # the first frame weighs as much as this many later ones
_COLOUR_RATE = 0.1  # at most
_LEAST_PEAK = 1e-3
_UNSEEN, _WEAK, _STRONG = 0.1, 0.3, 0.7  # the filter's confidence
_ABSENT, _LOST, _SURE, _CERTAIN = -2.0, 2.0, 5.0, 9.0  # the network's evidence
_COLOUR_WEIGHT = 0.8  # beside the filter's confidence
_SHAPE_SUPPORT, _COLOUR_SUPPORT = 5.0, 10.0  # log-odds that each lends to the network's boxes
_FILTER_SHARE = 0.7  # of the centre, where a strong filter and a sure network agree
_ELSEWHERE = 0.5  # of the box's sides; centres farther apart are different things
_RESIZE_RATES = (0.7, 0.4)  # share of the network's change of size, by a weak and a strong filter
_CHANGED = 5.0  # how much more the filter learns from a target that only the network recognises
_SIZE_STEP = 1.04


@dataclass
class HybridTracker:
    """The filter's confidence is its peak over its peak on the first frame.

    Its strength and the network's belief put that confidence and the evidence on a scale of 0 to 1.
    """

    is_deterministic = True

    weights: Path
    network_share: PositiveFloat = 0.45
    network_every: PositiveInt = 6
    doubt_below: Annotated[float, Field(gt=0, le=1)] = 0.4
    margin: PositiveFloat = 2.75
    template_side: Annotated[float, Field(ge=32, le=512)] = 112
    learning_rate: Annotated[float, Field(ge=0, le=0.1)] = 0.04

    def init(self, frame: np.ndarray, box: Box) -> None:
        centre, size = split_box(box)
        self._centre, self._size = np.array(centre), np.array(size)
        self._network = Siamese(self.weights, frame, self._centre, self._size, NEAR)
        self._schedule = Schedule(self.network_share, self.network_every, self._centre)
        self._predictor = Predictor(frame)
        self._appearance = Appearance(
            frame, centre, size, self.margin, self.template_side, _LABEL_SIGMA, _REGULARISATION
        )
        self._first_peak = max(self._appearance.find(frame, centre, size, 0, 0).peak, _LEAST_PEAK)
        self._size_filters = [  # for scale and for aspect ratio; they take turns
            ScaleFilter(size, 9, (_SIZE_STEP, step), label_sigma=1, centred=True)
            for step in (_SIZE_STEP, 1 / _SIZE_STEP)
        ]
        for size_filter in self._size_filters:
            size_filter.learn(frame, centre, size, 1.0)
        self._lessons = 0

    def update(self, frame: np.ndarray) -> Box:
        expected = self._predictor.predict(frame, self._centre)
        detection = self._look(frame, expected)
        confidence = detection.peak / self._first_peak
        trust = _ramp(confidence, 0, self.doubt_below) if confidence > _UNSEEN else 0.0
        self._centre = expected + trust * (detection.centre - expected)
        weight = trust**3  # of this frame in what the filters learn
        cells = self._schedule.window(confidence < self.doubt_below, confidence < _WEAK)
        if cells and (place := self._schedule.far_place(self._size)) is not None:
            weight = 0.0 if self._search_far(frame, place, cells) else weight
        elif cells:
            proposal = self._ask_network(frame, expected, cells, detection)
            elsewhere = (np.abs(proposal.centre - self._centre) > _ELSEWHERE * self._size).any()
            belief = _ramp(proposal.evidence, _ABSENT, _SURE)
            strength = _ramp(confidence, _WEAK, _STRONG)
            if elsewhere and belief > strength:
                weight = self._accept(frame, proposal, belief, strength=0)
                detection = self._look(frame, self._centre)
            elif not elsewhere and belief > 0:
                weight = max(weight, self._accept(frame, proposal, belief, strength))
        if weight > 0:
            self._predictor.detected(self._centre, self._size)
            self._learn(frame, detection, weight)
        else:
            self._predictor.missed()
        self._centre = np.array(inside(pair(self._centre), frame))
        return join_box(pair(self._centre), pair(self._size))

    def _look(self, frame: np.ndarray, centre: np.ndarray) -> Detection:
        colour_weight = _COLOUR_WEIGHT * self._first_peak
        return self._appearance.find(frame, pair(centre), pair(self._size), 0, colour_weight)

    def _search_far(self, frame: np.ndarray, place: np.ndarray, cells: int) -> bool:
        """Jump to what the network finds around `place`, if it is certain."""
        place = np.array(inside(pair(place), frame))
        proposal = self._network.find(frame, place, self._size, cells)
        if proposal.evidence < _CERTAIN:
            self._schedule.missed()
            return False
        self._centre = proposal.centre
        self._schedule.found(proposal.centre)
        return True

    def _ask_network(
        self, frame: np.ndarray, expected: np.ndarray, cells: int, detection: Detection
    ) -> Proposal:
        support = partial(self._support, detection, expected)
        proposal = self._network.find(frame, expected, self._size, cells, support)
        if proposal.evidence < _LOST:
            self._schedule.missed()
        else:
            self._schedule.found(proposal.centre)
        return proposal

    def _support(self, detection: Detection, middle: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """What the filter and the colours say of each centre, in the window around `middle`."""
        votes = _SHAPE_SUPPORT / self._first_peak * detection.response
        votes = cv2.dilate(votes + _COLOUR_SUPPORT * detection.colour, np.ones((3, 3), np.uint8))
        shape = np.array(votes.shape[::-1])
        points = (centres - middle) * DETAIL / self._appearance.template.step(pair(self._size))
        x, y = np.clip(points + shape / 2, 0, shape - 1).astype(int).T
        return votes[y, x]

    def _accept(
        self, frame: np.ndarray, proposal: Proposal, belief: float, strength: float
    ) -> float:
        """Move the box towards the network's, less so if the filter is strong. Gives the frame's
        weight in what the filters learn.
        """
        by_filter = _FILTER_SHARE * strength
        by_network = belief * (1 - by_filter)
        self._centre += by_network / (by_network + by_filter) * (proposal.centre - self._centre)
        rate = belief * _between(*_RESIZE_RATES, strength)
        factors = pair(np.exp(rate * proposal.growth))
        self._size = np.array(resized(pair(self._size), factors, frame))
        if proposal.evidence > _CERTAIN:
            self._network.learn(proposal)
        return belief * _between(_CHANGED, 1, strength)

    def _learn(self, frame: np.ndarray, detection: Detection, weight: float) -> None:
        """Between the network's calls, size and appearance take turns, at twice the weight."""
        centre, size, waited = pair(self._centre), pair(self._size), self._schedule.waited
        rate = weight * self.learning_rate * (2 if waited else 1)
        if waited % 2:
            self._size_filters.reverse()
            self._size = np.array(self._size_filters[0].follow(frame, centre, size, 2 * rate))
            return
        self._lessons += 1
        correction = (self._centre - detection.centre) / self._appearance.template.step(size)
        self._appearance.learn_shape(
            detection._replace(offset=pair(correction + detection.offset)),
            max(rate, min(weight, 1) / (self._lessons + _WARM_UP)),
        )
        self._appearance.learn_colours(frame, centre, size, min(2 * rate, _COLOUR_RATE))


def _between(start: float, end: float, share: float) -> float:
    return start + share * (end - start)


def _ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0.0), 1.0)

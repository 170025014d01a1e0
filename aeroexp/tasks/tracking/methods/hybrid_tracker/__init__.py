"""A correlation filter on every frame, corrected by NanoTrack's network on some of them."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from aeroexp.tasks.tracking.methods.hybrid_tracker.prediction import Predictor
from aeroexp.tasks.tracking.methods.hybrid_tracker.siamese import Proposal, Siamese, pair
from aeroexp.vision.correlation_filters.appearance import Appearance, Detection
from aeroexp.vision.correlation_filters.background_aware import DETAIL
from aeroexp.vision.correlation_filters.scale_filter import ScaleFilter
from aeroexp.vision.patches import Box, inside, join_box, resized, split_box

Cells = Annotated[int, Field(ge=8, le=32)]

_LABEL_SIGMA, _REGULARISATION = 0.08, 1.0
_WARM_UP = 10  # the first frame weighs as much as this many later ones
_COLOUR_RATE = 0.1  # at most
_LEAST_PEAK = 1e-3
_UNSEEN, _WEAK, _STRONG = 0.1, 0.3, 0.7  # the filter's confidence
_ABSENT, _LOST, _SURE, _CERTAIN = -2.0, 2.5, 5.0, 10.0  # the network's evidence
_COLOUR_WEIGHT = 0.8  # beside the filter's confidence
_SHAPE_SUPPORT, _COLOUR_SUPPORT = 5.0, 10.0  # log-odds that each lends to the network's boxes
_FILTER_SHARE = 0.7  # of the centre, where a strong filter and a sure network agree
_ELSEWHERE = 0.5  # of the box's sides; centres farther apart are different things
_RESIZE_RATES = (0.7, 0.4)  # share of the network's change of size, by a weak and a strong filter
_CHANGED = 4.0  # how much more the filter learns from a target that only the network recognises
_SIZE_STEP = 1.04
_FIRST_CREDIT, _MOST_CREDIT = 4.0, 20.0  # calls of the network that can be saved up


@dataclass
class HybridTracker:
    """The filter's confidence is its peak over its peak on the first frame."""

    is_deterministic = True

    weights: Path
    network_share: PositiveFloat = 0.4
    network_every: PositiveInt = 4
    near_cells: Cells = 10
    wide_cells: Cells = 16
    doubt_below: Annotated[float, Field(gt=0, le=1)] = 0.4
    margin: PositiveFloat = 2.25
    template_side: Annotated[float, Field(ge=32, le=512)] = 100
    learning_rate: Annotated[float, Field(ge=0, le=0.125)] = 0.04

    def init(self, frame: np.ndarray, box: Box) -> None:
        centre, size = split_box(box)
        self._centre, self._size = np.array(centre), np.array(size)
        self._network = Siamese(self.weights, frame, self._centre, self._size, self.near_cells)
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
        self._credit, self._unchecked, self._lessons, self._lost = _FIRST_CREDIT, 0, 0, False

    def update(self, frame: np.ndarray) -> Box:
        expected = self._predictor.predict(frame, self._centre)
        detection = self._look(frame, expected)
        confidence = detection.peak / self._first_peak
        trust = _ramp(confidence, 0, self.doubt_below) if confidence > _UNSEEN else 0.0
        self._centre = expected + trust * (detection.centre - expected)
        weight = trust**3  # of this frame in what the filters learn
        if self._network_is_due(confidence):
            proposal = self._ask_network(frame, expected, detection)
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

    def _network_is_due(self, confidence: float) -> bool:
        """Each frame earns `network_share` of a call, which bounds the time on any video."""
        self._credit = min(self._credit + self.network_share, _MOST_CREDIT)
        self._unchecked += 1
        needed = self._lost or confidence < self.doubt_below
        return self._credit > 0 and (needed or self._unchecked >= self.network_every)

    def _ask_network(
        self, frame: np.ndarray, expected: np.ndarray, detection: Detection
    ) -> Proposal:
        cells = self.wide_cells if self._lost else self.near_cells
        support = partial(self._support, detection, expected)
        proposal = self._network.find(frame, expected, self._size, cells, support)
        self._credit -= (cells / self.near_cells) ** 2
        self._unchecked, self._lost = 0, proposal.evidence < _LOST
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
        self._lessons += 1
        centre, size, rate = pair(self._centre), pair(self._size), weight * self.learning_rate
        correction = (self._centre - detection.centre) / self._appearance.template.step(size)
        self._appearance.learn_shape(
            detection._replace(offset=pair(correction + detection.offset)),
            max(rate, min(weight, 1) / (self._lessons + _WARM_UP)),
        )
        if self._lessons % 2:
            self._appearance.learn_colours(frame, centre, size, min(4 * rate, _COLOUR_RATE))
        if self._unchecked:  # else the network has just set the size
            self._size_filters.reverse()
            self._size = np.array(self._size_filters[0].follow(frame, centre, size, 2 * rate))


def _between(start: float, end: float, share: float) -> float:
    return start + share * (end - start)


def _ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0.0), 1.0)

"""SAMF: Li and Zhu, ECCV workshops 2014."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat

from aeroexp.tasks.tracking.methods.kcf import Kcf, Rate
from aeroexp.vision.correlation_filters.features import hog_and_colour
from aeroexp.vision.patches import Box, join_box, resized, split_box

_SCALE_POOL = (1.0, 0.985, 0.99, 0.995, 1.005, 1.01, 1.015)  # a tie goes to the first


@dataclass
class Samf(Kcf):
    """KCF on HOG and colour, tried at each size of a pool. The highest peak wins."""

    learning_rate: Rate = 0.01
    scale_pool: Annotated[tuple[PositiveFloat, ...], Field(min_length=1)] = _SCALE_POOL

    def init(self, frame: np.ndarray, box: Box) -> None:
        self._centre, self._size = split_box(box)
        self._search = self.search_window(frame, self._centre, self._size, hog_and_colour)

    def update(self, frame: np.ndarray) -> Box:
        sizes = [resized(self._size, (factor, factor), frame) for factor in self.scale_pool]
        trials = [(self._search.detect(frame, self._centre, size), size) for size in sizes]
        best, self._size = max(trials, key=lambda trial: trial[0].peak)
        self._centre = best.centre
        self._search.learn(frame, self._centre, self._size, self.learning_rate)
        return join_box(self._centre, self._size)

"""DSST: Danelljan, Häger, Khan and Felsberg, BMVC 2014."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from aeroexp.tasks.tracking.methods.kcf import AboveOne, Rate
from aeroexp.vision.correlation_filters.correlation import LinearFilter
from aeroexp.vision.correlation_filters.features import hog_and_grey
from aeroexp.vision.correlation_filters.scale_filter import ScaleFilter
from aeroexp.vision.correlation_filters.search_window import SearchWindow, Template
from aeroexp.vision.patches import Box, join_box, resized, scaled, split_box

Levels = Annotated[int, Field(ge=3, le=99)]


@dataclass
class Dsst:
    """A linear filter finds the centre; a second, over a pyramid of sizes, finds the scale."""

    is_deterministic = True

    window: AboveOne = 2.0
    cell: PositiveInt = 1
    label_sigma: PositiveFloat = 1 / 16
    regularisation: PositiveFloat = 1e-2
    learning_rate: Rate = 0.025
    scales: Levels = 33
    scale_step: AboveOne = 1.02
    template_sides: tuple[PositiveFloat, PositiveFloat] = (32, 64)

    def init(self, frame: np.ndarray, box: Box) -> None:
        self._centre, self._size = split_box(box)
        window = scaled(self._size, self.window)
        template = Template.around(self._size, window, self.cell, self.template_sides)
        sigma = self.label_sigma * template.target_side
        translation = LinearFilter(template.grid, sigma, self.regularisation)
        self._search = SearchWindow(template, translation, hog_and_grey)
        steps = (self.scale_step, self.scale_step)
        level_sigma = math.sqrt(self.scales) / 4
        self._scale = ScaleFilter(
            self._size, self.scales, steps, level_sigma, regularisation=self.regularisation
        )
        self._learn(frame, 1.0)

    def update(self, frame: np.ndarray) -> Box:
        self._centre = self._search.detect(frame, self._centre, self._size).centre
        factors = self._scale.detect(frame, self._centre, self._size)
        self._size = resized(self._size, factors, frame)
        self._learn(frame, self.learning_rate)
        return join_box(self._centre, self._size)

    def _learn(self, frame: np.ndarray, rate: float) -> None:
        self._search.learn(frame, self._centre, self._size, rate)
        self._scale.learn(frame, self._centre, self._size, rate)

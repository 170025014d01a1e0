"""KCF: Henriques, Caseiro, Martins and Batista, PAMI 2015."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from aeroexp.vision.correlation_filters.correlation import KernelFilter
from aeroexp.vision.correlation_filters.search_window import (
    Features,
    SearchWindow,
    Template,
    grey_hog,
)
from aeroexp.vision.patches import Box, Pair, join_box, scaled, split_box

Rate = Annotated[float, Field(ge=0, le=1)]
AboveOne = Annotated[float, Field(gt=1)]


@dataclass
class Kcf:
    """A Gaussian-kernel correlation filter on HOG. The box keeps its first size."""

    is_deterministic = True

    window: AboveOne = 2.5
    cell: PositiveInt = 4
    label_sigma: PositiveFloat = 0.1
    kernel_sigma: PositiveFloat = 0.5
    regularisation: PositiveFloat = 1e-4
    learning_rate: Rate = 0.02
    template_sides: tuple[PositiveFloat, PositiveFloat] = (32, 160)
    as_released: bool = field(default=False, kw_only=True)

    def init(self, frame: np.ndarray, box: Box) -> None:
        self._centre, self._size = split_box(box)
        self._search = self.search_window(frame, self._centre, self._size)

    def update(self, frame: np.ndarray) -> Box:
        self._centre = self._search.detect(frame, self._centre, self._size).centre
        self._search.learn(frame, self._centre, self._size, self.learning_rate)
        return join_box(self._centre, self._size)

    def search_window(
        self,
        frame: np.ndarray,
        centre: Pair,
        size: Pair,
        features: Features = grey_hog,
        split_update: bool = False,
    ) -> SearchWindow:
        """A filter with these settings, trained on one target: what other trackers build on."""
        window = scaled(size, self.window)
        template = Template.around(size, window, self.cell, self.template_sides, self.as_released)
        kernel_filter = KernelFilter(
            template.grid,
            self.label_sigma * template.target_side,
            self.kernel_sigma,
            self.regularisation,
            zero_ends=self.as_released,
            split_update=split_update,
        )
        search = SearchWindow(template, kernel_filter, features)
        search.learn(frame, centre, size, 1.0)
        return search

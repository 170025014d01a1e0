"""A correlation filter applied to frames: which pixels it sees, and where it puts the target."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aeroexp.vision.correlation_filters.correlation import Filter, find_peak
from aeroexp.vision.correlation_filters.fhog import fhog
from aeroexp.vision.greyscale import grey
from aeroexp.vision.patches import Pair, inside, sample_patch, scaled

Features = Callable[[np.ndarray, int], np.ndarray]  # (patch, cell) to (channels, rows, columns)

_FEWEST_CELLS, _MOST_CELLS = 4, 256  # on a side, however thin the target
_LARGE = 100  # pixels of √area


class Detection(NamedTuple):
    centre: Pair
    peak: float  # near 1 for the learned appearance, near 0 for anything else


@dataclass(frozen=True)
class Template:
    """The fixed grid of cells that a window is resampled to, whatever the target's size."""

    grid: tuple[int, int]  # rows, columns
    cell: int  # template pixels on a cell's side
    target: Pair  # the target's width and height, in cells
    # The window's width and height in cells, before rounding down. If given, the window is cut as
    # in Henriques's release of KCF, on whole pixels, and it moves by whole cells.
    released: Pair | None = None

    @classmethod
    def around(
        cls, size: Pair, window: Pair, cell: int, sides: Pair, as_released: bool = False
    ) -> "Template":
        """At the frame's resolution, unless the window's √area in pixels is outside `sides`.

        `as_released` first halves the resolution for a large target.
        """
        side = math.sqrt(window[0] * window[1])
        halved = as_released and math.sqrt(size[0] * size[1]) >= _LARGE
        step = cell * side / min(max(side / 2 if halved else side, sides[0]), sides[1])
        columns, rows = (min(max(int(w / step + 1e-6), _FEWEST_CELLS), _MOST_CELLS) for w in window)
        released = scaled(window, 1 / step) if as_released else None
        return cls((rows, columns), cell, (size[0] / step, size[1] / step), released)

    @property
    def target_side(self) -> float:
        """√area of the target, in cells."""
        return math.sqrt(self.target[0] * self.target[1])

    def step(self, size: Pair) -> Pair:
        """Frame pixels on a cell's sides, for a target of `size`."""
        return size[0] / self.target[0], size[1] / self.target[1]

    def patch(self, frame: np.ndarray, centre: Pair, size: Pair, angle: float = 0.0) -> np.ndarray:
        (rows, columns), (step_x, step_y) = self.grid, self.step(size)
        shape = (rows * self.cell, columns * self.cell)
        width, height = columns * step_x, rows * step_y
        if self.released:  # the pixels that fill no cell are left out on the right and below
            left, top = (
                math.floor(middle) + 1 - int(cells * self.cell / 2 + 1e-6) * step / self.cell
                for middle, cells, step in zip(centre, self.released, (step_x, step_y), strict=True)
            )
            centre = (left + width / 2, top + height / 2)
        return sample_patch(frame, centre, (width, height), shape, angle)


def grey_hog(patch: np.ndarray, cell: int) -> np.ndarray:
    return fhog(grey(patch), cell)


@dataclass(frozen=True)
class SearchWindow:
    """Detecting and learning are apart, so a tracker can try many windows and learn from one."""

    template: Template
    filter: Filter
    features: Features = grey_hog

    def detect(self, frame: np.ndarray, centre: Pair, size: Pair) -> Detection:
        """The best match in the window around `centre`, for a target of `size`. Learns nothing."""
        dx, dy, peak = find_peak(self.filter.respond(self._describe(frame, centre, size)))
        if self.template.released:
            dx, dy = round(dx), round(dy)
        step_x, step_y = self.template.step(size)
        return Detection(inside((centre[0] + dx * step_x, centre[1] + dy * step_y), frame), peak)

    def score(self, frame: np.ndarray, centre: Pair, size: Pair) -> float:
        """The response to a target exactly at `centre`."""
        return float(self.filter.respond(self._describe(frame, centre, size))[0, 0])

    def learn(self, frame: np.ndarray, centre: Pair, size: Pair, rate: float) -> None:
        self.filter.learn(self._describe(frame, centre, size), rate)

    def _describe(self, frame: np.ndarray, centre: Pair, size: Pair) -> np.ndarray:
        return self.features(self.template.patch(frame, centre, size), self.template.cell)

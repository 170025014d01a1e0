"""Our own matcher: correlation of orientation fields, which both modalities share."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from aeroexp.tasks.matching.match import Match, is_flat, no_match, search_range
from aeroexp.tasks.matching.methods.structure_correlation.field_search import (
    FieldSearch,
    peak,
    vertex,
)
from aeroexp.tasks.matching.methods.structure_correlation.orientation import (
    CELL,
    orientation_field,
    turned_upright,
)

_REFINED = 2  # the coarse angles whose neighbours are tried
_PEAK_RADIUS = 5  # cells; a rival peak lies further off than this


@dataclass
class StructureCorrelation:
    """Searches every position, at angles that go from coarse to fine."""

    is_deterministic = True

    max_rotation: Annotated[float, Field(ge=0, le=180)] = 16.0
    angle_step: PositiveFloat = 4.0
    upright_bias: NonNegativeFloat = 0.25
    chroma: NonNegativeFloat = 0.7

    def locate(self, reference: np.ndarray, patch: np.ndarray) -> Match:
        right, bottom = search_range(reference, patch)
        if is_flat(patch) or is_flat(reference):
            return no_match(reference, patch)
        template = orientation_field(patch)
        template.view(np.complex64)[...] -= complex(*cv2.mean(template)[:2])
        window = template.shape[:2]
        margins = _margins(window, self.max_rotation) if self.max_rotation else (0, 0)
        search = FieldSearch(orientation_field(reference, self.chroma), window, margins)
        angle, scores = self._best_angle(
            lambda degrees: search.scores(turned_upright(template, degrees, margins))
        )
        x, y = peak(scores)
        return Match(min(CELL * x, right), min(CELL * y, bottom), _distinctness(scores), angle)

    def _best_angle(self, scores_at: Callable[[float], np.ndarray]) -> tuple[float, np.ndarray]:
        """Every other angle is tried, then the neighbours of the leaders."""
        upright = 2 * math.ceil(self.max_rotation / self.angle_step)
        if not upright:
            return 0.0, scores_at(0.0)
        angles = np.arange(-upright, upright + 1) * (self.max_rotation / upright)
        maps: dict[int, np.ndarray] = {}
        heights = np.full(len(angles), -np.inf)

        def visit(index: int) -> None:
            if 0 <= index < len(angles) and index not in maps:
                maps[index] = scores_at(angles[index])
                heights[index] = maps[index].max()

        for index in range(0, len(angles), 2):
            visit(index)
        for leader in np.argsort(-heights)[:_REFINED]:
            visit(leader - 1)
            visit(leader + 1)
        best = int(heights.argmax())
        # Each angle is another chance of a false peak, so a turn must earn its place.
        if heights[best] <= (1 + self.upright_bias) * heights[upright]:
            return 0.0, maps[upright]
        return np.interp(vertex(heights, best), range(len(angles)), angles).item(), maps[best]


def _margins(window: tuple[int, int], max_rotation: float) -> tuple[int, int]:
    """The cells (x, y) by which a window can stick out of its own box when it is turned."""
    rows, columns = window
    turn = np.radians(np.linspace(0, min(max_rotation, 90), 16))
    width = (columns * np.cos(turn) + rows * np.sin(turn)).max()
    height = (rows * np.cos(turn) + columns * np.sin(turn)).max()
    return math.ceil((width - columns) / 2), math.ceil((height - rows) / 2)


def _distinctness(scores: np.ndarray) -> float:
    """1 − the best score away from the peak, as a share of the peak's."""
    _, top, _, (x, y) = cv2.minMaxLoc(scores)
    rest = cv2.circle(scores.copy(), (x, y), _PEAK_RADIUS, 0.0, cv2.FILLED)
    return 1 - float(rest.max()) / top if top > 0 else 0.0

"""What a target looks like: its shape, as a background-aware filter, and its colours."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from aeroexp.vision.correlation_filters.background_aware import (
    DETAIL,
    BackgroundAwareFilter,
)
from aeroexp.vision.correlation_filters.colour import ColourModel, cell_means
from aeroexp.vision.correlation_filters.correlation import find_peak
from aeroexp.vision.correlation_filters.features import hog_and_colour
from aeroexp.vision.correlation_filters.fhog import CHANNELS
from aeroexp.vision.correlation_filters.search_window import Template
from aeroexp.vision.patches import Pair, sample_patch, turned
from aeroexp.vision.pca import principal_axes

_CELL = 4
_COMPONENTS = 18  # the filter sees the first window's principal components of the 43 channels
_COLOUR_SIDE = 48  # pixels of the patch that the histograms are counted in


class Detection(NamedTuple):
    centre: Pair
    peak: float  # the filter's response there
    score: float  # the same, with colour's share added
    offset: Pair  # from the middle of the window searched, in cells
    spectra: np.ndarray  # of that window
    response: np.ndarray  # the filter's, over that window, with `DETAIL` points on a cell's side
    colour: np.ndarray  # the share of target-like colour in a box around each of those points


class Appearance:
    """The window is the target plus `margin` times its √area, resampled to a √area of `side`."""

    def __init__(
        self,
        frame: np.ndarray,
        centre: Pair,
        size: Pair,
        margin: float,
        side: float,
        label_sigma: float,
        regularisation: float,
    ) -> None:
        rough = Template.around(size, _padded(size, margin), _CELL, (side, side))
        self.template = Template((rough.grid[0] | 1, rough.grid[1] | 1), _CELL, rough.target)
        self._filter = BackgroundAwareFilter(
            self.template.grid, rough.target, label_sigma * rough.target_side, regularisation
        )
        self._colours = ColourModel()
        features = _features(self.template.patch(frame, centre, size))
        self._basis = principal_axes(features @ features.T)[1][:_COMPONENTS]
        self._filter.learn(self._spectra(features), (0, 0), 1.0)
        self.learn_colours(frame, centre, size, 1.0)

    def find(
        self, frame: np.ndarray, centre: Pair, size: Pair, angle: float, colour_weight: float
    ) -> Detection:
        """Where the filter's response plus the weighted share of target-like colour is highest."""
        patch = self.template.patch(frame, centre, size, angle)
        spectra = self._spectra(_features(patch))
        response = self._filter.respond(spectra)
        box = [int(cells * DETAIL) | 1 for cells in self.template.target]
        share = cv2.blur(self._colours.probability(cell_means(patch, _CELL // DETAIL)), box)
        x, y, score = find_peak(response + np.float32(colour_weight) * share)
        rows, columns = response.shape
        x, y = (x + 0.5) % columns, (y + 0.5) % rows
        offset = ((x - columns / 2) / DETAIL, (y - rows / 2) / DETAIL)
        step_x, step_y = self.template.step(size)
        dx, dy = turned((offset[0] * step_x, offset[1] * step_y), angle)
        peak = float(response[int(y) % rows, int(x) % columns])
        found = (centre[0] + dx, centre[1] + dy)
        return Detection(found, peak, score, offset, spectra, response, share)

    def learn_shape(self, detection: Detection, rate: float) -> None:
        self._filter.learn(detection.spectra, detection.offset, rate)

    def learn_colours(self, frame: np.ndarray, centre: Pair, size: Pair, rate: float) -> None:
        width, height = _padded(size, 1.0)
        patch = sample_patch(frame, centre, (width, height), (_COLOUR_SIDE, _COLOUR_SIDE))
        target = (_COLOUR_SIDE * size[0] / width, _COLOUR_SIDE * size[1] / height)
        self._colours.learn(patch, target, rate)

    def _spectra(self, features: np.ndarray) -> np.ndarray:
        return self._filter.transform((self._basis @ features).reshape(-1, *self.template.grid))


def _features(patch: np.ndarray) -> np.ndarray:
    """(channels, cells). HOG, brightness and colour names are each scaled to a mean square of 1."""
    features = hog_and_colour(patch, _CELL)
    for block in (features[:CHANNELS], features[CHANNELS], features[CHANNELS + 1 :]):
        values = block.reshape(-1)
        values *= np.float32((float(values @ values) / values.size + 1e-3) ** -0.5)
    return features.reshape(len(features), -1)


def _padded(size: Pair, margin: float) -> Pair:
    extra = margin * math.sqrt(size[0] * size[1])
    return size[0] + extra, size[1] + extra

"""Baseline: Hu's invariants, searched from coarse to fine over a Haar wavelet pyramid."""

from dataclasses import dataclass

import cv2
import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from aeroexp.tasks.matching.match import Match, is_flat, no_match, search_range
from aeroexp.tasks.matching.methods.descriptors import Source, distances, plane, spread_of
from aeroexp.vision.moments import central, hu_invariants, image_moments, window_moments

_REACH = 2  # pixels searched each way around a candidate from the level above
_SMALLEST = 8  # a patch's side at the coarsest level
_DEGREES = np.array([1, 2, 2, 2, 4, 3, 4])  # of each invariant, in the moments


@dataclass
class WaveletHu:
    is_deterministic = True

    source: Source = "edges"
    levels: NonNegativeInt = 2
    candidates: PositiveInt = 8

    def locate(self, reference: np.ndarray, patch: np.ndarray) -> Match:
        search_range(reference, patch)
        if is_flat(patch) or is_flat(reference):
            return no_match(reference, patch)
        pyramid = [(plane(reference, self.source), plane(patch, self.source))]
        while len(pyramid) <= self.levels and min(pyramid[-1][1].shape) >= 2 * _SMALLEST:
            pyramid.append((_approximation(pyramid[-1][0]), _approximation(pyramid[-1][1])))

        image, template = pyramid.pop()
        windows = _describe(window_moments(image, template.shape))
        spread = spread_of(windows)  # the invariants have the same scale at every level
        gaps = distances(windows, _describe(image_moments(template)), spread)
        corners = np.argwhere(np.ones(gaps.shape, bool))
        corners = corners[np.argsort(gaps, axis=None, kind="stable")[: self.candidates]]
        for image, template in reversed(pyramid):
            corners, moments = _around(2 * corners, image, template.shape)
            gaps = distances(_describe(moments), _describe(image_moments(template)), spread)
            corners = corners[np.argsort(gaps, kind="stable")[: self.candidates]]
        return Match(*corners[0, ::-1])


def _approximation(image: np.ndarray) -> np.ndarray:
    """Haar's low-pass band, at the brightness of the input."""
    rows, columns = image.shape[0] // 2, image.shape[1] // 2
    even = image[: 2 * rows, : 2 * columns]
    return cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA)


def _describe(moments: np.ndarray) -> np.ndarray:
    """Signed roots put the seven on a like scale, without a logarithm's pole at zero."""
    invariants = hu_invariants(central(moments, 1 / 255))
    return np.sign(invariants) * np.abs(invariants) ** (1 / _DEGREES)


def _around(
    corners: np.ndarray, image: np.ndarray, window: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """The (n, 2) corners (y, x) near these, each once, and their windows' (4, 4, n) moments."""
    places, moments = [], []
    for corner in np.minimum(corners, np.subtract(image.shape, window)):
        (top, left), (bottom, right) = np.maximum(corner - _REACH, 0), corner + window + _REACH
        near = window_moments(image[top:bottom, left:right], window)
        places.append(np.indices(near.shape[2:]).reshape(2, -1).T + np.array([top, left]))
        moments.append(near.reshape(4, 4, -1))
    unique, first = np.unique(np.concatenate(places), axis=0, return_index=True)
    return unique, np.concatenate(moments, axis=-1)[..., first]

"""Ours: the paper's descriptor, slid over the visible image, so that it needs no training."""

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt

from aeroexp.tasks.matching.match import Match, is_flat, no_match, search_range
from aeroexp.tasks.matching.methods.descriptors import (
    Krawtchouk,
    Source,
    distances,
    plane,
    spread_of,
)
from aeroexp.vision.moments import window_moments


@dataclass(kw_only=True)
class KrawtchoukSearch(Krawtchouk):
    is_deterministic = True

    source: Source = "edges"
    stride: PositiveInt = 3

    def locate(self, reference: np.ndarray, patch: np.ndarray) -> Match:
        search_range(reference, patch)
        if is_flat(patch) or is_flat(reference):
            return no_match(reference, patch)
        image, template = plane(reference, self.source), plane(patch, self.source)
        window, size = template.shape, max(template.shape)
        wanted = self.of_image(template)
        coarse = self.of_moments(window_moments(image, window, self.stride), size)
        spread = spread_of(coarse)
        corner = self.stride * _lowest(distances(coarse, wanted, spread))

        top, left = np.maximum(corner - self.stride + 1, 0)
        bottom, right = corner + window + self.stride - 1
        fine = self.of_moments(window_moments(image[top:bottom, left:right], window), size)
        y, x = _lowest(distances(fine, wanted, spread))
        return Match(left + x, top + y)


def _lowest(values: np.ndarray) -> np.ndarray:
    return np.array(np.unravel_index(values.argmin(), values.shape))

"""The trivial baseline for a known scene: the position of the most similar training patch."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from aeroexp.tasks.matching.match import Match, is_flat, no_match, search_range
from aeroexp.tasks.matching.methods.descriptors import Krawtchouk
from aeroexp.tasks.matching.queries import Example
from aeroexp.vision.greyscale import grey
from aeroexp.vision.resizing import square

_THUMBNAIL = 8


@dataclass
class NearestPatch:
    is_deterministic = True

    features: Literal["pixels", "invariants"] = "pixels"

    def fit(self, examples: Iterable[Example]) -> Self:
        seen = [(self._describe(patch), position) for _, patch, position in examples]
        self.descriptors_, self.positions_ = map(np.array, zip(*seen, strict=True))
        return self

    def locate(self, reference: np.ndarray, patch: np.ndarray) -> Match:
        limits = search_range(reference, patch)
        if is_flat(patch):
            return no_match(reference, patch)
        gaps = self.descriptors_ - self._describe(patch)
        nearest = np.einsum("ij,ij->i", gaps, gaps).argmin()
        return Match(*np.minimum(self.positions_[nearest], limits))

    def _describe(self, patch: np.ndarray) -> np.ndarray:
        if self.features == "invariants":
            return Krawtchouk().of_image(patch)
        return square(grey(patch), _THUMBNAIL).ravel().astype(np.float32)

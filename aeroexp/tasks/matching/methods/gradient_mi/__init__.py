"""Baseline: gradient mutual information, searched by a particle swarm."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from aeroexp.seeding import rng_for
from aeroexp.tasks.matching.match import Match, is_flat, no_match, search_range
from aeroexp.tasks.matching.methods.gradient_mi.mutual_information import gradient_mi, prepare
from aeroexp.vision.greyscale import grey


@dataclass
class GradientMI:
    bins: Annotated[int, Field(ge=2, le=256)] = 16
    sigma: PositiveFloat = 1.5
    row_step: PositiveInt = 4
    particles: PositiveInt = 250
    iterations: PositiveInt = 15
    inertia: NonNegativeFloat = 0.6
    attraction: NonNegativeFloat = 1.5
    seed: int = 0

    def locate(self, reference: np.ndarray, patch: np.ndarray) -> Match:
        right, bottom = search_range(reference, patch)
        if is_flat(patch) or is_flat(reference):
            return no_match(reference, patch)
        image, template = (prepare(grey(i), self.bins, self.sigma) for i in (reference, patch))
        known = np.full((right + 1, bottom + 1), np.nan)  # particles often come back to a place

        def merit(positions: np.ndarray) -> np.ndarray:
            corners = np.rint(positions).astype(int)
            new = corners[np.isnan(known[*corners.T])]
            known[*new.T] = gradient_mi(image, template, new, self.bins, self.row_step)
            return known[*corners.T]

        return Match(*np.rint(self._swarm(merit, np.array([right, bottom]))))

    def _swarm(self, merit: Callable[[np.ndarray], np.ndarray], limits: np.ndarray) -> np.ndarray:
        """The best place found in the box from 0 to `limits`. Positions are (particles, 2)."""
        rng = rng_for(self.seed, "swarm")
        positions = rng.uniform(0, limits, (self.particles, 2))
        velocities = np.zeros_like(positions)
        own_best, own_merit = positions.copy(), merit(positions)
        for pulls in self.attraction * rng.random((self.iterations, 2, self.particles, 2)):
            leader = own_best[own_merit.argmax()]
            velocities *= self.inertia
            velocities += pulls[0] * (own_best - positions) + pulls[1] * (leader - positions)
            positions = np.clip(positions + velocities, 0, limits)
            merits = merit(positions)
            better = merits > own_merit
            own_best[better], own_merit[better] = positions[better], merits[better]
        return own_best[own_merit.argmax()]

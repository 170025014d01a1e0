"""95% intervals that allow for which units were tested as well as for which seeds were run."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy.special import stdtrit

Key = TypeVar("Key", bound=Hashable)
DRAWS = 1000
_FEWEST_UNITS = 3  # two give an interval many times the range of any metric


class Resampling:
    """Bootstrap weights for a dataset's units; every run on it gets the same, and so is paired.

    Row 0 weighs each unit once, giving the value itself; the other rows are the draws.
    """

    def __init__(self, units: Iterable[Hashable], seed: int = 0, draws: int = DRAWS) -> None:
        self._units = pd.Index(sorted(set(units), key=str))
        count = len(self._units)
        rng = np.random.default_rng(seed)
        self._weights = np.ones((draws + 1, count), np.uint8)
        for row in self._weights[1:]:
            row[:] = np.bincount(rng.integers(count, size=count), minlength=count)

    def __call__(self, units: np.ndarray) -> np.ndarray:
        return self._weights[:, self._units.get_indexer(pd.Index(units))].astype(float)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float  # NaN when there is nothing to estimate a spread from
    high: float
    seeds: int
    units: int | None  # None when no term depends on the units


def estimate(
    measure: Callable[[Mapping[Key, np.ndarray]], np.ndarray],
    terms: Mapping[Key, np.ndarray],
    units: int | None,
) -> Estimate:
    """The measure of the terms' means over seeds, with its interval.

    Each term is (seeds, 1 + draws), or (seeds, 1) if it does not depend on the units.

    The variance has two parts. The units' is the bootstrap's. The seeds' is the jackknife's, less
    the share of it that is only noise from testing on these units, which the bootstrap already
    holds. Each part is widened by Student's t for its own count, since both counts can be tiny.
    """
    values = measure({key: rows.mean(axis=0) for key, rows in terms.items()})
    seeds = max(len(rows) for rows in terms.values())
    usable = np.isfinite(values)
    usable[0] = False
    parts = []
    if units and units > 1 and usable.sum() > 1:
        parts.append(_t(units) ** 2 * values[usable].var(ddof=1) * units / (units - 1))
    if seeds > 1:
        left_out = np.array([measure(_without(terms, seed)) for seed in range(seeds)])
        spread = (left_out - left_out.mean(axis=0)) * np.sqrt((seeds - 1) / seeds)
        noise = spread[:, usable] - spread[:, :1]
        noise_variance = np.nansum(noise**2) / max(usable.sum(), 1)
        parts.append(_t(seeds) ** 2 * max((spread[:, 0] ** 2).sum() - noise_variance, 0))
    estimable = parts and (units is None or units >= _FEWEST_UNITS)
    value, half = float(values[0]), float(np.sqrt(sum(parts))) if estimable else np.nan
    return Estimate(value, value - half, value + half, seeds, units)


def _t(count: int) -> float:
    return float(stdtrit(count - 1, 0.975))


def _without(terms: Mapping[Key, np.ndarray], seed: int) -> dict[Key, np.ndarray]:
    return {
        key: (np.delete(rows, seed, axis=0) if len(rows) > max(seed, 1) else rows).mean(axis=0)
        for key, rows in terms.items()
    }

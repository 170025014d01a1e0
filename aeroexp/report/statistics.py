"""95% intervals that allow for which units were tested as well as for which seeds were run.

docs/statistics.md explains the method, and gives its coverage.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from aeroexp.report.spans import Span
from aeroexp.tasks.metrics import Metric, Weigh

Key = TypeVar("Key", bound=Hashable)
Measure = Callable[[Mapping[Key, Span]], Span]
DRAWS = 1000
_FEWEST_UNITS = 3
_BIAS_FACTOR = 2  # a ranking metric's bias is at most this many times what halving the test adds


@dataclass(frozen=True)
class Draws:
    """One metric of one method: its value in column 0, then its value in each draw."""

    values: np.ndarray  # (seeds, 1 + draws), or (seeds, 1) for a value of the whole run
    metric: Metric
    units: int = 0
    effective_units: float = 0.0  # the number of equal units that would be worth as much
    unseen_share: np.ndarray | float = 0.0  # in each draw, the weight of one further unit

    def span(self, unbiased: bool) -> Span:
        """Each draw of the mean over seeds, with the unseen unit at either end of the range.

        Without a range there is no worst case, so the draws are spread out to Student's t.
        """
        (value,), draws = np.split(self.values.mean(axis=0), [1])
        if not self.units:
            return Span.exactly(value)
        bounds = self.metric.bounds
        if self.metric.needs_all_items:
            shift = (np.nanmean(draws) - value) * (1 + unbiased * _BIAS_FACTOR)
            stays = (draws == bounds[1]) & (not unbiased)  # a perfect ranking has no bias to lose
            draws = np.where(stays, draws, np.clip(draws - shift, *bounds))
        if np.isfinite(bounds).all():
            return Span(*(draws + self.unseen_share * (end - draws) for end in bounds))
        count = max(self.effective_units, 2)
        widening = np.sqrt((count + 1) / (count - 1)) * _t(count) / _t(np.inf)
        return Span.exactly(np.clip(value + widening * (draws - value), *bounds))


class Resampling:
    """Random weights for a dataset's units. Runs that share them are paired."""

    def __init__(
        self, units: Iterable[Hashable], rng: np.random.Generator, draws: int = DRAWS
    ) -> None:
        self._units = pd.Index(sorted(set(units), key=str))
        self._weights = np.ones((1 + draws, len(self._units)), np.float16)
        self._halves = np.ones(self._weights.shape, bool)
        for weights, half in zip(self._weights[1:], self._halves[1:], strict=True):
            weights[:] = rng.standard_exponential(len(weights))  # the Bayesian bootstrap
            half[:] = weights >= np.median(weights)
        self._levels = (rng.permutation(draws) + 0.5) / draws

    def draws(self, metric: Metric, seeds: Sequence[Callable[[Weigh], np.ndarray]]) -> Draws:
        """Resample a metric, given for each seed (or its folds) as a function of the weights."""
        # A ranking changes with which items are in it, and a miss harms two classes at once.
        weights, unseen = (self._halves, 2) if metric.needs_all_items else (self._weights, 1)
        shares = np.zeros(len(self._units))

        def weigh(units: np.ndarray, sizes: np.ndarray | None = None) -> np.ndarray:
            columns = self._units.get_indexer(pd.Index(units))
            sizes = np.ones(len(units)) if sizes is None else sizes
            np.add.at(shares, columns, sizes / (sizes.sum() or 1))
            return weights[:, columns].astype(float)

        rows = [row for value_of in seeds for row in np.atleast_2d(value_of(weigh))]
        values = np.array(np.broadcast_arrays(*rows))
        if not shares.any():
            return Draws(values, metric)
        effective = shares.sum() ** 2 / (shares**2).sum()
        unseen_share = 1 - self._levels ** (unseen / effective)  # quantiles of Beta(1, n)
        return Draws(values, metric, int(np.count_nonzero(shares)), effective, unseen_share)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float  # NaN when there is nothing to estimate a spread from
    high: float
    seeds: int
    units: int | None  # None when no term depends on the units


@np.errstate(divide="ignore", invalid="ignore")
def estimate(measure: Measure, terms: Mapping[Key, Draws]) -> Estimate:
    """The measure of the terms' means over seeds, with its interval."""
    value = float(_of_means(measure, terms)[0])
    seeds = max(len(term.values) for term in terms.values())
    units = min((term.units for term in terms.values() if term.units), default=None)
    missing = Estimate(value, np.nan, np.nan, seeds, units)
    if not np.isfinite(value) or (units < _FEWEST_UNITS if units else seeds == 1):
        return missing

    below = above = 0.0
    for unbiased in (False, True):
        draws = measure({key: term.span(unbiased) for key, term in terms.items()})
        below = max(below, value - np.nanquantile(draws.low, 0.025, method="lower"))
        above = max(above, np.nanquantile(draws.high, 0.975, method="higher") - value)
    between_seeds = _t(seeds) * _seed_error(measure, terms, seeds) if seeds > 1 else 0.0
    possible = measure({key: Span(*np.array(term.metric.bounds)) for key, term in terms.items()})
    low = float(np.fmax(value - np.hypot(below, between_seeds), possible.low))
    high = float(np.fmin(value + np.hypot(above, between_seeds), possible.high))
    # Units that all agree on a metric of unknown range say nothing about the next one.
    blind = units and np.isclose(low, high, 1e-9, 1e-12) and np.isinf(possible.low)
    if blind or not np.isfinite([low, high]).all():
        return missing
    return Estimate(value, min(low, value), max(high, value), seeds, units)


def _seed_error(measure: Measure, terms: Mapping[Key, Draws], seeds: int) -> float:
    """The jackknife's standard error over seeds, less the part that the draws already hold."""
    left_out = np.array([_of_means(measure, terms, without=seed) for seed in range(seeds)])
    spread = (left_out - left_out.mean(axis=0)) * np.sqrt((seeds - 1) / seeds)
    noise = ((spread[:, 1:] - spread[:, :1]) ** 2).sum(axis=0)
    noise = noise[np.isfinite(noise)]
    return float(np.sqrt(max((spread[:, 0] ** 2).sum() - (noise.mean() if len(noise) else 0), 0)))


def _of_means(measure: Measure, terms: Mapping[Key, Draws], without: int = -1) -> np.ndarray:
    """The measure in each column, maybe with one seed left out of each term that has several."""

    def mean(values: np.ndarray) -> Span:
        kept = (np.arange(len(values)) != without) | (len(values) == 1)
        return Span.exactly(values[kept].mean(axis=0))

    return measure({key: mean(term.values) for key, term in terms.items()}).low


def _t(count: float) -> float:
    return float(stdtrit(count - 1, 0.975))

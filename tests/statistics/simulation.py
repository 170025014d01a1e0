"""How often intervals cover a known truth. The tests run a sample; to run the whole grid:

python tests/statistics/simulation.py [REPEATS]
"""

import functools
import itertools
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from aeroexp.report.statistics import DRAWS, Resampling, estimate
from aeroexp.tasks.classification.metrics import METRICS as CLASSIFICATION
from aeroexp.tasks.classification.metrics import average_precision
from aeroexp.tasks.tracking.metrics import METRICS as TRACKING
from aeroexp.tasks.tracking.otb_scores import success

CLASSES = 5
LEAD = 0.1  # of the first method over the second
SEED_EFFECT = 0.1  # the standard deviation of a method's skill between seeds


@dataclass(frozen=True)
class Case:
    metric: str  # accuracy, map or success_auc
    units: int
    truth: float  # as a share of the metric's range
    unequal: bool
    seeds: int

    @property
    def definition(self):
        return {**CLASSIFICATION, **TRACKING}[self.metric]


class World:
    """Test items in groups. Most of an item's difficulty is its group's, whatever the method."""

    def __init__(self, metric, units, unequal, rng):
        self.metric, self.rng = metric, rng
        # Most groups are one image, and one in ten is fifty.
        self.sizes = np.where(rng.random(units) < 0.1 * unequal, 50, 1)
        self.unit = np.repeat(np.arange(units), self.sizes)
        self.labels = rng.integers(CLASSES, size=units)[self.unit]
        self.shared = self.noise()

    def noise(self):
        return self.rng.normal(size=(len(self.sizes), CLASSES))[self.unit]

    def run(self, method_noise):
        """A function from skill to that run's metric, which is a function of the weights."""
        of_item = self.rng.normal(size=self.shared.shape)
        noise = 0.8 * self.shared + 0.45 * method_noise + 0.3 * self.noise() + 0.26 * of_item
        return lambda skill: functools.partial(getattr(self, self.metric), noise, skill)

    def accuracy(self, noise, skill, weigh):
        return self._mean(noise[:, 0] + skill > 0, weigh)

    def success_auc(self, noise, skill, weigh):
        """A tracker holds a target with a fair overlap, or loses it for good."""
        held = 1 / (1 + np.exp(-3 * (skill + noise[:, 1] / 2) - 1))
        return self._mean(success(np.where(noise[:, 0] + skill + 0.5 > 0, held, 0)), weigh)

    def map(self, noise, skill, weigh):
        positive = self.labels[:, None] == np.arange(CLASSES)
        sizes = np.bincount(self.unit, 1 / np.bincount(self.labels)[self.labels])
        weights = np.ascontiguousarray(weigh(np.arange(len(sizes)), sizes).T)
        columns = zip((noise + skill * positive).T, positive.T, strict=True)
        each = [average_precision(*c, self.unit, weights) for c in columns if c[1].any()]
        return np.nansum(each, axis=0) / np.isfinite(each).sum(axis=0)

    def _mean(self, values, weigh):
        weights = weigh(np.arange(len(self.sizes)), self.sizes)
        return weights @ np.bincount(self.unit, values) / (weights @ self.sizes)


@functools.cache
def skill_for(metric, value, seeds):
    """The skill at which the metric is `value` on a very large test, on average over seeds."""
    world = World(metric, 100_000, False, np.random.default_rng(1))
    at = world.run(world.noise())
    offsets = SEED_EFFECT * np.array([-(1.5**0.5), 0, 1.5**0.5] if seeds > 1 else [0])

    def gap(skill):
        found = [at(skill + offset)(lambda u, _: np.ones((1, len(u)))) for offset in offsets]
        return np.mean(found) - value

    return brentq(gap, -3, 8, xtol=2e-3)


def coverage(case, repeats, draws=DRAWS):
    """The share of repeats whose interval holds the truth: of one value, and of a difference."""
    rng = np.random.default_rng([case.units, round(100 * case.truth), case.unequal, case.seeds])
    truths = case.definition.bounds[1] * np.array([case.truth, case.truth - LEAD])
    skills = [skill_for(case.metric, truth, case.seeds) for truth in truths]
    resampling, covered = Resampling(range(case.units), rng, draws), []
    for _ in range(repeats):
        world, terms = World(case.metric, case.units, case.unequal, rng), {}
        for name, skill in zip("ab", skills, strict=True):
            own, luck = world.noise(), rng.normal(0, SEED_EFFECT * (case.seeds > 1), case.seeds)
            terms[name] = resampling.draws(
                case.definition, [world.run(own)(skill + x) for x in luck]
            )
        found = estimate(lambda v: v["a"], terms), estimate(lambda v: v["a"] - v["b"], terms)
        wanted = truths[0], truths[0] - truths[1]
        covered.append([f.low <= truth <= f.high for f, truth in zip(found, wanted, strict=True)])
    return np.mean(covered, axis=0)


if __name__ == "__main__":
    repeats = int(sys.argv[1]) if sys.argv[1:] else 1000
    metrics = sys.argv[2:] or ["accuracy", "map", "success_auc"]
    grid = itertools.product(metrics, [5, 10, 50, 200], [0.5, 0.9, 0.99], [False, True], [1, 3])
    rows = [(*case, *coverage(Case(*case), repeats)) for case in grid]
    table = pd.DataFrame(rows, columns=[*Case.__annotations__, "single", "paired"])
    print(table.to_string(index=False))
    print(table.groupby("metric")[["single", "paired"]].agg(["min", "median"]))

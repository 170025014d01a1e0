"""What a metric is, and the ones that every task shares.

A metric is written once, for weighted units, and so serves both the score (all weights one) and
its interval (a row of weights for each bootstrap draw).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np
import pandas as pd

SHARE, POSITIVE = (0.0, 1.0), (0.0, np.inf)  # the usual bounds


class Weigh(Protocol):
    def __call__(self, units: np.ndarray, sizes: np.ndarray | None = None) -> np.ndarray:
        """The weights of n units in each draw: (draws, n).

        Ask only about the units that count towards the value, and give `sizes`, (n,), where they
        do not count equally. An interval depends on both.
        """


def unweighted(units: np.ndarray, sizes: np.ndarray | None = None) -> np.ndarray:
    return np.ones((1, len(units)))


@dataclass(frozen=True)
class Metric:
    label: str
    # (one condition's predictions, weigh) -> (draws,), NaN where it is undefined.
    # None for a value that belongs to the run as a whole.
    compute: Callable[[pd.DataFrame, Weigh], np.ndarray] | None = None
    higher_is_better: bool = True
    digits: int = 3
    timing: bool = False  # comparable only on one machine with nothing else running
    ranked: bool = True  # False where neither more nor less is better
    bounds: tuple[float, float] = (-np.inf, np.inf)  # its range, which its intervals rely on
    # True where the value depends on how many items are scored together, as a ranking's does.
    needs_all_items: bool = False
    logged_by_attribute: bool = True  # tables and claims can ask for it even so
    unit: str = ""
    meaning: str = ""  # what it measures, in words that can follow "LABEL:"

    @property
    def heading(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label


def weighted_mean(values: pd.Series, units: pd.Series, weigh: Weigh) -> np.ndarray:
    """The mean of the `values` that are not NaN, each weighted as its unit is."""
    per_unit = values.astype(float).groupby(units.to_numpy()).agg(["sum", "count"])
    per_unit = per_unit[per_unit["count"] > 0]
    weights = weigh(per_unit.index.to_numpy(), per_unit["count"].to_numpy())
    with np.errstate(invalid="ignore", divide="ignore"):
        return (weights @ per_unit["sum"].to_numpy()) / (weights @ per_unit["count"].to_numpy())


def column_mean(column: str, predictions: pd.DataFrame, weigh: Weigh) -> np.ndarray:
    return weighted_mean(predictions[column], predictions["unit"], weigh)


def column_quantile(column: str, q: float, predictions: pd.DataFrame, weigh: Weigh) -> np.ndarray:
    """The smallest value with a share `q` of the weight at or below it."""
    rows = predictions[[column, "unit"]].dropna().sort_values(column)
    codes, units = pd.factorize(rows["unit"])
    weights = weigh(np.asarray(units), np.bincount(codes))
    values = rows[column].to_numpy()
    quantiles = np.full(len(weights), np.nan)
    for draw in np.flatnonzero(weights.any(axis=1)):
        below = np.cumsum(weights[draw, codes])
        quantiles[draw] = values[np.searchsorted(below, q * below[-1])]
    return quantiles


_cost = partial(Metric, higher_is_better=False, digits=2, timing=True, bounds=POSITIVE)
_latency = partial(column_quantile, "latency_ms")
SHARED_METRICS = {
    "fit_seconds": _cost("Training", unit="s"),
    "latency_ms_p50": _cost(
        "Time per input", partial(_latency, 0.5), unit="ms", meaning="the median over single inputs"
    ),
    "latency_ms_p95": _cost("Time per input, 95th percentile", partial(_latency, 0.95), unit="ms"),
    "peak_memory_mb": _cost("Peak memory", unit="MB", digits=0, timing=False),
}

"""From predictions to named numbers: the one way that runs, tables and claims all take."""

from functools import partial

import numpy as np
import pandas as pd

from aeroexp.tasks.base import CLEAN, Task
from aeroexp.tasks.metrics import SHARED_METRICS, Metric, Weigh, column_mean, unweighted

Conditions = dict[str, pd.DataFrame]


def by_condition(predictions: pd.DataFrame) -> Conditions:
    groups = predictions.groupby("condition", sort=False, observed=True)
    return {str(condition): rows.reset_index(drop=True) for condition, rows in groups}


def metric_named(task: Task, name: str, predictions: pd.DataFrame) -> Metric:
    """One of the task's metrics, the mean of a column, or else a value that the run logged."""
    if known := task.metrics.get(name) or SHARED_METRICS.get(name):
        return known
    is_column = name in predictions and pd.api.types.is_numeric_dtype(predictions[name])
    compute = partial(column_mean, name) if is_column else None
    return Metric(name.replace("_", " "), compute, ranked=False)


def score(
    metric: Metric, conditions: Conditions, condition: str | None, weigh: Weigh = unweighted
) -> np.ndarray:
    """A value for each draw: under one condition or, for None, averaged over all but clean."""
    assert metric.compute
    if condition is None:
        chosen = [rows for name, rows in conditions.items() if name != CLEAN]
        chosen = chosen or list(conditions.values())
    else:
        chosen = [conditions[condition]] if condition in conditions else []
    if (
        metric.timing and condition is None and conditions
    ):  # only some inputs are timed, in any condition
        chosen = [pd.concat(conditions.values(), ignore_index=True)]
    if not chosen:
        return np.full(1, np.nan)
    return np.mean([metric.compute(rows, weigh) for rows in chosen], axis=0)


def all_scores(task: Task, predictions: pd.DataFrame) -> dict[str, float]:
    """`{"accuracy": ..., "accuracy/blur_35": ...}`, without the undefined ones."""
    if predictions.empty:
        return {}
    conditions = by_condition(predictions)
    scores = {}
    for name, metric in {**task.metrics, **SHARED_METRICS}.items():
        if metric.compute is None:
            continue
        scores[name] = score(metric, conditions, None).item()
        if len(conditions) > 1 and name not in SHARED_METRICS:
            scores |= {f"{name}/{c}": score(metric, conditions, c).item() for c in conditions}
    return {name: value for name, value in scores.items() if np.isfinite(value)}

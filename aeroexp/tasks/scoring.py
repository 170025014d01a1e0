"""From predictions to named numbers: the one way that runs, tables and claims all take."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from aeroexp.tasks.base import CLEAN, Task
from aeroexp.tasks.metrics import SHARE, SHARED_METRICS, Metric, Weigh, column_mean, unweighted

Conditions = dict[str, pd.DataFrame]
ATTRIBUTES = "attributes"  # an optional column: each item's, with commas between them


def with_attributes(
    predictions: pd.DataFrame, of_item: Mapping[str, Sequence[str]]
) -> pd.DataFrame:
    if not any(of_item.values()):
        return predictions
    cells = {item: ",".join(names) for item, names in of_item.items()}
    return predictions.assign(**{ATTRIBUTES: predictions["item"].map(cells)})


def attributes_in(predictions: pd.DataFrame) -> list[str]:
    return sorted({name for names in _attribute_cells(predictions).values() for name in names})


def having(attribute: str, predictions: pd.DataFrame) -> pd.DataFrame:
    cells = [cell for cell, names in _attribute_cells(predictions).items() if attribute in names]
    return predictions[predictions[ATTRIBUTES].isin(cells)] if cells else predictions[:0]


def _attribute_cells(predictions: pd.DataFrame) -> dict[str, list[str]]:
    cells = predictions[ATTRIBUTES].unique() if ATTRIBUTES in predictions else []
    return {cell: cell.split(",") for cell in cells if isinstance(cell, str) and cell}


def by_condition(predictions: pd.DataFrame) -> Conditions:
    groups = predictions.groupby("condition", sort=False, observed=True)
    return {str(condition): rows.reset_index(drop=True) for condition, rows in groups}


def metric_named(task: Task, name: str, predictions: pd.DataFrame) -> Metric:
    """One of the task's metrics, the mean of a column, or else a value that the run logged."""
    if known := task.metrics.get(name) or SHARED_METRICS.get(name):
        return known
    logged = Metric(name.replace("_", " "), ranked=False)
    if name.endswith("_seconds") and name not in predictions:  # a part of the training time
        label = name.removesuffix("_seconds").replace("_", " ").capitalize()
        return replace(SHARED_METRICS["fit_seconds"], label=label)
    if name not in predictions or not pd.api.types.is_numeric_dtype(predictions[name]):
        return logged
    bounds = SHARE if predictions[name].dropna().isin([0, 1]).all() else logged.bounds
    return replace(logged, compute=partial(column_mean, name), bounds=bounds)


def score(
    metric: Metric, conditions: Conditions, condition: str | None, weigh: Weigh = unweighted
) -> np.ndarray:
    """A value for each draw: under one condition or, for None, averaged over all but clean.

    Where the conditions share out the items, as in validation, None scores them all together.
    So does a timing, since only some inputs are timed. In place of a condition there may be
    an attribute, `OCC`, or both, `shake/OCC`: then only the items that have it count.
    """
    assert metric.compute
    if condition is not None and condition not in conditions:
        under, _, attribute = condition.rpartition("/")
        if chosen := _only(attribute, conditions):
            return score(metric, chosen, under or None, weigh)
    parts, shared_out = list(conditions.values()), _share_out_the_items(conditions)
    if condition is not None:
        defined = condition in conditions and not (shared_out and metric.needs_all_items)
        parts = [conditions[condition]] if defined else []
    elif len(parts) > 1 and (shared_out or metric.timing):
        parts = [pd.concat(parts, ignore_index=True)]
    elif len(parts) > 1:
        parts = [rows for name, rows in conditions.items() if name != CLEAN]
    if not parts:
        return np.full(1, np.nan)
    return np.mean([metric.compute(rows, weigh) for rows in parts], axis=0)


def _only(attribute: str, conditions: Conditions) -> Conditions:
    chosen = {name: having(attribute, rows) for name, rows in conditions.items()}
    return {name: rows for name, rows in chosen.items() if len(rows)}


def _share_out_the_items(conditions: Conditions) -> bool:
    """Whether each item was seen under one condition only, not under all."""
    parts = [rows["item"] for rows in conditions.values()]
    return len(parts) > 1 and not (parts[1] == parts[0].iloc[0]).any()


def all_scores(task: Task, predictions: pd.DataFrame) -> dict[str, float]:
    """`{"accuracy": ..., "accuracy/blur_35": ...}`, without the undefined ones."""
    if predictions.empty:
        return {}
    conditions = by_condition(predictions)
    by_attribute = {name: _only(name, conditions) for name in attributes_in(predictions)}
    scores = {}
    for name, metric in {**task.metrics, **SHARED_METRICS}.items():
        if metric.compute is None:
            continue
        scores[name] = score(metric, conditions, None).item()
        if len(conditions) > 1 and name not in SHARED_METRICS:
            scores |= {f"{name}/{c}": score(metric, conditions, c).item() for c in conditions}
        if metric.logged_by_attribute and not metric.timing and np.isfinite(scores[name]):
            scores |= {
                f"{name}/{a}": score(metric, own, None).item() for a, own in by_attribute.items()
            }
    return {name: value for name, value in scores.items() if np.isfinite(value)}

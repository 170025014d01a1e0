"""A run's rows and its metrics: frames are pooled within a target, and targets are averaged."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pandas as pd

from aeroexp.tasks.metrics import POSITIVE, SHARE, Metric, Weigh, column_mean, weighted_mean
from aeroexp.tasks.tracking.otb_scores import (
    DISTANCES,
    OVERLAPS,
    judge,
    metric_name,
    precision,
    success,
)
from aeroexp.tasks.tracking.sequences import SCALE_GROUPS
from aeroexp.tasks.tracking.trials import PROTOCOLS, Trial

BOX = ["x", "y", "w", "h"]
TRUE_BOX = ["true_x", "true_y", "true_w", "true_h"]
COLUMNS = [
    *("item", "scale_group", "protocol", "trial", "frame"),
    *(*BOX, *TRUE_BOX, "overlap", "centre_error", "latency_ms"),
]


def frame_rows(trials: Iterable[Trial]) -> pd.DataFrame:
    """A row for each frame of each trial."""
    tables = []
    for trial in trials:
        boxes, overlaps, errors = judge(trial)
        target, frames = trial.target, np.arange(trial.start, trial.start + len(boxes))
        latencies = np.nan if trial.latency_ms is None else trial.latency_ms
        values: list[object] = [target.name, target.scale_group, trial.protocol, trial.name, frames]
        values += [*boxes.T, *target.boxes[trial.start :].T, overlaps, errors, latencies]
        tables.append(pd.DataFrame(dict(zip(COLUMNS, values, strict=True))))
    return pd.concat(tables, ignore_index=True)


def success_curve(rows: pd.DataFrame) -> np.ndarray:
    return _curve(rows, "overlap", lambda overlaps: overlaps > OVERLAPS)


def precision_curve(rows: pd.DataFrame) -> np.ndarray:
    return _curve(rows, "centre_error", lambda errors: errors <= DISTANCES)


def _curve(rows: pd.DataFrame, column: str, hit: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    targets = rows.dropna(subset=column).groupby("item")[column]
    return np.mean([hit(values.to_numpy()[:, None]).mean(axis=0) for _, values in targets], axis=0)


# name -> label, the column that it reads, and each frame's score.
MEASURES = {
    "success_auc": ("Success AUC", "overlap", success),
    "precision_at_20": ("Precision at 20 px", "centre_error", precision),
}
_MEANINGS = {
    "success_auc": "the area under the success curve, which is about the mean overlap with the "
    "true box",
    "precision_at_20": "the share of frames in which the box's centre is within 20 px of the truth",
}
PROTOCOL_NAMES = {
    "ope": "one-pass evaluation (OPE)",
    "tre": "temporal robustness evaluation (TRE)",
    "sre": "spatial robustness evaluation (SRE)",
}


def _mean_over_targets(
    measure: str, protocol: str, group: str | None, predictions: pd.DataFrame, weigh: Weigh
) -> np.ndarray:
    _, column, score = MEASURES[measure]
    chosen = predictions["protocol"] == protocol
    if group:
        chosen &= predictions["scale_group"] == group
    rows = predictions.loc[chosen, ["item", "unit", column]]
    rows["score"] = score(rows[column].to_numpy())
    targets = rows.groupby("item").agg(score=("score", "mean"), unit=("unit", "first"))
    return weighted_mean(targets["score"], targets["unit"], weigh)


def _fps(predictions: pd.DataFrame, weigh: Weigh) -> np.ndarray:
    """All the frames over all the time, so that a slow target cannot hide behind fast ones."""
    return 1000 / column_mean("latency_ms", predictions, weigh)


def _metrics() -> dict[str, Metric]:
    metrics = {}
    bounds = {"success_auc": (0.0, float(success(np.array(1.0)))), "precision_at_20": SHARE}
    for protocol in PROTOCOLS:
        for measure, (label, _, _) in MEASURES.items():
            metrics[metric_name(protocol, measure)] = Metric(
                label if protocol == "ope" else f"{label}, {protocol.upper()}",
                partial(_mean_over_targets, measure, protocol, None),
                bounds=bounds[measure],
                meaning=f"{_MEANINGS[measure]}, in {PROTOCOL_NAMES[protocol]}",
            )
    metrics["fps"] = Metric("Speed", _fps, digits=0, timing=True, bounds=POSITIVE, unit="frames/s")
    for group, words in SCALE_GROUPS.items():
        for measure, (label, _, _) in MEASURES.items():
            compute = partial(_mean_over_targets, measure, "ope", group)
            metrics[f"{measure}_{group}"] = Metric(
                f"{label}, {words}",
                compute,
                bounds=bounds[measure],
                logged_by_attribute=False,
                meaning=f"{_MEANINGS[measure]}, on the targets in that group of scale change",
            )
    return metrics


METRICS = _metrics()

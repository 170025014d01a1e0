"""Scoring settings on validation data, for `compare --select` and for Optuna."""

import statistics
from collections.abc import Sequence

import numpy as np

from aeroexp.config.components import open_dataset
from aeroexp.errors import UserError
from aeroexp.runner.plan import Job
from aeroexp.runner.restore import task_of
from aeroexp.store.record import SPLITS, VAL_PREDICTIONS, Record
from aeroexp.tasks.metrics import SHARED_METRICS
from aeroexp.tasks.scoring import by_condition, metric_named, score


def require_validation_metric(metric: str | None) -> None:
    if metric is not None and not metric.startswith("val/"):
        raise UserError(f"Settings are never chosen on test data. Use val/{metric}.")


def direction_of(job: Job, metric: str | None) -> tuple[str, str | None]:
    """The objective's name, and whether to `maximize` or `minimize` it if that is known."""
    metrics = open_dataset(job.recipe).task.metrics
    name = metric or f"val/{next(iter(metrics))}"
    known = {**metrics, **SHARED_METRICS}.get(name.split("/")[1])
    return name, None if known is None else "maximize" if known.higher_is_better else "minimize"


def tested_items(runs: Sequence[Record]) -> set[str]:
    splits = (run.table(SPLITS) for run in runs)
    return {item for table in splits for item in table.loc[table["part"] == "test", "item"]}


def validation_score(repeats: Sequence[Record], metric: str | None, tested: set[str]) -> float:
    """The mean `val/...` metric of a setting's runs, signed so that more is better.

    One seed's validation items can be another's test items, so the `tested` ones are left out.
    """
    task = task_of(repeats[0])
    name = metric or f"val/{next(iter(task.metrics))}"
    measure, _, condition = name.removeprefix("val/").partition("/")
    meaning, scores = metric_named(task, measure, repeats[0].predictions), []
    for run in repeats:
        if name not in run.summary.metrics or meaning.compute is None:
            known = ", ".join(key for key in run.summary.metrics if key.startswith("val/"))
            hint = f"It has {known}." if known else "Give its dataset a validation part."
            raise UserError(f"{run.summary.name} has no {name}. {hint}")
        rows = run.table(VAL_PREDICTIONS)
        rows = rows[~rows["item"].isin(tested)]
        scores.append(score(meaning, by_condition(rows), condition or None).item())
    if not (scores := [each for each in scores if np.isfinite(each)]):
        raise UserError(
            f"The validation items of {repeats[0].summary.name} are test items of other seeds or "
            "folds, so no setting can be chosen on them. Fix dataset.split_seed, and use one fold."
        )
    return statistics.mean(scores) * (1 if meaning.higher_is_better else -1)

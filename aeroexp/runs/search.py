"""Optuna's search over settings, judged on validation data alone."""

import logging
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import PositiveInt

from aeroexp.errors import UserError
from aeroexp.runs import saved
from aeroexp.runs.compose import Overrides, expand
from aeroexp.runs.executor import Result
from aeroexp.runs.hydra_adapter import Choices, Interval
from aeroexp.runs.launchers import optional
from aeroexp.store.record import Record
from aeroexp.tasks.scoring import metric_named

log = logging.getLogger("aeroexp")
_REPEATS = ("seed", "dataset.fold")  # averaged over: a lucky one is no setting


def validation_score(record: Record, metric: str | None) -> float:
    """The run's `val/...` metric, signed so that more is better."""
    task = saved.task_of(record)
    metrics = record.summary.metrics
    name = metric or f"val/{next(iter(task.metrics))}"
    if name not in metrics:
        known = ", ".join(key for key in metrics if key.startswith("val/"))
        hint = f"It has {known}." if known else "Give its dataset a validation part."
        raise UserError(f"{record.summary.name} has no {name}. {hint}")
    meaning = metric_named(task, name.split("/")[1], record.predictions)
    return metrics[name] if meaning.higher_is_better else -metrics[name]


def require_validation_metric(metric: str | None) -> None:
    if metric is not None and not metric.startswith("val/"):
        raise UserError(f"Settings are never chosen on test data. Use val/{metric}.")


@dataclass
class Search:
    metric: str | None
    n_trials: PositiveInt
    n_jobs: PositiveInt
    seed: int

    def __post_init__(self) -> None:
        require_validation_metric(self.metric)

    def run(
        self, overrides: Overrides, launch: Callable[[list[Overrides]], list[Result | None]]
    ) -> list[Result]:
        optuna = optional("optuna")
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        space = self._space(overrides, optuna.distributions)
        sampler = optuna.samplers.TPESampler(seed=self.seed, constant_liar=self.n_jobs > 1)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        finished: dict[str, Result] = {}
        while (left := self.n_trials - len(study.trials)) > 0:
            trials = [study.ask(space) for _ in range(min(self.n_jobs, left))]
            repeats = [expand({**overrides, **trial.params}) for trial in trials]
            results = iter(launch([each for group in repeats for each in group]))
            for trial, group in zip(trials, repeats, strict=True):
                done = [result for _ in group if (result := next(results))]
                finished |= {result.run_id: result for result in done}
                if len(done) < len(group):
                    study.tell(trial, state=optuna.trial.TrialState.FAIL)
                    continue
                scores = [validation_score(result.record, self.metric) for result in done]
                study.tell(trial, statistics.mean(scores))
        if any(trial.value is not None for trial in study.trials):
            best = " ".join(f"{key}={value}" for key, value in study.best_params.items())
            log.info("Best on validation (%.4f): %s", abs(study.best_value), best)
        return list(finished.values())

    @staticmethod
    def _space(overrides: Overrides, distributions: Any) -> dict[str, Any]:
        space = {}
        for key, value in overrides.items():
            if isinstance(value, Interval):
                whole = isinstance(value.low, int) and isinstance(value.high, int)
                kind = distributions.IntDistribution if whole else distributions.FloatDistribution
                space[key] = kind(value.low, value.high, log=value.log)
            elif isinstance(value, Choices) and key not in _REPEATS:
                space[key] = distributions.CategoricalDistribution(value.values)
        if not space:
            raise UserError("Give Optuna something to search: 'method.C=tag(log,interval(0.1,10))'")
        if moving := [key for key in space if key.startswith("dataset") or key in _REPEATS]:
            raise UserError(f"Searching {moving[0]} would pick easy data, not a good setting.")
        return space

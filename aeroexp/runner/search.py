"""Optuna's search over settings, judged on validation data alone."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import PositiveInt

from aeroexp.config.compose import Overrides, expand
from aeroexp.config.hydra_adapter import Choices, Interval
from aeroexp.errors import UserError
from aeroexp.runner.executor import Result
from aeroexp.runner.launchers import optional
from aeroexp.runner.selection import require_validation_metric, tested_items, validation_score

log = logging.getLogger("aeroexp")
_REPEATS = ("seed", "dataset.fold")  # averaged over: a lucky one is no setting
_CHOOSES_THE_DATA = re.compile(
    r"\+*(dataset.*|seed|augmentation|augmentation\.\w*(conditions|seed))"
)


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
                runs = [result.record for result in done]
                study.tell(trial, validation_score(runs, self.metric, tested_items(runs)))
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
        if moving := [key for key in space if _CHOOSES_THE_DATA.fullmatch(key)]:
            raise UserError(f"Searching {moving[0]} would pick easy data, not a good setting.")
        return space

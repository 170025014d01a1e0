"""Sweepers: every combination, or Optuna's search, which is judged on validation data alone."""

import functools
import logging
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from omegaconf import OmegaConf
from pydantic import Field, PositiveInt

from aeroexp.config.build import locate
from aeroexp.config.compose import Overrides, expand
from aeroexp.config.hydra_adapter import Choices, Interval
from aeroexp.errors import UserError
from aeroexp.runner.executor import Executor, Result
from aeroexp.runner.launchers import optional
from aeroexp.runner.plan import Job
from aeroexp.runner.selection import (
    direction_of,
    require_validation_metric,
    tested_items,
    validation_score,
)
from aeroexp.seeding import rng_for

log = logging.getLogger("aeroexp")
_ANEW = "Start another with hydra.sweeper.study_name."
PlanJobs = Callable[[Sequence[Overrides]], list[Job]]
_REPEATS = ("seed", "dataset.fold")  # averaged over: a lucky one is no setting
_CHOOSES_THE_DATA = re.compile(
    r"\+*(dataset.*|seed|augmentation|augmentation\.\w*(conditions|seed|strengths))"
)


@dataclass
class Grid:
    max_batch_size: PositiveInt | None = None

    def run(self, overrides: Overrides, plan: PlanJobs, executor: Executor) -> list[Result]:
        jobs = plan(expand(overrides))
        size = self.max_batch_size or len(jobs)
        batches = (jobs[start : start + size] for start in range(0, len(jobs), size))
        return [result for batch in batches for result in executor.run(batch) if result]


@dataclass
class Search:
    """It takes the keys of Hydra's Optuna plugin."""

    sampler: functools.partial | None = None
    custom_search_space: str | None = None
    search_space: None = None  # the plugin's retired form of `params`
    metric: str | None = None
    direction: Literal["maximize", "minimize"] | None = None
    n_trials: PositiveInt = 20
    n_jobs: PositiveInt = 1
    max_failure_rate: Annotated[float, Field(ge=0, le=1)] = 1.0
    storage: Any = None
    study_name: str | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        require_validation_metric(self.metric)

    def run(self, overrides: Overrides, plan: PlanJobs, executor: Executor) -> list[Result]:
        optuna = optional("optuna")
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        space, states = self._space(overrides, optuna.distributions), optuna.trial.TrialState

        def jobs_of(params: Overrides) -> list[Job]:
            if moving := [key for key in params if _CHOOSES_THE_DATA.fullmatch(key)]:
                raise UserError(f"Searching {moving[0]} would pick easy data, not a good setting.")
            return plan(expand(overrides | params))

        example = jobs_of({key: _first(overrides[key]) for key in space})[0]
        study = self._study(optuna, example)
        finished = self._earlier_results(
            study.get_trials(states=[states.COMPLETE]), jobs_of, executor
        )
        # Trials that an interrupted command left are finished first.
        trials = study.get_trials(states=[states.RUNNING])
        while trials := trials or self._ask(study, space, example):
            jobs = [jobs_of(trial.params) for trial in trials]
            results = iter(executor.run([job for group in jobs for job in group]))
            failures = 0
            for trial, group in zip(trials, jobs, strict=True):
                done = [result for _ in group if (result := next(results))]
                finished |= {result.run_id: result for result in done}
                if len(done) < len(group):
                    failures += 1
                    study.tell(trial.number, state=states.FAIL, skip_if_finished=True)
                    continue
                runs = [result.record for result in done]
                score = validation_score(runs, self.metric, tested_items(runs))
                signed = score if study.direction.name == "MAXIMIZE" else -score
                study.tell(trial.number, signed, skip_if_finished=True)
            if failures > self.max_failure_rate * len(trials):
                break
            trials = []
        if study.get_trials(states=[states.COMPLETE]):
            best = " ".join(f"{key}={value}" for key, value in study.best_params.items())
            log.info("Best on validation (%.4f): %s", study.best_value, best)
        return list(finished.values())

    def _study(self, optuna: Any, example: Job) -> Any:
        name, natural = direction_of(example, self.metric)
        if natural and self.direction not in (None, natural):
            raise UserError(
                f"hydra.sweeper.direction={self.direction} would look for the worst {name}. Use "
                f"{natural}, or name the objective in hydra.sweeper.metric."
            )
        direction = self.direction or natural or "maximize"
        try:
            study = optuna.create_study(
                storage=self.storage,
                study_name=self.study_name
                or f"{example.recipe.names['method']} on {example.recipe.names['dataset']}",
                direction=direction,
                load_if_exists=True,
            )
        except Exception as error:  # each database driver has its own
            raise UserError(
                f"Cannot open hydra.sweeper.storage: {type(error).__name__}."
            ) from error
        if (earlier := study.user_attrs.get("metric", name)) != name:
            raise UserError(f"The study '{study.study_name}' optimises {earlier}. {_ANEW}")
        study.set_user_attr("metric", name)
        return study

    @staticmethod
    def _earlier_results(
        trials: list[Any], jobs_of: Callable[[Overrides], list[Job]], executor: Executor
    ) -> dict[str, Result]:
        jobs = [job for trial in trials for job in jobs_of(trial.params)]
        found = executor.look_up(jobs)
        if stale := [job for job in jobs if job.identity.fingerprint not in found]:
            why = executor.why(stale[0])
            raise UserError(f"The study's scores are not those of today's runs ({why}). {_ANEW}")
        return {result.run_id: result for result in found.values()}

    def _ask(self, study: Any, space: dict[str, Any], example: Job) -> list[Any]:
        """The sampler's seed follows the count of trials, so resuming changes no proposal."""
        make = self.sampler or functools.partial(optional("optuna").samplers.TPESampler)
        seed, count = make.keywords.get("seed", self.seed), len(study.trials)
        total = self.n_trials
        options: dict[str, Any] = {}
        if make.func.__name__ == "GridSampler":
            if not all(hasattr(each, "choices") for each in space.values()):
                raise UserError("The grid sampler needs choices or a range, not an interval.")
            options["search_space"] = {key: each.choices for key, each in space.items()}
            study.stop = lambda: (
                None
            )  # the sampler calls it at the end, which only `optimize` allows
            total = min(total, math.prod(map(len, options["search_space"].values())))
        elif seed is not None:
            options["seed"] = int(rng_for(seed, count).integers(2**32))
        if make.func.__name__ == "TPESampler" and "constant_liar" not in make.keywords:
            options["constant_liar"] = self.n_jobs > 1
        study.sampler = make(**options)
        trials = [study.ask(space) for _ in range(min(self.n_jobs, total - count))]
        for trial in trials if self.custom_search_space else []:
            locate(str(self.custom_search_space))(OmegaConf.create(example.config), trial)
        return trials

    def _space(self, overrides: Overrides, distributions: Any) -> dict[str, Any]:
        space = {}
        for key, value in overrides.items():
            if isinstance(value, Interval):
                whole = isinstance(value.low, int) and isinstance(value.high, int)
                kind = distributions.IntDistribution if whole else distributions.FloatDistribution
                space[key] = kind(value.low, value.high, log=value.log)
            elif isinstance(value, Choices) and key not in _REPEATS:
                space[key] = distributions.CategoricalDistribution(value.values)
        if not space and not self.custom_search_space:
            raise UserError("Give Optuna something to search: 'method.C=tag(log,interval(0.1,10))'")
        return space


def _first(sweep: Choices | Interval) -> object:
    return sweep.values[0] if isinstance(sweep, Choices) else sweep.low

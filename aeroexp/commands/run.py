"""`aeroexp run`, with or without `-m`."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from aeroexp.config.build import build
from aeroexp.config.compose import Overrides, compose, expand, take_plugin
from aeroexp.config.hydra_adapter import Catalogue, Choices
from aeroexp.errors import UserError
from aeroexp.io.files import as_text, replacing
from aeroexp.runner.executor import Executor, Result
from aeroexp.runner.plan import Job, Planner
from aeroexp.runner.preflight import check
from aeroexp.store.store import Store

LAST_SWEEP = "last_sweep.json"


class Session:
    """One command's overrides, with the means to plan and execute jobs from them."""

    def __init__(self, overrides: Sequence[str]) -> None:
        if isinstance(overrides, str):
            raise UserError('Give the overrides as a list: ["dataset=otb", "method=kcf"].')
        for text in (str(Path.cwd()), *overrides):
            if as_text(text) != text:  # MLflow could not store it
                raise UserError(f"The name in {as_text(text)} is not UTF-8. Rename that folder.")
        self.catalogue, self.planner, self.store = Catalogue(), Planner(), Store()
        self.overrides = self.catalogue.parse(overrides)
        self._launcher = take_plugin(self.catalogue, self.overrides, "launcher")
        self.search = build(take_plugin(self.catalogue, self.overrides, "sweeper"), "hydra.sweeper")

    def plan(self, runs: Sequence[Overrides]) -> list[Job]:
        return [self.planner.plan(compose(self.catalogue, overrides)) for overrides in runs]

    @contextmanager
    def executor(self) -> Iterator[Executor]:
        with closing(build(self._launcher, "hydra.launcher")) as launcher:
            yield Executor(self.store, launcher)

    def forecast(self, jobs: Sequence[Job]) -> list[str]:
        """What `--dry-run` prints: for each job, whether it would be reused, or why not."""
        unique = {job.identity.fingerprint: job for job in jobs}
        with self.executor() as executor:
            found = executor.look_up(jobs)
            misses = [job for key, job in unique.items() if key not in found]
            check(misses, on_this_machine=executor.launcher.on_this_machine, data=False)
            lines = [
                f"reuse  {job.name}  (run {found[key].run_id})"
                if key in found
                else f"run    {job.name}  ({executor.why(job)})"
                for key, job in unique.items()
            ]
        return [*lines, f"{len(found)} to reuse, {len(misses)} to run."]


def run(overrides: Sequence[str] = ()) -> Result:
    """Execute one run, or find it in the store: `run(["dataset=otb", "method=kcf"])`."""
    session = Session(overrides)
    if session.search:
        raise UserError("hydra/sweeper needs a sweep: use `aeroexp run -m` or aeroexp.sweep.")
    require_single(session.overrides)
    with session.executor() as executor:
        [result] = executor.run(session.plan(expand(session.overrides)))
        executor.raise_failures()
    assert result
    return result


def sweep(overrides: Sequence[str] = ()) -> list[Result]:
    """Execute every combination: `sweep(["method=svm,kmeans", "seed=0,1,2"])`.

    If some jobs fail, the others still run, and the error comes at the end.
    """
    session = Session(overrides)
    with session.executor() as executor:

        def launch(runs: list[Overrides]) -> list[Result | None]:
            return executor.run(session.plan(runs))

        if session.search:
            results = session.search.run(session.overrides, launch)
        else:
            results = [result for result in launch(expand(session.overrides)) if result]
        with suppress(OSError), replacing(session.store.notes / LAST_SWEEP) as partial:
            partial.write_text(json.dumps([result.run_id for result in results]))
        executor.raise_failures()
    return results


def dry_run(overrides: Sequence[str], *, multirun: bool) -> list[str]:
    session = Session(overrides)
    if session.search:
        raise UserError("Optuna chooses each trial from the last, so there is no plan to show.")
    if not multirun:
        require_single(session.overrides)
    return session.forecast(session.plan(expand(session.overrides)))


def require_single(overrides: Overrides) -> None:
    for key, value in overrides.items():
        if isinstance(value, Choices):
            raise UserError(
                f"{key} has several values. To sweep, use `aeroexp run -m` or aeroexp.sweep; "
                f"for a list, write {key}=[a,b]."
            )

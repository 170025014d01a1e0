"""`aeroexp run`, with or without `-m`."""

import json
from contextlib import suppress

from aeroexp.commands.session import Given, Session
from aeroexp.config.compose import expand
from aeroexp.config.hydra_adapter import Choices
from aeroexp.errors import UserError
from aeroexp.io.files import replacing
from aeroexp.runner.executor import Result

LAST_SWEEP = "last_sweep.json"


def run(overrides: Given = ()) -> Result:
    """Execute one run, or find it in the store: `run(["dataset=otb", "method=kcf"])`.

    A dict's values may be objects: `run({"method": RidgeClassifier(), "seed": 1})`.
    """
    return run_one(Session(overrides))


def sweep(overrides: Given = ()) -> list[Result]:
    """Execute every combination: `sweep(["method=svm,kmeans", "seed=0,1,2"])`.

    In a dict, each list is swept: `sweep({"method": ["svm", SVC()], "seed": range(3)})`.
    If some jobs fail, the others still run, and the error comes at the end.
    """
    return run_all(Session(overrides, sweep=True))


def run_one(session: Session) -> Result:
    require_single(session)
    session.expect_runs()
    with session.executor() as executor:
        [result] = executor.run(session.plan(expand(session.overrides)))
        executor.raise_failures()
    assert result
    return result


def run_all(session: Session) -> list[Result]:
    session.multirun = True
    session.expect_runs()
    with session.executor() as executor:
        results = session.sweeper.run(session.overrides, session.plan, executor)
        with suppress(OSError), replacing(session.store.notes / LAST_SWEEP) as partial:
            partial.write_text(json.dumps([result.run_id for result in results]))
        executor.raise_failures()
    return results


def dry_run(session: Session) -> list[str]:
    if session.searches:
        raise UserError("Optuna chooses each trial from the last, so there is no plan to show.")
    if not session.multirun:
        require_single(session)
    return session.forecast(session.plan(expand(session.overrides)))


def require_single(session: Session) -> None:
    for key, is_set in {
        "hydra/sweeper": session.searches,
        "hydra.sweeper.params": session.params,
        "hydra.mode=MULTIRUN": session.multirun,
    }.items():
        if is_set:
            raise UserError(f"{key} needs a sweep: use `aeroexp run -m` or aeroexp.sweep.")
    for key, value in session.overrides.items():
        if isinstance(value, Choices):
            raise UserError(
                f"{key} has several values. To sweep, use `aeroexp run -m` or aeroexp.sweep; "
                f"for a list, write {key}=[a,b]."
            )

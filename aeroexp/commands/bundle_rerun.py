"""Comparing a bundle's scores with those of a rerun: `verify BUNDLE --against` and `--rerun`."""

import logging
import math
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

import pandas as pd

from aeroexp.commands.bundle_check import opened, results_in
from aeroexp.commands.redaction import moving
from aeroexp.commands.verify import difference, recipe_of, rerun
from aeroexp.errors import UserError
from aeroexp.provenance.identity import some
from aeroexp.report.report import RESULTS, parse
from aeroexp.report.view import Run
from aeroexp.runner.handover import open_store
from aeroexp.runner.plan import Planner
from aeroexp.tasks.scoring import all_scores

log = logging.getLogger("aeroexp")
# A bundle's run, what was different for its rerun, and the new predictions or why there are none.
Rerun = tuple[Run, list[str], pd.DataFrame | str]


def against(path: Path, report: Path, *, trust: bool = False) -> tuple[bool, list[str]]:
    """Whether the runs of a report in the working folder score as the bundle's do."""
    if not (report / RESULTS).is_file():
        raise UserError(f"{report} is not a report. Name the folder that `reproduce` wrote.")
    _, new_ids = parse((report / RESULTS).read_bytes())
    store = open_store()

    def reruns(folder: Path) -> Iterator[Rerun]:
        results = results_in(folder, (folder / "report" / RESULTS).read_bytes(), trust=trust)
        for pair, runs in results.stored_runs.items():
            for run, new_id in zip_longest(runs, new_ids.get(pair, [])[: len(runs)]):
                if new_id is None:
                    yield run, [], f"{report} has no such run"
                elif new_id == run.record.run_id:
                    yield run, [], "it was reused, not rerun. Add force=true to `aeroexp reproduce`"
                else:
                    new = store.get(new_id)
                    yield run, new.identity.changes_since(run.record.identity), new.predictions

    with opened(path) as (folder, _):
        return _verdict(path, reruns(folder))


def rerun_all(
    path: Path, overrides: Sequence[str] = (), *, trust: bool = False
) -> tuple[bool, list[str]]:
    """Whether each run, fitted afresh from its stored config in the working folder, scores so."""
    with opened(path) as (folder, manifest):
        results = results_in(folder, (folder / "report" / RESULTS).read_bytes(), trust=trust)
        planner, move, runs = Planner(), moving(manifest.get("moved", {})), results.by_id.values()

        def reruns() -> Iterator[Rerun]:
            for number, run in enumerate(runs, 1):
                log.info("[%d/%d] %s", number, len(runs), run.record.summary.name)
                job = planner.plan(recipe_of(run.record, overrides, trust=trust, move=move))
                yield run, *rerun(run.record, job, overrides)

        return _verdict(path, reruns())


def _verdict(path: Path, reruns: Iterator[Rerun]) -> tuple[bool, list[str]]:
    problems, causes, same_predictions = {}, [], {}
    for run, changes, new in reruns:
        run_id = run.record.run_id
        if problem := new if isinstance(new, str) else some(_other_scores(run, new)):
            problems[run_id] = f"  {run.record.summary.name}: {problem}"
            causes += [f"  changed {line}" for line in changes]
        same_predictions[run_id] = not isinstance(new, str) and not difference(run.predictions, new)
    count = len(same_predictions)
    if problems:
        heading = f"{len(problems)} of the {count} run(s) of {path} differ"
        return False, [heading, *list(problems.values())[:30], *list(dict.fromkeys(causes))[:10]]
    exact = sum(same_predictions.values())
    return True, [f"identical: the scores of {count} run(s), and every prediction of {exact}"]


def _other_scores(run: Run, predictions: pd.DataFrame) -> list[str]:
    old, new = all_scores(run.task, run.predictions), all_scores(run.task, predictions)
    return [
        f"{name} was {then:.6g} and is {now:.6g}"
        for name, then in old.items()
        if not run.metric(name.partition("/")[0]).timing
        and not math.isclose(then, now := new.get(name, math.nan), rel_tol=1e-9, abs_tol=1e-12)
    ]

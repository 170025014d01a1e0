"""`aeroexp reproduce`: run what an experiment lacks, then write and store its report."""

import hashlib
import logging
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from aeroexp.commands.experiment_plan import Plan
from aeroexp.commands.origin import Origin
from aeroexp.commands.session import Session
from aeroexp.provenance import cache
from aeroexp.report import experiment_files
from aeroexp.report.formats import markdown_text
from aeroexp.report.report import PAGE, REPORTS, Report
from aeroexp.report.results import Results
from aeroexp.runner.executor import Executor
from aeroexp.runner.failures import RunsFailed
from aeroexp.runner.launchers import Serial
from aeroexp.runner.plan import Job
from aeroexp.store.record import Record
from aeroexp.store.store import Store
from aeroexp.store.tags import FINGERPRINT, REPORT, SWEEP

log = logging.getLogger("aeroexp")


def reproduce(
    name: str | Path,
    overrides: Sequence[str] = (),
    *,
    preset: str | None = None,
    retime: bool = False,
) -> Report | list[Report]:
    """Write `reports/NAME/` for an experiment's name or file. `"all"` gives a list of reports."""
    overrides = [*overrides, *([f"preset={preset}"] if preset else [])]
    written = list(reports(str(name), overrides, retime=retime))
    return written if name == "all" else written[0]


def reports(name: str, overrides: Sequence[str], *, retime: bool) -> Iterator[Report]:
    """Each report as it is written. Failed runs in one experiment hold up no other."""
    failures = []
    for each in _names(name):
        try:
            yield _reproduce(each, overrides, retime)
        except RunsFailed as failure:
            failures.append(failure)
    if failures:
        raise failures[0]


def dry_run(name: str, overrides: Sequence[str]) -> Iterator[str]:
    for each in _names(name):
        session = Session(overrides)
        plan = Plan(session, each, download=False)
        with session.executor() as executor:
            plan.settle(executor.look_up(plan.trial_jobs))
        reasons = map(plan.experiment.why_unavailable, plan.experiment.pairs())
        yield from dict.fromkeys(filter(None, reasons))
        yield from session.forecast([*plan.trial_jobs, *chain(*plan.jobs.values())])


def _names(name: str) -> list[str]:
    return list(experiment_files.built_in()) if name == "all" else [name]


def _reproduce(name: str, overrides: Sequence[str], retime: bool) -> Report:
    session = Session(overrides)
    plan = Plan(session, name, download=True)
    experiment, jobs = plan.experiment, plan.jobs
    origin = Origin.of(name, overrides, session.catalogue, chain(plan.trial_jobs, *jobs.values()))
    log.info("%s%s", experiment.name, f", preset {experiment.preset}" if experiment.preset else "")
    with session.executor() as executor:
        if trials := plan.trial_jobs:
            done = zip(trials, executor.run(trials), strict=True)
            plan.settle({job.identity.fingerprint: result for job, result in done if result})
        if retime:
            _retime(session.store, plan.timed())
        found = iter(executor.run(list(chain(*jobs.values()))))
    shared: dict[str, Record] = {}  # so that a run in two rows is read once
    records = {
        pair: [shared.setdefault(r.run_id, r.record) for _ in group if (r := next(found))]
        for pair, group in jobs.items()
    }
    executor.raise_failures()
    report = Report.of(Results(experiment, records, trust=True))
    files = report.publish(session.store)
    origin.write(REPORTS / experiment.name)
    report.run_id = _keep(session.store, report, files)
    return report


def _retime(store: Store, jobs: list[Job]) -> None:
    """One at a time, and from an empty cache, whose entries carry their first timings."""
    forced = [replace(job.recipe, config={**job.config, "force": True}) for job in jobs]
    executor = Executor(store, Serial())
    with tempfile.TemporaryDirectory() as folder, cache.relocated(Path(folder)):
        executor.run([replace(job, recipe=new) for job, new in zip(jobs, forced, strict=True)])
    executor.raise_failures()


def _keep(store: Store, report: Report, files: dict[str, bytes]) -> str:
    """Store the report as a run of its own, which leads to the runs in it, unless it is there."""
    key = hashlib.sha256(files[PAGE]).hexdigest()[:32]
    if same := store.tagged(REPORT, [key], "FINISHED"):
        return same[0][0]
    experiment = report.results.experiment
    runs = report.results.by_id
    links = [
        f"- [{markdown_text(run.record.summary.name)}]({store.link(run_id)})"
        for run_id, run in runs.items()
    ]
    note = f"The report is the artifact {PAGE}, and results.json lists every run.\n\n"
    params = {"preset": experiment.preset, "seeds": experiment.seeds}
    with store.claimed(key):
        name = f"report: {experiment.name}" + f" ({experiment.preset})" * bool(experiment.preset)
        run_id = store.start(experiment.name, name, params, {FINGERPRINT: key, SWEEP: "reports"})
        store.log(run_id, [(f"claims/{verdict}", 0, n) for verdict, n in report.verdicts().items()])
        tags = {"mlflow.note.content": note + "\n".join(links), "run_ids": " ".join(runs)}
        store.finish(run_id, files, tags, (REPORT, key))
    return run_id

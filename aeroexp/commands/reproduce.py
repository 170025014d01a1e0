"""`aeroexp reproduce`: run what an experiment lacks, then write and store its report."""

import difflib
import hashlib
import itertools
import logging
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from aeroexp.commands.fetch import Fetcher
from aeroexp.commands.like_for_like import require_like_for_like
from aeroexp.commands.run import Session, require_single
from aeroexp.config.build import locate
from aeroexp.config.components import open_dataset
from aeroexp.config.compose import GROUPS, Overrides, compose, flatten
from aeroexp.config.hydra_adapter import Choices
from aeroexp.errors import UserError, suggest
from aeroexp.provenance import cache, project
from aeroexp.report import experiment_files
from aeroexp.report.experiment import Entry, Experiment, Pair
from aeroexp.report.expression import Expression
from aeroexp.report.formats import markdown_text
from aeroexp.report.report import PAGE, Report
from aeroexp.report.results import Results
from aeroexp.runner.executor import Executor, RunsFailed
from aeroexp.runner.launchers import Serial
from aeroexp.runner.plan import Job
from aeroexp.store.record import Record
from aeroexp.store.store import FINGERPRINT, REPORT, Store
from aeroexp.tasks.metrics import SHARED_METRICS, Metric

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
        experiment, jobs = _plan(session, each, download=False)
        yield from dict.fromkeys(filter(None, map(experiment.why_unavailable, experiment.pairs())))
        yield from session.forecast([job for group in jobs.values() for job in group])


def _names(name: str) -> list[str]:
    return list(experiment_files.built_in()) if name == "all" else [name]


def _reproduce(name: str, overrides: Sequence[str], retime: bool) -> Report:
    session = Session(overrides)
    experiment, jobs = _plan(session, name, download=True)
    log.info("%s%s", experiment.name, f", preset {experiment.preset}" if experiment.preset else "")
    if retime:
        _retime(session.store, _timed(experiment, jobs))
    with session.executor() as executor:
        found = iter(executor.run([job for group in jobs.values() for job in group]))
    shared: dict[str, Record] = {}  # so that a run in two rows is read once
    records = {
        pair: [shared.setdefault(r.run_id, r.record) for _ in group if (r := next(found))]
        for pair, group in jobs.items()
    }
    executor.raise_failures()
    report = Report.of(Results(experiment, records, trust=True))
    report.run_id = _keep(session.store, report, report.write(Path("reports", experiment.name)))
    return report


def _plan(
    session: Session, name: str, *, download: bool
) -> tuple[Experiment, dict[Pair, list[Job]]]:
    extra = session.overrides
    if session.search:
        raise UserError("An experiment's runs are fixed. Search with `aeroexp run -m`.")
    seeds = extra.pop("seeds", extra.pop("seed", None))
    seeds = list(seeds.values) if isinstance(seeds, Choices) else seeds
    require_single(extra)
    experiment = experiment_files.load(name, extra.pop("preset", None), seeds)
    if fixed := [group for group in ("method", "dataset") if group in extra]:
        raise UserError(f"To change a {fixed[0]}, write a file with `extends: {experiment.name}`.")
    for output in [*experiment.tables.values(), *experiment.figures.values()]:
        if output.draw:
            project.refresh([output.draw])
            locate(output.draw)
    fetcher = Fetcher(session.catalogue, download=download)
    for key, entry in experiment.datasets.items():
        experiment.datasets[key] = _available(fetcher, entry)

    jobs, used = {}, set()
    for pair in experiment.pairs():
        own = {"experiment": experiment.name, **experiment.overrides_of(pair)}
        applicable = _applicable(session, own, extra)
        used |= set(applicable)
        if reason := fetcher.missing(own | applicable):
            experiment.unavailable.setdefault(pair[1], {})[pair[0]] = reason
            continue
        seeds, folds = experiment.seeds_of(pair), experiment.datasets[pair[1]].folds
        jobs[pair] = session.plan(list(_repeats(session, own | applicable, seeds, folds)))
    if download and not jobs:
        raise UserError(reason)
    if unused := [key for key in extra if key not in used]:
        compose(session.catalogue, {**own, unused[0]: extra[unused[0]]})  # raises, with a hint
    _require_known_metrics(experiment, jobs)
    require_like_for_like(experiment, jobs)
    return experiment, jobs


def _repeats(
    session: Session, overrides: Overrides, seeds: list[int], folds: int | None
) -> Iterator[Overrides]:
    """The folds of one seed share its split and its corruptions, but each trains from its own."""
    if not folds:
        yield from ({**overrides, "seed": seed} for seed in seeds)
        return
    recipe = compose(session.catalogue, overrides)
    if "folds" not in recipe.config["dataset"]:
        raise UserError(f"{recipe.names['dataset']} cannot be split into folds. Remove `folds`.")
    shared = [key for key in recipe.seeded if key.startswith(("dataset.", "augmentation."))]
    for seed, fold in itertools.product(seeds, range(folds)):
        split = {"dataset.folds": folds, "dataset.fold": fold, "+dataset.reserve": False}
        yield {**overrides, **dict.fromkeys(shared, seed), **split, "seed": seed * folds + fold}


def _available(fetcher: Fetcher, entry: Entry) -> Entry:
    """The entry or, if its folder is absent, the one that it names for that case."""
    if entry.otherwise is None:
        return entry
    fetcher.missing(entry.overrides)
    root = compose(fetcher.catalogue, entry.overrides).config["dataset"].get("root")
    if root is None or Path(root).exists():
        return entry.model_copy(update={"otherwise": None})
    entry.otherwise.label = entry.otherwise.label or entry.label
    return _available(fetcher, entry.otherwise)


def _applicable(session: Session, own: Overrides, extra: Overrides) -> Overrides:
    """The command line's overrides, less the settings that this run does not have."""
    everywhere = {key: value for key, value in extra.items() if key in GROUPS or key[0] == "+"}
    if len(everywhere) == len(extra):
        return extra
    keys = flatten(compose(session.catalogue, {**own, **everywhere}).config)
    present = {k for k in extra if any(f"{key}.".startswith(f"{k.lstrip('~')}.") for key in keys)}
    return {key: value for key, value in extra.items() if key in everywhere or key in present}


def _metrics_used(
    experiment: Experiment, jobs: dict[Pair, list[Job]]
) -> Iterator[tuple[Pair, str, Mapping[str, Metric]]]:
    """Each metric name that a table or a claim asks of a pair, with those that its task has."""
    uses = [
        (pair, metric.removeprefix("val/"))
        for table in experiment.tables.values()
        for pair in experiment.pairs_of(table)
        for metric in table.metrics or []
    ]
    for claim in experiment.claims.values():
        uses += [((t.method, t.dataset), t.metric) for t in Expression(claim.measure).terms]
    tasks = {pair: open_dataset(group[0].recipe).task for pair, group in jobs.items()}
    for pair, name in dict.fromkeys(uses):
        if pair in tasks:
            yield pair, name, {**tasks[pair].metrics, **SHARED_METRICS}


def _require_known_metrics(experiment: Experiment, jobs: dict[Pair, list[Job]]) -> None:
    """A run may log values of its own, so only a name that is nearly a metric's is refused."""
    for _, name, known in _metrics_used(experiment, jobs):
        if name not in known and difflib.get_close_matches(name, known, cutoff=0.9):
            raise UserError(f"There is no metric '{name}'. {suggest(name, known)}")


def _timed(experiment: Experiment, jobs: dict[Pair, list[Job]]) -> list[Job]:
    """The jobs whose times stand in a table or a claim."""
    uses = _metrics_used(experiment, jobs)
    pairs = [pair for pair, name, known in uses if name in known and known[name].timing]
    return [job for pair in dict.fromkeys(pairs) for job in jobs[pair]]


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
        run_id = store.start(experiment.name, name, params, {FINGERPRINT: key})
        store.log(run_id, [(f"claims/{verdict}", 0, n) for verdict, n in report.verdicts().items()])
        tags = {"mlflow.note.content": note + "\n".join(links), "run_ids": " ".join(runs)}
        store.finish(run_id, files, tags, (REPORT, key))
    return run_id

"""From an experiment's name and a command's overrides to its jobs, checked before any runs."""

import difflib
import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path

from aeroexp.commands.fetch import Fetcher
from aeroexp.commands.like_for_like import require_like_for_like
from aeroexp.commands.run import require_single
from aeroexp.commands.session import Session
from aeroexp.config.build import locate
from aeroexp.config.components import open_dataset
from aeroexp.config.compose import GROUPS, Overrides, compose, expand, flatten
from aeroexp.config.hydra_adapter import Choices
from aeroexp.errors import UserError, suggest
from aeroexp.provenance import project
from aeroexp.report import experiment_files
from aeroexp.report.experiment import Entry, Pair
from aeroexp.report.expression import Expression
from aeroexp.runner.executor import Result
from aeroexp.runner.plan import Job
from aeroexp.runner.selection import require_validation_metric, validation_score
from aeroexp.tasks.metrics import SHARED_METRICS, Metric

_VAL_FRACTION = 0.15  # for choosing a setting on a dataset that has no validation part


class Plan:
    """`jobs` are final once `settle` has had the results of all `trials`."""

    def __init__(self, session: Session, name: str, *, download: bool) -> None:
        self._session, extra = session, session.overrides
        if session.searches:
            raise UserError("An experiment's runs are fixed. Search with `aeroexp run -m`.")
        seeds = extra.pop("seeds", extra.pop("seed", None))
        seeds = list(seeds.values) if isinstance(seeds, Choices) else seeds
        session.multirun = False
        require_single(session)
        session.multirun = True
        self.experiment = experiment = experiment_files.load(name, extra.pop("preset", None), seeds)
        if fixed := [group for group in ("method", "dataset") if group in extra]:
            raise UserError(
                f"To change a {fixed[0]}, write a file with `extends: {experiment.name}`."
            )
        for output in [*experiment.tables.values(), *experiment.figures.values()]:
            if output.draw:
                project.refresh([output.draw])
                locate(output.draw)
        fetcher = Fetcher(session.catalogue, download=download)
        experiment.datasets = {k: _available(fetcher, v) for k, v in experiment.datasets.items()}

        self.jobs: dict[Pair, list[Job]] = {}
        self.trials: dict[Pair, list[tuple[Overrides, Job]]] = {}  # for each setting to choose from
        self._overrides: dict[Pair, Overrides] = {}
        used: set[str] = set()
        for pair in experiment.pairs():
            own = {"experiment": experiment.name, **experiment.overrides_of(pair)}
            applicable = _applicable(session, own, extra)
            used |= set(applicable)
            _require_unswept(experiment.method(pair[0]), applicable)
            _require_unswept(experiment.datasets[pair[1]], applicable)
            self._overrides[pair] = own | applicable
            if reason := fetcher.missing(own | applicable):
                experiment.unavailable.setdefault(pair[1], {})[pair[0]] = reason
                continue
            self.jobs[pair] = self._repeats(pair, {})
            if grid := {
                k: v for k, v in experiment.method(pair[0]).choose.items() if k not in extra
            }:
                self.trials[pair] = self._trials(pair, grid)
        if unused := [key for key in extra if key not in used]:
            compose(session.catalogue, {**own, unused[0]: extra[unused[0]]})  # raises, with a hint
        if download and not self.jobs:
            raise UserError(reason)
        for _, metric, known in self._metrics_used():
            # A run may log values of its own, so only a name that is nearly a metric's is refused.
            if metric not in known and difflib.get_close_matches(metric, known, cutoff=0.9):
                raise UserError(f"There is no metric '{metric}'. {suggest(metric, known)}")
        self._require_plotted_settings()
        require_like_for_like(experiment, self.jobs)

    @property
    def trial_jobs(self) -> list[Job]:
        return [job for trials in self.trials.values() for _, job in trials]

    def settle(self, results: Mapping[str, Result]) -> None:
        """Take each pair's best setting. A pair whose trials are not all in `results` goes."""
        for pair, trials in self.trials.items():
            if any(job.identity.fingerprint not in results for _, job in trials):
                del self.jobs[pair]
                continue
            metric = self.experiment.method(pair[0]).choose_by
            records = [results[job.identity.fingerprint].record for _, job in trials]
            tested = self._tested(pair)
            scores = [validation_score([record], metric, tested) for record in records]
            best, _ = trials[scores.index(max(scores))]
            self.jobs[pair] = self._repeats(pair, best)
            text = ", ".join(f"{key.removeprefix('method.')} = {v}" for key, v in best.items())
            self.experiment.chosen.setdefault(pair[1], {})[pair[0]] = text

    def timed(self) -> list[Job]:
        """The jobs whose times stand in a table, a plot or a claim."""
        uses = self._metrics_used()
        pairs = [pair for pair, name, known in uses if name in known and known[name].timing]
        return [job for pair in dict.fromkeys(pairs) for job in self.jobs[pair]]

    def _repeats(self, pair: Pair, setting: Overrides) -> list[Job]:
        """A seed's folds share its split and its corruptions, but each trains from its own seed."""
        overrides, seeds = self._overrides[pair] | setting, self.experiment.seeds_of(pair)
        if not (folds := self.experiment.datasets[pair[1]].folds):
            return self._session.plan([{**overrides, "seed": seed} for seed in seeds])
        recipe = compose(self._session.catalogue, overrides)
        if "folds" not in recipe.config["dataset"]:
            raise UserError(
                f"{recipe.names['dataset']} cannot be split into folds. Remove `folds`."
            )
        shared = [key for key in recipe.seeded if key.startswith(("dataset.", "augmentation."))]
        overrides |= {"dataset.folds": folds, "+dataset.reserve": False}
        runs = [
            overrides | dict.fromkeys(shared, seed) | {"dataset.fold": k, "seed": seed * folds + k}
            for seed, k in itertools.product(seeds, range(folds))
        ]
        return self._session.plan(runs)

    def _trials(self, pair: Pair, grid: dict[str, list]) -> list[tuple[Overrides, Job]]:
        """A run of the first seed for each setting."""
        require_validation_metric(self.experiment.method(pair[0]).choose_by)
        if self.experiment.datasets[pair[1]].folds:
            raise UserError(f"{pair[0]} cannot `choose` on {pair[1]}: its folds test every image.")
        config = self.jobs[pair][0].config
        overrides = self._overrides[pair] | {"seed": config["seed"]}
        if config["dataset"].get("val_fraction") in (0, "auto"):
            overrides["dataset.val_fraction"] = _VAL_FRACTION
        settings = expand({key: Choices(tuple(values)) for key, values in grid.items()})
        jobs = self._session.plan([overrides | setting for setting in settings])
        return list(zip(settings, jobs, strict=True))

    def _tested(self, pair: Pair) -> set[str]:
        tables = (open_dataset(job.recipe).splits() for job in self.jobs[pair])
        return {item for table in tables for item in table.loc[table["part"] == "test", "item"]}

    def _require_plotted_settings(self) -> None:
        for name, figure in self.experiment.figures.items():
            jobs = [self.jobs[p][0] for p in self.experiment.pairs_of(figure) if p in self.jobs]
            known = {*GROUPS, *(key for job in jobs for key in flatten(job.config))}
            for x in figure.xs if jobs else []:
                if "." in x and x not in known:
                    raise UserError(f"figures.{name}.x: no run has '{x}'. {suggest(x, known)}")

    def _metrics_used(self) -> Iterator[tuple[Pair, str, Mapping[str, Metric]]]:
        """Each metric that an output or a claim asks of a pair, with those that its task has."""
        uses = [
            (pair, metric.removeprefix("val/"))
            for output in [*self.experiment.tables.values(), *self.experiment.figures.values()]
            for pair in self.experiment.pairs_of(output)
            for metric in self.experiment.metrics_of(output)
        ]
        for claim in self.experiment.claims.values():
            uses += [((t.method, t.dataset), t.metric) for t in Expression(claim.measure).terms]
        tasks = {pair: open_dataset(group[0].recipe).task for pair, group in self.jobs.items()}
        for pair, name in dict.fromkeys(uses):
            if pair in tasks:
                yield pair, name, {**tasks[pair].metrics, **SHARED_METRICS}


def _require_unswept(entry: Entry, extra: Overrides) -> None:
    """An override of a swept key would give every point one value, under different labels."""
    for key in extra:
        if entry.point and key.lstrip("+~") in entry.point.at:
            raise UserError(
                f"'{entry.point.of}' sweeps {key}, so the command cannot set it. Change the "
                "sweep, in the experiment or in a file that extends it."
            )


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

"""An experiment with the stored runs behind it: all that a report is drawn from."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from aeroexp.config.build import locate
from aeroexp.errors import UserError
from aeroexp.report.experiment import Experiment, Pair
from aeroexp.report.expression import Term
from aeroexp.report.labels import text_of
from aeroexp.report.outputs import Output
from aeroexp.report.statistics import Draws, Estimate, Measure, Resampling, estimate
from aeroexp.report.view import Folds, Run
from aeroexp.runner.restore import task_of
from aeroexp.seeding import rng_for
from aeroexp.store.names import path_of, stable_name
from aeroexp.store.record import SPLITS, Record
from aeroexp.tasks.drawing import Style

UNTIMED = "measured beside other work or on another machine (see aeroexp reproduce --retime)"
ONE_SEED = "one seed hides how much a random method varies"


class Results:
    def __init__(
        self, experiment: Experiment, records: Mapping[Pair, Sequence[Record]], *, trust: bool
    ) -> None:
        """`trust` allows code from outside aeroexp that the experiment or its runs name."""
        self.experiment, self.trust = experiment, trust
        self.runs: dict[Pair, list[Run]] = {}
        for (method, dataset), stored in records.items():
            labels = self.method_label(method), self.dataset_label(dataset)
            style = self.styles.get(labels[0], Style.numbered(len(self.styles)))
            runs = [Run(r, *labels, task_of(r, trust=trust), style=style) for r in stored]
            if k := experiment.datasets[dataset].folds:
                repeats = (runs[start : start + k] for start in range(0, len(runs), k))
                runs = [Folds(f[0].record, *labels, f[0].task, f, style=style) for f in repeats]
            self.runs[method, dataset] = runs
        self._draws: dict[tuple, Draws] = {}
        self._resamplings: dict[tuple[str, bool], Resampling] = {}

    def method_label(self, name: str) -> str:
        return text_of(self.experiment.method(name).label or name)

    def dataset_label(self, name: str) -> str:
        return text_of(self.experiment.datasets[name].label or name)

    @cached_property
    def styles(self) -> dict[str, Style]:
        """A colour and a marker for each label. Those that figures show get the clearest."""
        experiment = self.experiment
        entries = experiment.methods.items()
        main = [text_of(e.point.label if e.point else e.label or name) for name, e in entries]
        shown = [
            experiment.method_series(name, x)
            for figure in sorted(experiment.figures.values(), key=lambda figure: not figure.plot)
            for name in experiment.methods_of(figure)
            for x in experiment.xs_of(figure, name)
        ]
        labels = [*dict.fromkeys([*(label for label in main if label in shown), *shown, *main])]
        if experiment.proposed and (own := self.method_label(experiment.proposed)) in labels:
            labels.remove(own)
            labels.insert(1, own)  # the colour that stands out most
        return {label: Style.numbered(number) for number, label in enumerate(labels)}

    def runs_of(self, pairs: Iterable[Pair]) -> list[Run]:
        return [run for pair in pairs for run in self.runs.get(pair, [])]

    @property
    def stored_runs(self) -> dict[Pair, list[Run]]:
        """As `runs`, but with each fold by itself."""
        return {pair: [p for run in runs for p in run.parts] for pair, runs in self.runs.items()}

    @property
    def by_id(self) -> dict[str, Run]:
        return {run.record.run_id: run for runs in self.stored_runs.values() for run in runs}

    def function(self, name: str) -> Callable[..., Any]:
        """The function that an output names under `draw`."""
        if self.trust or (stable_name(name) != name and path_of(locate(name)) == name):
            return locate(name)
        raise UserError(f"Drawing with {name} would run someone else's code. Add --trust.")

    def is_synthetic(self, dataset: str) -> bool:
        return any(run.record.summary.about.get("synthetic") for run in self.runs_on(dataset))

    def is_papers(self, dataset: str) -> bool:
        """Whether it is the paper's data in full, as far as a count can tell."""
        expected, runs = self.experiment.datasets[dataset].paper_items, self.runs_on(dataset)
        if not expected or not runs:
            return False
        return math.isclose(len(runs[0].record.table(SPLITS)), expected, rel_tol=0.01)

    def is_developed_on(self, pair: Pair) -> bool:
        datasets = self.experiment.method(pair[0]).developed_on
        return any(run.record.summary.names["dataset"] in datasets for run in self.runs_of([pair]))

    def developed_in(self, output: Output) -> list[str]:
        """The labels of its methods that were developed on any of its data."""
        pairs = filter(self.is_developed_on, self.experiment.pairs_of(output))
        return list(dict.fromkeys(self.method_label(method) for method, _ in pairs))

    def rests_on_one_seed(self, terms: Sequence[Term]) -> bool:
        """Whether a method that may depend on the seed has only one run among those compared."""
        return any(
            len(runs) * len(runs[0].parts) == 1 and not runs[0].record.summary.deterministic
            for runs in self.compared(terms).values()
        )

    def compared(self, terms: Sequence[Term]) -> dict[Term, list[Run]]:
        """Each term's runs, on the splits that all the terms on its dataset have.

        Methods can have different numbers of seeds, and a seed can choose the split.
        """
        runs = {term: self.runs[term.method, term.dataset] for term in terms}
        tested = [term for term in runs if runs[term][0].metric(term.metric).compute]
        splits = {term: {run.test_set for run in runs[term]} for term in tested}
        for term in tested:
            shared = set.intersection(*(splits[t] for t in tested if t.dataset == term.dataset))
            runs[term] = [run for run in runs[term] if run.test_set in shared or not shared]
        return runs

    def runs_on(self, dataset: str) -> list[Run]:
        return self.runs_of(pair for pair in self.runs if pair[1] == dataset)

    def timed_alike(self, metric: str, runs: Sequence[Run]) -> list[Run]:
        """The runs whose values may stand together: all, unless the metric is a time."""
        if not runs or not runs[0].metric(metric).timing:
            return list(runs)
        machine = self.timing_machine
        return [
            run
            for run in runs
            if machine and all(p.record.summary.timed_on(metric) == machine for p in run.parts)
        ]

    @cached_property
    def timing_machine(self) -> str | None:
        """The one machine whose times this report shows: the one that has the most."""
        machines = (run.record.summary.evaluation_timed_on for run in self.by_id.values())
        counts = Counter(filter(None, machines))
        return max(sorted(counts), key=counts.__getitem__, default=None)

    def measure(self, function: Measure, terms: Sequence[Term]) -> Estimate:
        draws = {}
        for term, runs in self.compared(terms).items():
            if (key := (term, *(run.record.run_id for run in runs))) not in self._draws:
                seeds = [run.trainings(term.metric, term.condition) for run in runs]
                self._draws[key] = self._resampling(term).draws(runs[0].metric(term.metric), seeds)
            draws[term] = self._draws[key]
        return estimate(function, draws)

    def _resampling(self, term: Term) -> Resampling:
        """The same for all runs on the same data, whatever their seed, split or augmentation."""
        data = self.runs[term.method, term.dataset][0].data
        if (key := (data, term.metric.startswith("val/"))) not in self._resamplings:
            runs = self.runs_of(pair for pair, its in self.runs.items() if its[0].data == data)
            units = {unit for run in runs for unit in run.units(validation=key[1])}
            self._resamplings[key] = Resampling(units, rng_for(*key))
        return self._resamplings[key]

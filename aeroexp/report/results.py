"""An experiment with the stored runs behind it: all that a report is drawn from."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from aeroexp.errors import UserError
from aeroexp.report.experiment import Experiment, Pair
from aeroexp.report.expression import Term
from aeroexp.report.statistics import Estimate, Resampling, estimate
from aeroexp.runs import saved
from aeroexp.runs.build import locate
from aeroexp.runs.view import Run
from aeroexp.store.record import SPLITS, Record

UNTIMED = "measured beside other work or on another machine; `aeroexp reproduce --retime` mends it"


class Results:
    def __init__(
        self, experiment: Experiment, records: Mapping[Pair, Sequence[Record]], *, trust: bool
    ) -> None:
        """`trust` allows code from outside aeroexp that the experiment or its runs name."""
        self.experiment, self.trust = experiment, trust
        self.runs: dict[Pair, list[Run]] = {}
        for (method, dataset), stored in records.items():
            labels = self.method_label(method), self.dataset_label(dataset)
            tasks = [saved.task_of(record, trust=trust) for record in stored]
            self.runs[method, dataset] = [
                Run(record, task, *labels) for record, task in zip(stored, tasks, strict=True)
            ]
        self._draws: dict[Term, tuple[np.ndarray, int]] = {}

    def method_label(self, name: str) -> str:
        return self.experiment.method(name).label or name

    def dataset_label(self, name: str) -> str:
        return self.experiment.datasets[name].label or name

    def runs_of(self, pairs: Iterable[Pair]) -> list[Run]:
        return [run for pair in pairs for run in self.runs.get(pair, [])]

    def function(self, name: str) -> Callable[..., Any]:
        """The function that an output names under `draw`."""
        own = "aeroexp.tasks."
        if self.trust or (name.startswith(own) and locate(name).__module__.startswith(own)):
            return locate(name)
        raise UserError(f"Drawing with {name} would run someone else's code. Add --trust.")

    def is_synthetic(self, dataset: str) -> bool:
        return any(run.record.summary.about.get("synthetic") for run in self._runs_on(dataset))

    def is_papers(self, dataset: str) -> bool:
        """Whether it is the paper's data in full, as far as a count can tell."""
        expected, runs = self.experiment.datasets[dataset].paper_items, self._runs_on(dataset)
        if not expected or not runs:
            return False
        return math.isclose(len(runs[0].record.table(SPLITS)), expected, rel_tol=0.01)

    def is_developed_on(self, pair: Pair) -> bool:
        footage = self.experiment.method(pair[0]).developed_on
        return any(run.record.summary.names["dataset"] in footage for run in self.runs_of([pair]))

    def is_one_random_fit(self, pair: Pair) -> bool:
        """Whether there is only one run of a method whose training depends on the seed."""
        run, *others = self.runs[pair]
        summary = run.record.summary
        takes_seed = any(key.startswith("method.") for key in summary.seeded)
        return not others and summary.fitted and (takes_seed or not run.curves.empty)

    def _runs_on(self, dataset: str) -> list[Run]:
        return self.runs_of(pair for pair in self.runs if pair[1] == dataset)

    def data_notes(self, pairs: Sequence[Pair]) -> list[str]:
        """A sentence for each dataset: what it is, whose, and whether it is the paper's."""
        notes = []
        for name in dict.fromkeys(dataset for _, dataset in pairs):
            if not (runs := self.runs_of(pair for pair in pairs if pair[1] == name)):
                continue
            summary, entry = runs[0].record.summary, self.experiment.datasets[name]
            marks = ["synthetic"] if summary.about.get("synthetic") else []
            if self.experiment.paper and not self.is_papers(name):
                marks.append("not the paper's data")
            label, title = self.dataset_label(name), str(summary.about["title"])
            obvious = len(self.experiment.datasets) == 1 or label.lower() in title.lower()
            heading = title if obvious else f"{label}: {title}"
            heading += f" ({', '.join(marks)})" if marks else ""
            credit = summary.about.get("credit")
            parts = [heading, summary.description, entry.note, credit and f"Credit: {credit}"]
            notes.append(" ".join(f"{part.rstrip('.')}." for part in parts if part))
        return notes

    def timed_alike(self, metric: str, runs: Sequence[Run]) -> list[Run]:
        """The runs whose values may stand together: all, unless the metric is a time."""
        if not runs or not runs[0].metric(metric).timing:
            return list(runs)
        machine = self.timing_machine
        return [run for run in runs if machine and run.record.summary.timed_on(metric) == machine]

    @cached_property
    def timing_machine(self) -> str | None:
        """The one machine whose times this report shows: the one that has the most."""
        machines = (run.record.summary.evaluation_timed_on for run in self.runs_of(self.runs))
        counts = Counter(filter(None, machines))
        return max(sorted(counts), key=counts.__getitem__, default=None)

    def measure(
        self, function: Callable[[Mapping[Term, np.ndarray]], np.ndarray], needs: Sequence[Term]
    ) -> Estimate:
        for term in needs:
            if term not in self._draws:
                runs = self.runs[term.method, term.dataset]
                rows, counts = zip(*(self._resampled(run, term) for run in runs), strict=True)
                self._draws[term] = np.array(np.broadcast_arrays(*rows)), min(counts)
        units = min(filter(None, (self._draws[term][1] for term in needs)), default=None)
        return estimate(function, {term: self._draws[term][0] for term in needs}, units)

    def _resampled(self, run: Run, term: Term) -> tuple[np.ndarray, int]:
        """The term's value in each draw, and how many units it rests on."""
        used: set[str] = set()

        def weigh(units: np.ndarray) -> np.ndarray:
            used.update(units)
            return self._resamplings[_data_of(run)](units)

        return run.value(term.metric, term.condition, weigh), len(used)

    @cached_property
    def _resamplings(self) -> dict[tuple[str, str], Resampling]:
        units: dict[tuple[str, str], set] = {}
        for run in self.runs_of(self.runs):
            units.setdefault(_data_of(run), set()).update(run.predictions["unit"].unique())
        return {key: Resampling(units[key], seed) for seed, key in enumerate(sorted(units))}


def _data_of(run: Run) -> tuple[str, str]:
    """The same for runs on the same units, whatever their seed, split or augmentation."""
    summary = run.record.summary
    generated = summary.about.get("synthetic")
    return summary.names["dataset"], "" if generated else summary.data_hash

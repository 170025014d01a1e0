"""One number of a table or a plot, with the runs behind it."""

from dataclasses import dataclass, field

import numpy as np

from aeroexp.report.expression import Term
from aeroexp.report.labels import joined
from aeroexp.report.results import UNTIMED, Results
from aeroexp.report.view import run_ids
from aeroexp.tasks.vocabulary import in_a_sentence

ABSENT = "–"
DEVELOPED = "† On data that the method's defaults were chosen on, wholly or in part."


@dataclass
class Cell:
    text: str = ABSENT
    mean: float | None = None
    deviation: float | None = None
    run_ids: list[str] = field(default_factory=list)
    best: bool = False
    second: bool = False
    interval: list[float] | None = None
    repeats: int = 0
    developed: bool = False  # on data that the method's defaults were chosen on
    macros: dict[str, str] = field(default_factory=dict)  # its numbers, as macros.tex names them
    term: Term | None = None  # what it is the mean of, in a table of metrics


@dataclass(frozen=True)
class Numbers:
    """How one column's numbers are written."""

    digits: int
    percent: bool = False

    def __call__(self, value: float, sign: str = "") -> str:
        shown = round(value * (100 if self.percent else 1), self.digits) + 0  # never "-0.0"
        return f"{shown:{sign}.{self.digits}f}"


class Notes(list[str]):
    def add(self, text: str) -> None:
        if text not in self:
            self.append(text)

    def add_developed(self, methods: list[str]) -> None:
        """For what has no place to put a †."""
        if methods:
            names = joined(*methods, by="; ")
            self.add(joined("On data that these methods' defaults were chosen on: ", names, "."))


def measured(results: Results, term: Term, notes: Notes) -> Cell:
    """The mean over seeds. Its text is only set where there is no number."""
    pair = term.method, term.dataset
    all_runs = results.runs.get(pair, [])
    runs = results.timed_alike(term.metric, all_runs)
    if len(runs) < len(all_runs):
        notes.add(f"Left out: times that were {UNTIMED}.")
    if results.experiment.why_unavailable(pair):
        return Cell("not fetched")
    values = [(r, v) for r in runs if np.isfinite(v := r.value(term.metric, term.condition).item())]
    if not values:
        if runs and term.condition not in (None, *runs[0].record.summary.conditions):
            label = in_a_sentence(runs[0].condition(str(term.condition)).label)
            notes.add(f"{runs[0].method} was not tested under {label}.")
        return Cell()
    numbers = np.array([value for _, value in values])
    deviation = float(numbers.std(ddof=1)) if len(values) > 1 else None
    cell = Cell("", float(numbers.mean()), deviation, run_ids(run for run, _ in values))
    cell.repeats = len(values)
    if runs[0].metric(term.metric).timing:
        notes.add(f"Timed on {results.timing_machine}.")
    elif results.is_developed_on(pair):
        cell.developed = True
        notes.add(DEVELOPED)
    return cell


def macros_of(term: Term, cell: Cell, numbers: Numbers, sign: str = "") -> dict[str, str]:
    key = term.key
    low, high = cell.interval or (None, None)
    values = {key: cell.mean, f"{key}/std": cell.deviation, f"{key}/low": low, f"{key}/high": high}
    return {name: numbers(value, sign) for name, value in values.items() if value is not None}

"""The numbers of a figure that an experiment file describes with `plot`."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from aeroexp.config.compose import flatten
from aeroexp.errors import UserError, suggest
from aeroexp.report.cells import Cell, Notes, macros_of, measured
from aeroexp.report.experiment import Pair, is_setting
from aeroexp.report.expression import Term, value_text
from aeroexp.report.labels import text_of
from aeroexp.report.outputs import OVER_CONDITIONS, Output
from aeroexp.report.quantities import Quantity
from aeroexp.report.results import ONE_SEED, Results
from aeroexp.report.view import Run
from aeroexp.tasks.base import CLEAN
from aeroexp.tasks.scoring import attributes_in
from aeroexp.tasks.vocabulary import in_a_sentence, spelled_out

_INTERVALS = {
    "ci": "Means with 95% intervals, over seeds and test items.",
    "std": "Mean ± standard deviation over seeds.",
    "none": "Means over seeds.",
}


@dataclass
class Mark:
    """A point or a bar, in the units of its axes."""

    series: str
    x: float | str | None  # None for a method without the setting, which is a level line
    y: float
    x_interval: list[float] | None
    y_interval: list[float] | None
    setting: str  # what sets it apart in its series, if x does not
    developed: bool
    run_ids: list[str]


@dataclass
class Panel:
    title: str
    x_label: str
    y_label: str
    log_x: bool
    marks: list[Mark] = field(default_factory=list)


@dataclass
class Plot:
    panels: list[Panel]
    notes: list[str]
    macros: dict[str, str]

    def to_frame(self) -> pd.DataFrame:
        """A row for each point."""
        rows = [
            {"panel": panel.title, "series": mark.series + "†" * mark.developed}
            | {"setting": mark.setting, "x_label": panel.x_label, "y_label": panel.y_label}
            | dict(zip(("x", "x_low", "x_high"), [mark.x, *(mark.x_interval or [])], strict=False))
            | dict(zip(("y", "y_low", "y_high"), [mark.y, *(mark.y_interval or [])], strict=False))
            | {"runs": " ".join(mark.run_ids)}
            for panel in self.panels
            for mark in panel.marks
        ]
        return pd.DataFrame(rows)


def plot_of(output: Output, results: Results) -> Plot:
    return _Plotter(output, results).plot()


class _Plotter:
    def __init__(self, output: Output, results: Results) -> None:
        self._output, self._results, self._experiment = output, results, results.experiment
        self._pairs = [pair for pair in self._experiment.pairs_of(output) if results.runs.get(pair)]
        self._notes, self._macros = Notes(), dict[str, str]()

    def plot(self) -> Plot:
        output, panels = self._output, dict[tuple, Panel]()
        runs = self._results.runs_of(self._pairs)
        for name in self._experiment.metrics_of(output) if runs else []:
            known = {key for run in runs for key in (*run.metrics, *run.predictions)}
            if name not in known and name.removeprefix("val/") not in runs[0].task.metrics:
                hint = suggest(name, {key for run in runs for key in run.metrics})
                raise UserError(f"No run has the metric '{name}', which a plot asks for. {hint}")
        for y, x, pair in itertools.product(output.ys, output.xs, self._pairs):
            if x not in self._experiment.xs_of(output, pair[0]):
                continue
            for key, title, x_label, condition, at in self._places(x, pair):
                term = Term(y, *pair, condition)
                if mark := self._mark(term, x, at):
                    y_label = self._y_label(term, x)
                    log_x = x in output.log_x if isinstance(output.log_x, list) else output.log_x
                    panel = Panel(title, text_of(output.x_label or x_label), y_label, log_x)
                    panels.setdefault((y, x, *key), panel).marks.append(mark)
        if len({panel.title for panel in panels.values()}) == 1:
            for panel in panels.values():
                panel.title = ""
        notes = [_INTERVALS[output.interval]] * bool(panels) + self._notes
        return Plot(list(panels.values()), notes, self._macros)

    def _places(self, x: str, pair: Pair) -> Iterator[tuple[tuple, str, str, str | None, Any]]:
        """Where a pair's values go: the panel's key, title and x label, the condition, and x."""
        run, output = self._results.runs[pair][0], self._output
        dataset = "" if x == "dataset" else self._experiment.dataset_series(pair[1], x)
        conditions = output.conditions or run.record.summary.conditions
        if x == "strength":
            found = {name: each for name in conditions if (each := run.condition(name)).kind}
            if not found:
                raise UserError(
                    f"x: strength needs conditions such as blur_15, but {run.method} was tested "
                    f"under {', '.join(conditions)}."
                )
            for name, each in found.items():
                label = self._name(each.kind, each.axis)
                yield (dataset, each.kind), dataset, label, name, each.strength
            kinds = {each.kind: each.axis for each in found.values()} if CLEAN in conditions else {}
            for kind, axis in kinds.items():
                yield (dataset, kind), dataset, self._name(kind, axis), CLEAN, 0.0
        elif x in ("condition", "attribute"):
            if x == "attribute" and not (
                conditions := output.conditions or attributes_in(run.predictions)
            ):
                raise UserError(
                    f"x: attribute, but {run.dataset} has none. Set dataset.attributes."
                )
            for name in conditions:
                yield (dataset,), dataset, "", name, self._condition(name, run)
        else:
            label, at = self._position(x, pair, run)
            for name in output.conditions or [""]:
                under = self._condition(name, run) if name and len(conditions) > 1 else ""
                title = ", ".join(filter(None, [dataset, under]))
                yield (dataset, name), title, label, name or None, at

    def _position(self, x: str, pair: Pair, run: Run) -> tuple[str, Any]:
        if x in ("method", "dataset"):
            return "", run.method if x == "method" else run.dataset
        if not is_setting(x):
            return self._quantity(x, pair).heading[-1], None
        value = (flatten(run.config) | run.record.summary.names).get(x)
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        label = self._name(x, spelled_out(x.rpartition(".")[2]))
        if x not in flatten(run.config) and value is None:
            return label, None
        return label, value if is_number else value_text(value)

    def _mark(self, term: Term, x: str, at: Any) -> Mark | None:
        cell, y, y_interval = self._value(term)
        x_interval, setting, ids = None, "", cell.run_ids
        if x in self._experiment.metrics_of(self._output):
            x_cell, at, x_interval = self._value(term._replace(metric=x))
            point = self._experiment.method(term.method).point
            setting = ", ".join(map(value_text, point.at.values())) if point else ""
            y, ids = None if at is None else y, list(dict.fromkeys(ids + x_cell.run_ids))
        if y is None:
            return None
        series = self._experiment.method_series(term.method, x)
        return Mark(series, at, y, x_interval, y_interval, setting, cell.developed, ids)

    def _value(self, term: Term) -> tuple[Cell, float | None, list[float] | None]:
        results, pair = self._results, (term.method, term.dataset)
        cell = measured(results, term, self._notes)
        if cell.mean is None:
            return cell, None, None
        if self._output.interval == "std" and cell.deviation is not None:
            cell.interval = [cell.mean - cell.deviation, cell.mean + cell.deviation]
        elif self._output.interval == "ci" and cell.repeats == len(results.runs[pair]):
            found = results.measure(lambda values: values[term], [term])
            cell.interval = [found.low, found.high] if np.isfinite(found.low) else None
            if cell.interval and results.rests_on_one_seed([term]):
                self._notes.add(f"An interval from one seed is that run's alone: {ONE_SEED}.")
        numbers = self._quantity(term.metric, pair).numbers
        self._macros |= macros_of(term, cell, numbers)
        scale = 100 if numbers.percent else 1
        return cell, scale * cell.mean, cell.interval and [scale * end for end in cell.interval]

    def _y_label(self, term: Term, x: str) -> str:
        """With the condition, if there is only one. A mean over several is said in the notes."""
        output, pair = self._output, (term.method, term.dataset)
        quantity = self._quantity(term.metric, pair)
        label = text_of(output.y_label or quantity.heading[-1])
        if x in OVER_CONDITIONS or len(output.conditions or []) > 1:
            return label
        if term.condition is None:
            quantity.note_mean(self._notes, name_dataset=len({d for _, d in self._pairs}) > 1)
        if not (only := quantity.only_condition(term.condition)):
            return label
        under = self._condition(only, quantity.run)
        if output.y_label or x == "dataset":  # the axis is the user's, or serves other data too
            self._notes.add(f"Condition on {quantity.run.dataset}: {under}.")
            return label
        return f"{label}, {in_a_sentence(under)}"

    def _quantity(self, name: str, pair: Pair) -> Quantity:
        return Quantity(name, self._results.runs[pair][0], self._output, self._experiment)

    def _condition(self, name: str, run: Run) -> str:
        return self._name(name, run.condition(name).label)

    def _name(self, key: str, default: str | None = None) -> str:
        return self._experiment.names_of(key, self._output, default)[-1]

"""A table's numbers, before any format."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from aeroexp.report.experiment import Output, Pair
from aeroexp.report.expression import Term
from aeroexp.report.results import ONE_SEED, UNTIMED, Results
from aeroexp.report.view import Run, run_ids
from aeroexp.tasks.drawing import NothingToDraw

ABSENT = "–"


@dataclass
class Cell:
    text: str
    mean: float | None = None
    deviation: float | None = None
    run_ids: list[str] = field(default_factory=list)
    best: bool = False
    interval: list[float] | None = None
    repeats: int = 0


@dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[Cell]]
    data: list[str]  # a sentence on each dataset
    notes: list[str]
    run_ids: list[str]


def tabulate(output: Output, results: Results) -> Table:
    pairs = results.experiment.pairs_of(output)
    runs = results.runs_of(pairs)
    notes = [output.note] if output.note else []
    table = Table(output.title, [], [], results.data_notes(pairs), notes, run_ids(runs))
    try:
        if not runs:
            raise NothingToDraw("It has no runs.")
        if output.draw:
            _fill_from_frame(table, results.function(output.draw)(runs, **output.options))
        else:
            _fill_with_metrics(table, output, results, runs)
    except NothingToDraw as reason:
        table.notes.append(str(reason))
    return table


def _fill_from_frame(table: Table, frame: pd.DataFrame) -> None:
    def cell(value: object) -> Cell:
        if isinstance(value, float | np.floating):
            return Cell(f"{value + 0:.4g}", float(value)) if np.isfinite(value) else Cell(ABSENT)
        return Cell(ABSENT if value is None else str(value))

    table.header = [str(name) for name in frame.columns]
    table.rows = [[cell(value) for value in row] for row in frame.itertuples(index=False)]


def _fill_with_metrics(table: Table, output: Output, results: Results, runs: list[Run]) -> None:
    experiment = results.experiment
    methods, datasets = experiment.methods_of(output), experiment.datasets_of(output)
    metrics = output.metrics or [next(iter(runs[0].task.metrics))]
    conditions: list[str | None] = [*output.conditions] if output.conditions else [None]
    reference = output.relative_to
    table.header = ["Method"]
    table.rows = [[Cell(results.method_label(method))] for method in methods]
    for dataset, name, condition in itertools.product(datasets, metrics, conditions):
        metric = (results.runs_of((m, dataset) for m in methods) or runs)[0].metric(name)
        label = f"val {metric.label}" if name.startswith("val/") else metric.label
        parts = [
            results.dataset_label(dataset) if len(datasets) > 1 else None,
            label if len(metrics) > 1 or len(datasets) * len(conditions) == 1 else None,
            condition if len(conditions) > 1 else None,
        ]
        cells = [_cell(results, (method, dataset), name, condition, table) for method in methods]
        terms = [Term(name, method, dataset, condition) for method in methods]
        alike = _on_shared_splits(results, terms, cells, table)
        if metric.ranked:
            _mark_best(cells, alike, max if metric.higher_is_better else min)
        heading = ": ".join(filter(None, parts))
        columns = {heading: cells}
        if output.paired:
            reference = reference or _best(methods, cells)
            position = methods.index(reference)
            columns = {heading: _differences(results, terms, cells, position, table)}
        elif reference in methods:
            base = alike[methods.index(reference)]
            columns[f"{heading}, relative"] = [_ratio(cell, base) for cell in alike]
        for heading, column in columns.items():
            table.header.append(heading)
            for row, cell in zip(table.rows, column, strict=True):
                row.append(cell)
        if parts[1] is None:
            _note(table, f"Values: {label}.")
    if len(conditions) == 1 and conditions[0]:
        _note(table, f"Condition: {conditions[0]}.")
    if output.paired:
        against = results.method_label(str(reference))
        _note(table, f"Each minus {against}, with a 95% interval, paired over units and seeds.")
    else:
        _note(table, "Mean ± standard deviation over n seeds.")


def _cell(results: Results, pair: Pair, name: str, condition: str | None, table: Table) -> Cell:
    all_runs = results.runs.get(pair, [])
    runs = results.timed_alike(name, all_runs)
    if len(runs) < len(all_runs):
        _note(table, f"Left out: times that were {UNTIMED}.")
    if results.experiment.why_unavailable(pair):
        return Cell("not fetched")
    values = [(run, v) for run in runs if np.isfinite(v := run.value(name, condition).item())]
    if not values:
        if runs and condition not in (None, *runs[0].record.summary.conditions):
            _note(table, f"{runs[0].method} was not tested under {condition}.")
        return Cell(ABSENT)
    metric, numbers = runs[0].metric(name), np.array([value for _, value in values])
    if metric.timing:
        _note(table, f"Timed on {results.timing_machine}.")
    mean, deviation = float(numbers.mean()), float(numbers.std(ddof=1)) if len(values) > 1 else None
    text = f"{mean:.{metric.digits}f}"
    text += "" if deviation is None else f" ± {deviation:.{metric.digits}f}"
    if results.is_developed_on(pair) and not metric.timing:
        text += "†"
        _note(table, "† On data that the method's defaults were chosen on, wholly or in part.")
    ids = run_ids(run for run, _ in values)
    return Cell(f"{text} (n={len(values)})", mean, deviation, ids, repeats=len(values))


def _ratio(cell: Cell, base: Cell) -> Cell:
    if cell.mean is None or not base.mean:
        return Cell(ABSENT)
    ratio = cell.mean / base.mean
    return Cell(f"{ratio:.2f}×", ratio, None, list(dict.fromkeys(cell.run_ids + base.run_ids)))


def _best(methods: list[str], cells: list[Cell]) -> str:
    return next((name for name, cell in zip(methods, cells, strict=True) if cell.best), methods[0])


def _differences(
    results: Results, terms: list[Term], cells: list[Cell], base: int, table: Table
) -> list[Cell]:
    def difference(term: Term, cell: Cell) -> Cell:
        runs = results.runs_of((t.method, t.dataset) for t in (term, terms[base]))
        ids = list(dict.fromkeys(cell.run_ids + cells[base].run_ids))
        if term == terms[base] or len(ids) < len(run_ids(runs)) or not cell.run_ids:
            return Cell(ABSENT)
        found = results.measure(lambda v: v[term] - v[terms[base]], [term, terms[base]])
        if results.rests_on_one_seed([term, terms[base]]):
            _note(table, f"An interval from one seed is that run's alone: {ONE_SEED}.")
        digits = runs[0].metric(term.metric).digits
        result = Cell(f"{found.value:+.{digits}f}", found.value, None, ids)
        if np.isfinite(found.low):
            result.interval = [found.low, found.high]
            result.text += f" [{found.low:+.{digits}f}, {found.high:+.{digits}f}]"
        else:
            result.text += " (no interval)"
        return result

    return [difference(term, cell) for term, cell in zip(terms, cells, strict=True)]


def _on_shared_splits(
    results: Results, terms: list[Term], cells: list[Cell], table: Table
) -> list[Cell]:
    """The cells as they compare: over the splits that every row was tested on."""
    compared = results.compared([t for t, cell in zip(terms, cells, strict=True) if cell.run_ids])
    alike = []
    for term, cell in zip(terms, cells, strict=True):
        runs = [run for run in compared.get(term, []) if run.record.run_id in cell.run_ids]
        if runs and len(runs) < cell.repeats:
            _note(table, "Rows with fewer seeds are compared on the splits that they share.")
            values = [run.value(term.metric, term.condition).item() for run in runs]
            cell = Cell("", float(np.mean(values)), None, run_ids(runs))
        alike.append(cell)
    return alike


def _mark_best(cells: list[Cell], alike: list[Cell], best: Callable[..., float]) -> None:
    """A cell is the best if it is so both as shown and on the shared splits."""
    shown, shared = ([c.mean for c in each if c.mean is not None] for each in (cells, alike))
    if len(shown) > 1:
        for cell, other in zip(cells, alike, strict=True):
            cell.best = cell.mean == best(shown) and other.mean == best(shared)


def _note(table: Table, text: str) -> None:
    if text not in table.notes:
        table.notes.append(text)

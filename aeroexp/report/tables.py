"""Filling a table, from an experiment's metrics or from the DataFrame of a `draw` function."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from aeroexp.errors import UserError, suggest
from aeroexp.report.cells import ABSENT, Cell, Notes, Numbers, macros_of, measured
from aeroexp.report.expression import Term
from aeroexp.report.labels import joined, text_of
from aeroexp.report.outputs import Output
from aeroexp.report.results import ONE_SEED, Results
from aeroexp.report.table import Table
from aeroexp.report.view import Run, run_ids
from aeroexp.tasks.drawing import NothingToDraw
from aeroexp.tasks.metrics import SHARE

_SIGNIFICANT = 4  # digits of a drawn table's numbers


@dataclass
class _Column:
    heading: Sequence[str]  # from the outermost group inwards
    cells: list[Cell]
    numbers: Numbers | None = None  # set where a quoted row has a value
    bounds: tuple[float, float] = (-np.inf, np.inf)


def tabulate(output: Output, results: Results) -> Table:
    experiment = results.experiment
    pairs = experiment.pairs_of(output)
    runs = results.runs_of(pairs)
    notes = Notes([text_of(output.note)] if output.note else [])
    title = text_of(output.title or "Results")
    table = Table(title, results.data_notes(pairs), notes, run_ids(runs), output.transpose)
    try:
        if not runs:
            raise NothingToDraw("It has no runs.")
        if output.draw:
            frame = results.function(output.draw)(runs, **output.options)
            columns = list(_drawn_columns(frame, output, results))
            rows = [[cell.text] for cell in columns[0].cells]
        else:
            columns = _metric_columns(output, results, runs, notes)
            rows = [[name, experiment.entry_of(name)] for name in experiment.methods_of(output)]
    except NothingToDraw as reason:
        notes.add(str(reason))
        return table
    table.rules = _rules(output, rows, experiment.removed)
    _append_quoted(columns, output, notes)
    for column in columns:
        table.headings.append(
            [*column.heading] if output.group_headers else [joined(*column.heading, by=": ")]
        )
    table.rows = [list(row) for row in zip(*(column.cells for column in columns), strict=True)]
    return table


def _rules(output: Output, rows: list[list[str]], removed: list[str]) -> list[int]:
    """The rows that have a rule above them."""
    last = {name: number for number, names in enumerate(rows) for name in names}
    for name in output.rules_after:
        if name not in {*last, *removed}:
            raise UserError(f"rules_after: there is no row '{name}'. {suggest(name, last)}")
    rules = {last[name] + 1 for name in output.rules_after if name in last} - {len(rows)}
    return sorted(rules | ({len(rows)} if output.quoted else set()))


def _append_quoted(columns: list[_Column], output: Output, notes: Notes) -> None:
    """They are never marked as best, since they come from another test."""
    numeric = [column for column in columns if column.numbers]
    for row in output.quoted:
        label = text_of(row.label)
        if len(row.values) != len(numeric):
            raise UserError(
                f"The quoted row '{label}' has {len(row.values)} values for {len(numeric)} "
                "columns. Write null where the source has none."
            )
        values = iter(row.values)
        for column in columns:
            cell = Cell(joined(label, "‡")) if column is columns[0] else Cell()
            if column.numbers and (value := next(values)) is not None:
                if not column.bounds[0] <= value <= column.bounds[1]:
                    raise UserError(
                        f"The quoted row '{label}' has {value:g} for {column.heading[-1]}, which "
                        f"is outside its range {list(column.bounds)}. Write 91% as 0.91."
                    )
                cell = Cell(column.numbers(value), value)
            column.cells.append(cell)
    if sources := list(dict.fromkeys(text_of(row.source) for row in output.quoted)):
        notes.add(joined("‡ Quoted from ", joined(*sources, by="; "), ", not measured here."))


def _drawn_columns(frame: pd.DataFrame, output: Output, results: Results) -> Iterator[_Column]:
    if not isinstance(frame, pd.DataFrame):
        raise UserError(f"{output.draw} gave a {type(frame).__name__}, not a DataFrame.")
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(
            names=[name or " " * n for n, name in enumerate(frame.index.names)]
        )
    keys = [[str(p) for p in (k if isinstance(k, tuple) else [k]) if p != ""] for k in frame]
    known = {key for parts in keys for key in parts}
    for key in sorted(set(output.keys_of_columns) - known):
        raise UserError(f"{output.draw} gives no column '{key}'. {suggest(key, known)}")
    rows = _row_names(frame)
    for number, parts in enumerate(keys):
        values = frame.iloc[:, number].tolist()
        heading = [name for key in parts for name in results.experiment.names_of(key, output)]
        column = _Column(heading or [""], [Cell(ABSENT if pd.isna(v) else str(v)) for v in values])
        floats = {k: v for k, v in enumerate(values) if isinstance(v, float | np.floating)}
        if floats:
            finite = {k: float(value) for k, value in floats.items() if np.isfinite(value)}
            percent, digits = output.in_percent(*parts), output.decimals_of(*parts[::-1])
            if digits is None:
                digits = _digits_for([value * (100 if percent else 1) for value in finite.values()])
            column.numbers = numbers = Numbers(digits, percent)
            for k in floats:
                column.cells[k] = Cell(numbers(finite[k]), finite[k]) if k in finite else Cell()
                if k in finite:
                    column.cells[k].macros = {"/".join([rows[k], *parts]): numbers(finite[k])}
            if percent:
                column.heading = [*heading[:-1], joined(heading[-1], " (%)")]
            higher = not set(parts) & set(output.lower_is_better)
            _mark(column.cells, column.cells, output.mark or "none", higher, numbers)
        yield column


def _row_names(frame: pd.DataFrame) -> list[str]:
    """As many of the first columns as tell the rows apart; else the rows' numbers."""
    for count in range(1, frame.shape[1]):
        names = ["/".join(map(str, row[:count])) for row in frame.itertuples(index=False)]
        if count > 1 and pd.api.types.is_float_dtype(frame.iloc[:, count - 1]):
            break
        if len(set(names)) == len(names):
            return names
    return [str(number + 1) for number in range(len(frame))]


def _digits_for(values: list[float]) -> int:
    """The fewest decimals that show all that the largest value's significant digits would."""
    largest = max(map(abs, values), default=0) or 1
    most = max(_SIGNIFICANT - 1 - int(np.floor(np.log10(largest))), 0)
    return next(n for n in range(most + 1) if all(round(v, n) == round(v, most) for v in values))


def _metric_columns(
    output: Output, results: Results, runs: list[Run], notes: Notes
) -> list[_Column]:
    experiment = results.experiment
    methods, datasets = experiment.methods_of(output), experiment.datasets_of(output)
    metrics = output.metrics or [next(iter(runs[0].task.metrics))]
    conditions: list[str | None] = [*output.conditions] if output.conditions else [None]
    reference, columns = output.relative_to, []
    for dataset, name, condition in itertools.product(datasets, metrics, conditions):
        metric = (results.runs_of((m, dataset) for m in methods) or runs)[0].metric(name)
        percent = output.in_percent(name, is_share=metric.bounds == SHARE)
        digits = output.decimals_of(name)
        numbers = Numbers(
            max(metric.digits - 2 * percent, 0) if digits is None else digits, percent
        )
        label = results.metric_names(name, metric, output, percent)
        heading = []
        if len(datasets) > 1:
            heading += experiment.names_of(dataset, output, results.dataset_label(dataset))
        if len(metrics) > 1 or len(datasets) * len(conditions) == 1:
            heading += label
        else:
            notes.add(joined("Values: ", joined(*label, by=": "), "."))
        if condition and len(conditions) > 1:
            heading += experiment.names_of(condition, output)

        terms = [Term(name, method, dataset, condition) for method in methods]
        cells = [measured(results, term, notes) for term in terms]
        alike = _on_shared_splits(results, terms, cells, notes)
        if metric.ranked:
            _mark(cells, alike, output.mark or "best", metric.higher_is_better, numbers)
        if output.paired:
            best = (m for m, cell in zip(methods, cells, strict=True) if cell.best)
            reference = reference or next(best, methods[0])
            base = methods.index(reference)
            columns.append(
                _Column(heading, _differences(results, terms, cells, base, numbers, notes))
            )
            continue
        columns.append(_Column(heading, cells, numbers, metric.bounds))
        for term, cell in zip(terms, cells, strict=True):
            cell.macros = macros_of(term, cell, numbers)
        if reference in methods:
            base_cell = alike[methods.index(reference)]
            ratios = [_ratio(*each, base_cell) for each in zip(terms, alike, strict=True)]
            columns.append(_Column([*heading[:-1], joined(heading[-1], ", relative")], ratios))
    if len(conditions) == 1 and conditions[0]:
        notes.add(joined("Condition: ", *experiment.names_of(conditions[0], output)[-1:], "."))
    if output.paired:
        against = results.method_label(str(reference))
        notes.add(
            joined("Each minus ", against, ", with a 95% interval, paired over units and seeds.")
        )
    else:
        _write_means(columns, output, notes)
    labels = [experiment.names_of(m, output, results.method_label(m))[-1] for m in methods]
    return [
        _Column(experiment.names_of("method", output, "Method"), list(map(Cell, labels))),
        *columns,
    ]


def _write_means(columns: list[_Column], output: Output, notes: Notes) -> None:
    counts = sorted({cell.repeats for column in columns for cell in column.cells} - {0})
    for column in columns:
        for cell in column.cells:
            if column.numbers and cell.mean is not None:
                cell.text = column.numbers(cell.mean)
                if output.std and cell.deviation is not None:
                    cell.text += f" ± {column.numbers(cell.deviation)}"
                cell.text += "†" * cell.developed
                cell.text += f" (n={cell.repeats})" if output.n and counts != [1] else ""
    if counts == [1]:
        notes.add("One seed.")
    elif counts:
        seeds = "n" if output.n else " or ".join(map(str, counts))
        notes.add(f"Mean{' ± standard deviation' * output.std} over {seeds} seeds.")


def _ratio(term: Term, cell: Cell, base: Cell) -> Cell:
    if cell.mean is None or not base.mean:
        return Cell()
    ratio = cell.mean / base.mean
    result = Cell(f"{ratio:.2f}×", ratio, None, list(dict.fromkeys(cell.run_ids + base.run_ids)))
    result.macros = {f"{k}/relative": v for k, v in macros_of(term, result, Numbers(2)).items()}
    return result


def _differences(
    results: Results,
    terms: list[Term],
    cells: list[Cell],
    base: int,
    numbers: Numbers,
    notes: Notes,
) -> list[Cell]:
    def difference(term: Term, cell: Cell) -> Cell:
        runs = results.runs_of((t.method, t.dataset) for t in (term, terms[base]))
        ids = list(dict.fromkeys(cell.run_ids + cells[base].run_ids))
        if term == terms[base] or len(ids) < len(run_ids(runs)) or not cell.run_ids:
            return Cell()
        found = results.measure(lambda v: v[term] - v[terms[base]], [term, terms[base]])
        if results.rests_on_one_seed([term, terms[base]]):
            notes.add(f"An interval from one seed is that run's alone: {ONE_SEED}.")
        result = Cell(numbers(found.value, "+"), found.value, None, ids)
        if np.isfinite(found.low):
            result.interval = [found.low, found.high]
            result.text += f" [{numbers(found.low, '+')}, {numbers(found.high, '+')}]"
        else:
            result.text += " (no interval)"
        result.macros = macros_of(term, result, numbers, "+")
        return result

    return [difference(term, cell) for term, cell in zip(terms, cells, strict=True)]


def _on_shared_splits(
    results: Results, terms: list[Term], cells: list[Cell], notes: Notes
) -> list[Cell]:
    """The cells as they compare: over the splits that every row was tested on."""
    compared = results.compared([t for t, cell in zip(terms, cells, strict=True) if cell.run_ids])
    alike = []
    for term, cell in zip(terms, cells, strict=True):
        runs = [run for run in compared.get(term, []) if run.record.run_id in cell.run_ids]
        if runs and len(runs) < cell.repeats:
            notes.add("Rows with fewer seeds are compared on the splits that they share.")
            values = [run.value(term.metric, term.condition).item() for run in runs]
            cell = Cell("", float(np.mean(values)), None, run_ids(runs))
        alike.append(cell)
    return alike


def _mark(
    cells: list[Cell], alike: list[Cell], mark: str, higher_is_better: bool, numbers: Numbers
) -> None:
    """A cell has a place if it has it both as shown and on the shared splits.

    Values that print the same share a place.
    """
    pairs = [(c, c.mean, o.mean) for c, o in zip(cells, alike, strict=True)]
    printed = [
        (cell, float(numbers(own)), float(numbers(shared)))
        for cell, own, shared in pairs
        if own is not None and shared is not None
    ]
    if mark == "none" or len(printed) < 2:
        return
    _, owns, shareds = zip(*printed, strict=True)
    by_own, by_shared = (sorted(set(each), reverse=higher_is_better) for each in (owns, shareds))
    for cell, own, shared in printed:
        places = {by_own.index(own), by_shared.index(shared)}
        cell.best, cell.second = places == {0}, mark == "top_two" and places == {1}

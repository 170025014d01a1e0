"""The columns of a table of metrics, or of their paired differences."""

import itertools
from dataclasses import replace

import numpy as np

from aeroexp.report.cells import Cell, Notes, Numbers, macros_of, measured
from aeroexp.report.columns import Column, mark
from aeroexp.report.expression import Term
from aeroexp.report.labels import joined
from aeroexp.report.outputs import Output
from aeroexp.report.quantities import Quantity
from aeroexp.report.results import ONE_SEED, Results
from aeroexp.report.table import Definition
from aeroexp.report.view import run_ids
from aeroexp.tasks.base import CLEAN


def quantities_of(output: Output, results: Results) -> dict[tuple[str, str], Quantity]:
    """For each dataset and metric of a table that has runs."""
    experiment = results.experiment
    runs, methods = results.runs_of(experiment.pairs_of(output)), experiment.methods_of(output)
    return {
        (dataset, name): Quantity(
            name, (results.runs_of((m, dataset) for m in methods) or runs)[0], output, experiment
        )
        for dataset in experiment.datasets_of(output)
        for name in output.metrics or [next(iter(runs[0].task.metrics))]
    }


def definitions(output: Output, results: Results) -> list[Definition]:
    found = (
        Definition(q.heading[-1], q.metric.meaning, q.metric.higher_is_better)
        for q in quantities_of(output, results).values()
        if q.metric.ranked
    )
    return list(dict.fromkeys(found))


def metric_columns(output: Output, results: Results, notes: Notes) -> list[Column]:
    experiment = results.experiment
    methods, quantities = experiment.methods_of(output), quantities_of(output, results)
    conditions: list[str | None] = [*output.conditions] if output.conditions else [None]
    reference, columns = output.relative_to, []
    for (dataset, name), condition in itertools.product(quantities, conditions):
        quantity = quantities[dataset, name]
        metric, numbers = quantity.metric, quantity.numbers
        heading = _heading(quantity, dataset, condition, results, notes)
        terms = [Term(name, method, dataset, condition) for method in methods]
        cells = [measured(results, term, notes) for term in terms]
        alike = _on_shared_splits(results, terms, cells, notes)
        if metric.ranked:
            mark(cells, alike, output.mark or "best", metric.higher_is_better, numbers)
        if output.paired:
            best = (m for m, cell in zip(methods, cells, strict=True) if cell.best)
            reference = reference or next(best, methods[0])
            base = methods.index(reference)
            columns.append(
                Column(heading, _differences(results, terms, cells, base, numbers, notes))
            )
            continue
        columns.append(Column(heading, cells, numbers, metric.bounds))
        for term, cell in zip(terms, cells, strict=True):
            cell.term, cell.macros = term, macros_of(term, cell, numbers)
        if reference in methods:
            base_cell = alike[methods.index(reference)]
            ratios = [_ratio(*each, base_cell) for each in zip(terms, alike, strict=True)]
            columns.append(Column([*heading[:-1], joined(heading[-1], ", relative")], ratios))
    if output.paired:
        against = results.method_label(str(reference))
        notes.add(
            joined("Each minus ", against, ", with a 95% interval, paired over units and seeds.")
        )
    else:
        _write_means(columns, output, notes)
    labels = [experiment.names_of(m, output, results.method_label(m))[-1] for m in methods]
    return [
        Column(experiment.names_of("method", output, "Method"), list(map(Cell, labels))),
        *columns,
    ]


def _heading(
    quantity: Quantity, dataset: str, condition: str | None, results: Results, notes: Notes
) -> list[str]:
    """What all the columns share goes into the notes, but a corruption is always named above."""
    output, experiment = quantity.output, results.experiment
    datasets, conditions = experiment.datasets_of(output), output.conditions or []
    heading = []
    if len(datasets) > 1:
        heading += experiment.names_of(dataset, output, results.dataset_label(dataset))
    if condition is None:
        quantity.note_mean(notes, name_dataset=len(datasets) > 1)
    if len(conditions) < 2 and (only := quantity.only_condition(condition)):
        if only == CLEAN:
            notes.add(joined("Condition: ", quantity.condition_heading(only)[-1], "."))
        else:
            heading += quantity.condition_heading(only)
    if len(output.metrics or []) > 1 or (len(datasets) == 1 and len(conditions) < 2):
        heading += quantity.heading
    else:
        notes.add(joined("Values: ", joined(*quantity.heading, by=": "), "."))
    if condition and len(conditions) > 1:
        heading += quantity.condition_heading(condition)
    return heading


def _write_means(columns: list[Column], output: Output, notes: Notes) -> None:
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
    result.developed = cell.developed or base.developed
    result.text += "†" * result.developed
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
        result.developed = cell.developed or cells[base].developed
        result.text += "†" * result.developed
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
            cell = replace(cell, mean=float(np.mean(values)), run_ids=run_ids(runs))
        alike.append(cell)
    return alike

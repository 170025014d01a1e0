"""Putting a table together from its columns, with its rules and quoted rows."""

from aeroexp.errors import UserError
from aeroexp.report.cells import Cell, Notes
from aeroexp.report.columns import Column
from aeroexp.report.data_notes import data_names, data_notes
from aeroexp.report.drawn_tables import drawn_columns, mark_development
from aeroexp.report.labels import joined, text_of
from aeroexp.report.metric_tables import definitions, metric_columns
from aeroexp.report.outputs import Output
from aeroexp.report.results import Results
from aeroexp.report.table import Table
from aeroexp.report.view import run_ids
from aeroexp.tasks.drawing import NothingToDraw


def tabulate(output: Output, results: Results) -> Table:
    experiment = results.experiment
    pairs = experiment.pairs_of(output)
    runs = results.runs_of(pairs)
    notes = Notes([text_of(output.note)] if output.note else [])
    title = text_of(output.title or "Results")
    data = data_names(results, pairs), data_notes(results, pairs)
    table = Table(title, *data, notes, run_ids(runs), output.transpose)
    try:
        if not runs:
            raise NothingToDraw("It has no runs.")
        if output.draw:
            columns = drawn_columns(output, results)
            rows = [[cell.text] for cell in columns[0].cells]
            mark_development(columns, output, results, notes)
        else:
            columns = metric_columns(output, results, notes)
            rows = [[name, experiment.entry_of(name)] for name in experiment.methods_of(output)]
            table.definitions = definitions(output, results)
    except NothingToDraw as reason:
        notes.add(str(reason))
        return table
    table.rules = _rules(output, rows)
    _append_quoted(columns, output, notes)
    for column in columns:
        table.headings.append(
            [*column.heading] if output.group_headers else [joined(*column.heading, by=": ")]
        )
    table.rows = [list(row) for row in zip(*(column.cells for column in columns), strict=True)]
    return table


def _rules(output: Output, rows: list[list[str]]) -> list[int]:
    """The rows that have a rule above them."""
    last = {name: number for number, names in enumerate(rows) for name in names}
    rules = {last[name] + 1 for name in output.rules_after if name in last} - {len(rows)}
    return sorted(rules | ({len(rows)} if output.quoted else set()))


def _append_quoted(columns: list[Column], output: Output, notes: Notes) -> None:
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

"""The columns of a table whose `draw` function gives a DataFrame."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from aeroexp.errors import UserError, suggest
from aeroexp.report.cells import ABSENT, DEVELOPED, Cell, Notes, Numbers
from aeroexp.report.columns import Column, mark
from aeroexp.report.labels import joined
from aeroexp.report.outputs import Output
from aeroexp.report.results import Results

_SIGNIFICANT = 4  # digits of its numbers


def drawn_columns(output: Output, results: Results) -> list[Column]:
    runs = results.runs_of(results.experiment.pairs_of(output))
    frame = results.function(str(output.draw))(runs, **output.options)
    columns = list(_columns(frame, output, results))
    rows = {cell.text for cell in columns[0].cells}
    for fault in output.faults_in_rules(rows, results.experiment.removed):
        raise UserError(fault)
    return columns


def mark_development(columns: list[Column], output: Output, results: Results, notes: Notes) -> None:
    """Put † after a method's name wherever the frame has it, or else name it in a note."""
    unmarked = dict.fromkeys(developed := results.developed_in(output))

    def marked(text: str) -> str:
        if text not in developed:
            return text
        unmarked.pop(text, None)
        notes.add(DEVELOPED)
        return joined(text, "†")

    for column in columns:
        column.heading = list(map(marked, column.heading))
        for cell in column.cells:
            cell.text = marked(cell.text)
    notes.add_developed(list(unmarked))


def _columns(frame: pd.DataFrame, output: Output, results: Results) -> Iterator[Column]:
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
        column = Column(heading or [""], [Cell(ABSENT if pd.isna(v) else str(v)) for v in values])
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
            mark(column.cells, column.cells, output.mark or "none", higher, numbers)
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

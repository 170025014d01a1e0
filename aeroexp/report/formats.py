"""A table as files: Markdown, CSV and LaTeX. Users' text stays text in each."""

import re

import pandas as pd

from aeroexp.io.tables import csv_text
from aeroexp.report import latex
from aeroexp.report.cells import Cell
from aeroexp.report.table import Table


def files_of(name: str, table: Table) -> dict[str, str]:
    return {
        f"tables/{name}.md": markdown(table),
        f"tables/{name}.tex": latex.floating(table, name),
        f"tables/{name}.tabular.tex": latex.tabular(table) + "%\n",
        f"tables/{name}.csv": csv_text(_frame(table)),
    }


def markdown_text(text: str) -> str:
    # An underscore inside a word is no emphasis, and method names are full of them.
    special = r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(special, r"\\\g<0>", text).replace("\n", " ")


def markdown(table: Table) -> str:
    def shown(cell: Cell) -> str:
        form = "**{}**" if cell.best else "<u>{}</u>" if cell.second else "{}"
        return form.format(markdown_text(cell.text))

    grid = table.grid
    lines = [[markdown_text(name) for name in grid.header]]
    lines.append([":--" if index < grid.stub else "--:" for index in range(len(grid.header))])
    lines += [list(map(shown, row)) for row in grid.rows]
    body = "\n".join(f"| {' | '.join(line)} |" for line in lines) if grid.rows else ""
    notes = "\n".join(f"- {markdown_text(note)}" for note in [*table.notes, *table.data])
    return "\n\n".join(filter(None, [f"**{markdown_text(table.title)}**", body, notes])) + "\n"


def _frame(table: Table) -> pd.DataFrame:
    """Full-precision numbers, with columns for each one's deviation, n and runs."""
    columns: list[tuple[str, list]] = []
    for name, cells in zip(table.header, zip(*table.rows, strict=True), strict=False):
        if not any(cell.run_ids for cell in cells):
            columns.append(
                (name, [cell.text if cell.mean is None else cell.mean for cell in cells])
            )
            continue
        columns.append((name, [cell.mean for cell in cells]))
        if any(cell.interval for cell in cells):
            for end, word in enumerate(("low", "high")):
                columns.append((f"{name} {word}", [c.interval and c.interval[end] for c in cells]))
        elif not name.endswith(", relative"):
            columns.append((f"{name} std", [cell.deviation for cell in cells]))
            columns.append((f"{name} n", [cell.repeats for cell in cells]))
            columns.append((f"{name} runs", [" ".join(cell.run_ids) for cell in cells]))
    if any(cell.developed for row in table.rows for cell in row):
        columns.append(
            ("developed on this data", [any(c.developed for c in r) for r in table.rows])
        )
    columns.append(("data", [" ".join(table.data)] * max(len(table.rows), 1)))
    return pd.concat([pd.Series(values, name=name) for name, values in columns], axis=1)

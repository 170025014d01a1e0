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
        f"tables/{name}.csv": csv_with_context(_frame(table), table.notes, table.data),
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
    remarks = [*map(str, table.definitions), *table.notes, *table.data]
    notes = "\n".join(f"- {markdown_text(remark)}" for remark in remarks)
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
        if any(cell.developed for cell in cells):
            columns.append((f"{name} developed on this data", [cell.developed for cell in cells]))
    series = [pd.Series(values, name=name) for name, values in columns]
    return pd.concat(series, axis=1) if series else pd.DataFrame()


def csv_with_context(frame: pd.DataFrame, notes: list[str], data: list[str]) -> str:
    """Every row repeats the notes, since a spreadsheet has nowhere else to keep them."""
    rows = range(max(len(frame), 1))
    context = pd.DataFrame({"notes": " ".join(notes), "data": " ".join(data)}, rows)
    return csv_text(pd.concat([frame, context], axis=1))

"""Results as text for a terminal."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from aeroexp.report.report import Report
    from aeroexp.report.table import Grid
    from aeroexp.runner.executor import Result


def aligned(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """Columns of text, the first `left` of them flush left and the others flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if index < left else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )


def result(run: "Result") -> str:
    summary = run.record.summary
    shown = {name: value for name, value in run.metrics.items() if name.count("/") < 3}
    rows = [(f"  {name}", f"{value:.4f}") for name, value in shown.items()]
    budgets = [f"  budget for {name}: {verdict}" for name, verdict in summary.budgets.items()]
    footer = f"run {run.run_id}{' (reused)' if run.cached else ''}"
    return "\n".join([summary.name, summary.description, aligned(rows), *budgets, footer])


def sweep(runs: Sequence["Result"]) -> str:
    names = list(dict.fromkeys(next(iter(run.metrics)) for run in runs))
    names += [f"val/{n}" for n in names if any(f"val/{n}" in run.metrics for run in runs)]
    rows = [
        [run.run_id, run.record.summary.name, *(_number(run.metrics, name) for name in names)]
        for run in runs
    ]
    reused = sum(run.cached for run in runs)
    footer = f"{len(runs) - reused} run, {reused} reused. `aeroexp compare` makes the table."
    return f"{aligned([['run', '', *names], *rows], left=2)}\n{footer}"


def report(written: "Report", *, every_table: bool = False) -> str:
    """The main table, the verdicts and where the page is."""
    blocks = []
    for name, table in written.tables.items():
        if every_table or name == written.results.experiment.main_table:
            grid = table.grid
            lines = [*_head(grid), *([cell.text for cell in row] for row in grid.rows)]
            blocks.append(
                "\n".join([table.title, aligned(lines, grid.stub), *table.notes, *table.data])
            )
    for name, picture in written.pictures.items():
        if name in written.plots and not picture.png:
            blocks.append(f"Figure {name}: {' '.join(picture.notes)}")
    if verdicts := written.verdicts():
        blocks.append(f"Claims: {', '.join(f'{word} {n}' for word, n in verdicts.most_common())}")
    if agreement := written.agreement:
        rows = [
            (each.what, each.yours, each.reference, each.outcome) for each in agreement.highlights
        ]
        beside = [aligned([("", "yours", "reference", ""), *rows])] if rows else []
        blocks.append("\n".join([*beside, *agreement.sentences]))
    return "\n\n".join(["", *blocks, f"Report: {written.folder}/index.html"])[1:]


def _head(grid: "Grid") -> list[list[str]]:
    """A line for each level of headings, with a group's name over its first column."""
    lines = grid.head if grid.rows else []
    return [[w for text, span in line for w in (text, *[""] * (span - 1))] for line in lines]


def scores(by_tracker: Mapping[str, Mapping[str, float]]) -> str:
    names = list(dict.fromkeys(name for values in by_tracker.values() for name in values))
    rows = [[key, *(_number(values, name) for name in names)] for key, values in by_tracker.items()]
    return aligned([["tracker", *names], *rows])


def _number(values: Mapping[str, float], name: str) -> str:
    return f"{values[name]:.3f}" if name in values else "-"

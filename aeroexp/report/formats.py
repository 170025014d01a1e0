"""A table as Markdown, LaTeX and CSV. Users' text stays text in each."""

import re

import pandas as pd

from aeroexp.io.tables import csv_text
from aeroexp.report.tables import Table

_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"${mark}$" for mark in "<>|"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},  # each has a meaning straight after \\
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"±": r"$\pm$", "×": r"$\times$", "†": r"$^\dagger$", "°": r"$^\circ$", "·": r"$\cdot$"},
    **{"≥": r"$\geq$", "≤": r"$\leq$", "−": "$-$", "→": r"$\to$", "–": "--", "\n": " "},
    **{"α": r"$\alpha$", "λ": r"$\lambda$", "σ": r"$\sigma$", "Δ": r"$\Delta$", "θ": r"$\theta$"},
    **{"μ": r"$\mu$", "ν": r"$\nu$", "ρ": r"$\rho$", "≈": r"$\approx$", "√": r"$\surd$"},
    **{chr(0x2080 + digit): f"$_{digit}$" for digit in range(10)},
}


def files_of(name: str, table: Table) -> dict[str, str]:
    return {
        f"tables/{name}.md": markdown(table),
        f"tables/{name}.tex": latex(table, name),
        f"tables/{name}.csv": csv_text(_frame(table)),
    }


def markdown_text(text: str) -> str:
    # An underscore inside a word is no emphasis, and method names are full of them.
    special = r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(special, r"\\\g<0>", text).replace("\n", " ")


def markdown(table: Table) -> str:
    lines = [[markdown_text(name) for name in table.header]]
    lines.append([":--" if index == 0 else "--:" for index in range(len(table.header))])
    for row in table.rows:
        lines.append([("**{}**" if c.best else "{}").format(markdown_text(c.text)) for c in row])
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines) if table.rows else ""
    notes = "\n".join(f"- {markdown_text(note)}" for note in [*table.notes, *table.data])
    return "\n\n".join(filter(None, [f"**{markdown_text(table.title)}**", grid, notes])) + "\n"


def latex(table: Table, name: str) -> str:
    def text(plain: str) -> str:
        return plain.translate(str.maketrans(_LATEX))

    rows = [
        " & ".join(
            rf"\textbf{{{text(cell.text)}}}" if cell.best else text(cell.text) for cell in row
        )
        for row in table.rows
    ]
    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{text(table.title)}}}\label{{tab:{name}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        r"\toprule",
        " & ".join(map(text, table.header)) + r" \\",
        r"\midrule",
        *(rf"{row} \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\par\smallskip\raggedright\footnotesize",
        *map(text, [*table.notes, *table.data]),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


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
            columns.append((f"{name} n", [len(cell.run_ids) for cell in cells]))
            columns.append((f"{name} runs", [" ".join(cell.run_ids) for cell in cells]))
    columns.append(("data", [" ".join(table.data)] * max(len(table.rows), 1)))
    return pd.concat([pd.Series(values, name=name) for name, values in columns], axis=1)

"""A table as Markdown, LaTeX and CSV. Users' text stays text in each."""

import re

import pandas as pd

from aeroexp.io.tables import csv_text
from aeroexp.report.tables import Cell, Table

_COUNT = re.compile(r" \(n=\d+\)$")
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
    """As narrow as can be: headings are stacked, and an n that all cells share is said once."""
    cells = [cell for row in table.rows for cell in row]
    counts = {found[0] for cell in cells if cell.run_ids and (found := _COUNT.search(cell.text))}
    shared = counts.pop() if len(counts) == 1 else ""

    def text(plain: str) -> str:
        return plain.translate(str.maketrans(_LATEX))

    def shown(cell: Cell) -> str:
        value = text(cell.text.removesuffix(shared) if cell.run_ids else cell.text)
        return rf"\textbf{{{value}}}" if cell.best else value

    def heading(plain: str) -> str:
        return r"\shortstack[r]{" + r"\\".join(map(text, plain.split(": "))) + "}"

    notes = [*table.notes, *([f"Throughout,{shared.replace('(', '')[:-1]}."] if shared else [])]
    lines = [
        "% Needs booktabs. With graphicx too, a wide table shrinks to fit. For text in",
        "% other scripts than Latin, use XeLaTeX or LuaLaTeX with a font that has them.",
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{text(table.title)}}}\label{{tab:{name}}}",
        rf"\sbox0{{\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        r"\toprule",
        " & ".join(heading(each) if ": " in each else text(each) for each in table.header) + r" \\",
        r"\midrule",
        *(" & ".join(map(shown, row)) + r" \\" for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
        r"\usebox0\par\smallskip\raggedright\footnotesize",
        *map(text, [*notes, *table.data]),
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
            columns.append((f"{name} n", [cell.repeats for cell in cells]))
            columns.append((f"{name} runs", [" ".join(cell.run_ids) for cell in cells]))
    columns.append(("data", [" ".join(table.data)] * max(len(table.rows), 1)))
    return pd.concat([pd.Series(values, name=name) for name, values in columns], axis=1)

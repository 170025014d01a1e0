"""Tables and numbers for a paper in LaTeX."""

import re
from collections.abc import Iterator, Mapping

from aeroexp.report.cells import Cell
from aeroexp.report.labels import latex_of
from aeroexp.report.table import Grid, Table

_COUNT = re.compile(r" \(n=(\d+)\)$")
_MINUS = re.compile(r"(?<![\w.])-(?=\d)")
_ACCESSOR = r"""% \result{KEY} prints a value from below, and stops at an unknown key.
% With several reports, it reads the last one, and \resultof{NAME}{KEY} any.
\def\resultreport{%s}
\def\result{\resultof\resultreport}
\def\resultof#1#2{\ifcsname result:#1:\detokenize{#2}\endcsname
  \csname result:#1:\detokenize{#2}\endcsname
  \else\PackageError{aeroexp}{There is no result \detokenize{#2}}{See macros.tex.}\fi}
\def\defineresult#1{\expandafter\def\csname result:\resultreport:\detokenize{#1}\endcsname}"""


def tabular(table: Table, *, without_counts: bool = False) -> str:
    grid = table.grid

    def shown(cell: Cell) -> str:
        plain = _COUNT.sub("", cell.text) if without_counts and cell.run_ids else cell.text
        text = latex_of(plain) if cell.mean is None else _number(plain)
        style = r"\textbf" if cell.best else r"\underline" if cell.second else ""
        return f"{style}{{{text}}}" if style else text

    columns = "l" * grid.stub + "r" * (len(grid.headings) - grid.stub)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule"]
    lines += [*_head(grid), r"\midrule"] if grid.rows else []
    for number, row in enumerate(grid.rows):
        lines += [r"\midrule"] * (number in grid.rules) + [" & ".join(map(shown, row)) + r" \\"]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def floating(table: Table, name: str) -> str:
    """With its caption and notes. An n that all cells share is said once."""
    cells = [cell for row in table.rows for cell in row if cell.run_ids]
    counts = {found[1] for cell in cells if (found := _COUNT.search(cell.text))}
    shared = [f"Throughout, n={counts.pop()}."] if len(counts) == 1 else []
    lines = [
        "% Needs booktabs. With graphicx too, a wide table shrinks to fit. For text in",
        "% other scripts than Latin, use XeLaTeX or LuaLaTeX with a font that has them.",
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{latex_of(table.title)}}}\label{{tab:{name}}}\smallskip",
        rf"\sbox0{{{tabular(table, without_counts=bool(shared))}}}",
        r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
        r"\usebox0\par\smallskip\raggedright\footnotesize",
        *map(latex_of, [*table.notes, *shared, *table.data]),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def macros(report: str, values: Mapping[str, str]) -> str:
    lines = [rf"\defineresult{{{_key(key)}}}{{{_number(text)}}}" for key, text in values.items()]
    return "\n".join([_ACCESSOR.replace("%s", _key(report)), *lines]) + "\n"


def _head(grid: Grid) -> Iterator[str]:
    *groups, names = grid.head
    for line in groups:
        headings, rules, start = [], [], 1
        for text, span in line:
            headings.append(rf"\multicolumn{{{span}}}{{c}}{{{latex_of(text)}}}")
            rules += [rf"\cmidrule(lr){{{start}-{start + span - 1}}}"] if text else []
            start += span
        yield " & ".join(headings) + r" \\ " + "".join(rules)
    yield " & ".join(latex_of(text) for text, _ in names) + r" \\"


def _number(text: str) -> str:
    return latex_of(_MINUS.sub("−", text))


def _key(text: str) -> str:
    """Without what TeX would act on."""
    return re.sub(r"[\\{}%#~^]", "", " ".join(text.split()))

"""Checking a report of format 1.

Its intervals were too narrow, and its wording was not today's. So its values are recomputed by
its own rules and looked for in its files, and its verdicts are set beside today's.
"""

import html
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from aeroexp.report.expression import Term
from aeroexp.report.report import PAGE, Report
from aeroexp.report.results import Results
from aeroexp.report.view import Run
from aeroexp.tasks.metrics import Weigh, unweighted

_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_ONLY_NUMBERS = re.compile(r"\W*\d[\W\d]*")


class _Run(Run):
    def value(self, name: str, condition: str | None, weigh: Weigh = unweighted) -> np.ndarray:
        """Validation was averaged over the conditions, as the run logged it."""
        if (
            name.startswith("val/")
            and (key := "/".join(filter(None, [name, condition]))) in self.metrics
        ):
            return np.full(1, self.metrics[key])
        return super().value(name, condition, weigh)


class _Results(Results):
    def compared(self, terms: Sequence[Term]) -> dict[Term, list[Run]]:
        """Every seed counted, whether or not the other rows had it."""
        return {term: self.runs[term.method, term.dataset] for term in terms}


def values_by_its_rules(today: Results) -> dict[str, Any]:
    records = {pair: [run.record for run in runs] for pair, runs in today.runs.items()}
    then = _Results(today.experiment, records, trust=today.trust)
    for runs in then.runs.values():
        runs[:] = [_Run(run.record, run.method, run.dataset, run.task) for run in runs]
    return values_in(Report.of(then, with_figures=False).content())


def values_in(content: dict[str, Any]) -> dict[str, Any]:
    """The part of a `results.json` that does not rest on an interval."""

    def values(row: list[dict[str, Any]]) -> list[object]:
        """Cells with words are labels, which have been reworded since."""
        return [
            [cell["mean"], cell["deviation"], cell["run_ids"]]
            if cell["mean"] is not None
            else _NUMBER.findall(cell["text"])
            for cell in row
            if cell["mean"] is not None or _ONLY_NUMBERS.fullmatch(cell["text"])
        ]

    tables = content["tables"].items()
    return {
        "runs": content["runs"],
        "tables": {name: list(map(values, t["rows"])) for name, t in tables},
        "claims": {name: claim["value"] for name, claim in content["claims"].items()},
    }


def misprints(content: dict[str, Any], folder: Path) -> Iterator[str]:
    """The files that do not show the numbers of `results.json`, in their order."""

    def numbers(file: str) -> Iterator[str]:
        return iter(_NUMBER.findall(html.unescape((folder / file).read_text("utf-8"))))

    page = numbers(PAGE)
    for name, table in content["tables"].items():
        cells = [cell for row in table["rows"] for cell in row if cell["mean"] is not None]
        shown = [_NUMBER.findall(cell["text"].partition(" (n=")[0]) for cell in cells]
        for cell, (first, *_) in zip(cells, shown, strict=True):
            precision = 10 ** -len(first.partition(".")[2])
            if "e" not in cell["text"] and not math.isclose(
                float(first), abs(cell["mean"]), abs_tol=precision
            ):
                yield f"numbers: {name} shows {cell['text']} for {cell['mean']}"
        rounded = [number for each in shown for number in each]
        exact = [_NUMBER.findall(repr(cell["mean"]))[0] for cell in cells]
        for kind, wanted in (("md", rounded), ("tex", rounded), ("csv", exact), ("", rounded)):
            file = f"tables/{name}.{kind}" if kind else PAGE
            found = numbers(file) if kind else page
            if not all(number in found for number in wanted):
                yield f"numbers: {file} does not follow from the predictions"


def verdicts_today(content: dict[str, Any], report: Report) -> list[str]:
    lines = ["Its intervals were made by release 0.1, whose method was too narrow."]
    for name, now in report.claims.items():
        if (then := content["claims"][name]["verdict"]) != now.verdict:
            lines.append(f"  {name}: {then} then, {now.verdict} today, at {now.measured}")
    return lines

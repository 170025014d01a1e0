"""The paper's tables that are not plain metrics. They need no images."""

from collections.abc import Sequence

import pandas as pd

from aeroexp.tasks.drawing import NothingToDraw, RunView, first_seeds
from aeroexp.tasks.matching.exhibits import shown

_CASES = {"object": "object on black", "scene": "cut afresh"}
_CHANGES = ("original", "shifted", "turned", "halved")


def descriptors(runs: Sequence[RunView], prefix: str = "Q") -> pd.DataFrame:
    """Three patches' invariants (`prefix` Q) or principal components (y), under each change."""
    for run in runs:
        rows: dict[tuple[str, ...], dict[str, float]] = {}
        for key, value in run.metrics.items():
            *where, name = key.split("/")  # descriptor/patch/case/change/name
            if key.startswith("descriptor/") and name.startswith(prefix):
                rows.setdefault(tuple(where[1:]), {})[name] = value
        if rows:
            order = sorted(rows, key=lambda where: (where[1], where[0], _CHANGES.index(where[2])))
            return pd.DataFrame(
                {"Case": _CASES[case], "Patch": patch, "Change": change}
                | {
                    name: f"{value:.3f}"
                    for name, value in sorted(rows[patch, case, change].items())
                }
                for patch, case, change in order
            )
    raise NothingToDraw("None of these methods reports its descriptors.")


def positions(runs: Sequence[RunView]) -> pd.DataFrame:
    """True and found corners in the first test frames, under the first condition."""
    rows: dict[str, dict[str, str]] = {}
    for run in first_seeds(runs):
        for row in shown(run.predictions).drop_duplicates("item").itertuples():
            cells = rows.setdefault(row.item, {"Patch": row.item, "True": f"{row.x}, {row.y}"})
            cells[run.method] = f"{row.found_x:.0f}, {row.found_y:.0f}"
    return pd.DataFrame(rows.values())


def signed_errors(runs: Sequence[RunView]) -> pd.DataFrame:
    """(dx, dy) in the first test frames under each condition; right and down are positive."""
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for run in first_seeds(runs):
        for row in shown(run.predictions).itertuples():
            cells = rows.setdefault(
                (run.method, row.item), {"Method": run.method, "Patch": row.item}
            )
            cells[row.condition] = f"{round(row.dx):d}, {round(row.dy):d}"
    return pd.DataFrame(rows.values())

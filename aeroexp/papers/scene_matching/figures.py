"""The matching paper's own tables and figures."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from aeroexp.tasks.drawing import NothingToDraw, RunView, contact_sheet, first_seeds, panels
from aeroexp.tasks.matching.exhibits import shown, studied
from aeroexp.tasks.matching.vocabulary import VOCABULARY

_CASES = {"object": "object on black", "scene": "cut afresh"}
_CHANGES = ("original", "shifted", "turned", "halved")
_LINES = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))  # for the seeds, which share a colour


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
            patch = VOCABULARY.item(row.item, row.unit)
            cells = rows.setdefault(patch, {"Patch": patch, "True": f"{row.x}, {row.y}"})
            cells[run.method] = f"{row.found_x:.0f}, {row.found_y:.0f}"
    return pd.DataFrame(rows.values())


def signed_errors(runs: Sequence[RunView]) -> pd.DataFrame:
    """(dx, dy) in the first test frames under each condition; right and down are positive."""
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for run in first_seeds(runs):
        for row in shown(run.predictions).itertuples():
            patch = VOCABULARY.item(row.item, row.unit)
            cells = rows.setdefault((run.method, patch), {"Method": run.method, "Patch": patch})
            cells[VOCABULARY.condition(row.condition, run.config).label] = (
                f"{round(row.dx):d}, {round(row.dy):d}"
            )
    return pd.DataFrame(rows.values())


def studied_patches(runs: Sequence[RunView]) -> Figure:
    """The patches whose descriptors are tabulated."""
    rows = studied(runs[0].predictions).index
    patches = [(f"Patch {n}", runs[0].exhibits[f"patch_{row}"]) for n, row in enumerate(rows, 1)]
    return contact_sheet(patches, size=1.8)


def training_curve(runs: Sequence[RunView]) -> Figure:
    figure, ((axes,),) = panels(1, 1, (4.6, 3.0))
    for run in runs:
        curve = run.curves[run.curves["name"] == "train/loss"]
        if len(curve):
            line = _LINES[len(axes.lines) % len(_LINES)]
            look: Any = {"color": run.style.colour, "linestyle": line}
            axes.plot(curve["step"], curve["value"], label=f"{run.method}, seed {run.seed}", **look)
    if not axes.lines:
        raise NothingToDraw("None of these methods logged a training curve.")
    axes.set(xlabel="Epoch", ylabel="Mean squared error", yscale="log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.legend()
    return figure


def rotated_patches(runs: Sequence[RunView]) -> Figure:
    """A row for each patch, a column for each condition."""
    rows = shown(runs[0].predictions)
    rows = rows[rows["item"].isin(rows["item"].unique()[:4])]
    samples = [
        (f"{row.angle:g}°: off by {row.error_px:.0f} px", runs[0].exhibits[f"patch_{row.Index}"])
        for row in rows.itertuples()
    ]
    return contact_sheet(samples, columns=max(rows["condition"].nunique(), 4))

"""Matching's figures, drawn from the store alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from aeroexp.tasks.drawing import (
    NothingToDraw,
    RunView,
    contact_sheet,
    first_seeds,
    grouped,
    panels,
    show,
)
from aeroexp.tasks.matching.exhibits import misses, shown
from aeroexp.tasks.matching.metrics import TOLERANCE_PX

_TRUE, _FOUND = "#00E676", "#FF3D00"  # bright enough for any photograph
_WORST = 6  # misses shown, unless there are more runs than that


def run_figures(run: RunView) -> dict[str, Figure]:
    figure, axes = panels(1, 1)
    for condition, rows in run.predictions.groupby("condition", sort=False):
        _error_curve(axes[0, 0], rows["error_px"], label=condition)
    axes[0, 0].legend()
    return {"errors": figure}


def error_curves(runs: Sequence[RunView]) -> Figure:
    """The share of patches within each distance, over all conditions and seeds."""
    datasets = grouped(runs, "dataset")
    figure, axes = panels(1, len(datasets), (3.6 + 2.0 / len(datasets), 2.8))
    lines = {}
    for plot, (dataset, group) in zip(axes[0], datasets.items(), strict=True):
        for method, seeds in grouped(group, "method").items():
            errors = pd.concat([run.predictions["error_px"] for run in seeds])
            lines[method] = _error_curve(plot, errors, color=seeds[0].style.colour)
        plot.set_title(dataset)
    figure.legend(lines.values(), lines, loc="outside right center")
    return figure


def pair(runs: Sequence[RunView], scene: int = 1) -> Figure:
    """Scene 1 or 2 in its first test frame and condition, with true and found boxes."""
    run = runs[0]
    scenes = list(shown(run.predictions).drop_duplicates("item").groupby("unit", sort=False))
    if not 1 <= scene <= len(scenes):
        raise NothingToDraw(f"Pictures of {len(scenes)} scene(s) were kept, so none of {scene}.")
    name, rows = scenes[scene - 1]
    width, height = run.exhibits[f"extent_{rows.index[0]}"]
    figure, ((visible, infrared),) = panels(1, 2, (3.6, 0.3 + 3.5 * min(height / width, 1.3)))
    _picture(
        visible, run, "visible", rows.index[0], f"{name}: true (green) and found (red, dashed)"
    )
    _picture(infrared, run, "infrared", rows.index[0], "Infrared, with the patches")
    for number, row in enumerate(rows.itertuples(), 1):
        _boxes(visible, row)
        _box(infrared, row.x, row.y, row.size, row.angle, color=_TRUE)
        infrared.text(row.x + 5, row.y + 5, number, color=_TRUE, va="top")
    return figure


def worst_cases(runs: Sequence[RunView]) -> Figure:
    """Each method's furthest miss on each dataset, or its few furthest if there are few runs."""
    firsts = first_seeds(runs)
    share = max(_WORST // len(firsts), 1)
    cases = [(run, row) for run in firsts for row in misses(run.predictions)[:share].itertuples()]
    if not cases:
        raise NothingToDraw("Every patch was matched.")
    samples = []
    for run, row in cases:
        caption = f"{run.method}\n{row.item}, {row.condition}\noff by {row.error_px:.0f} px"
        samples.append((caption, _beside_patch(run, row.Index)))
    figure = contact_sheet(samples, columns=3, size=3.2)
    for axes, (run, row) in zip(figure.axes, cases, strict=True):
        height = run.exhibits[f"extent_{row.Index}"][1]
        rows, columns = axes.images[0].get_size()
        axes.images[0].set_extent((0, height * columns / rows, height, 0))
        axes.autoscale(False)
        _boxes(axes, row)
    return figure


def _beside_patch(run: RunView, row: int) -> np.ndarray:
    """The visible image, with the patch to its right."""
    visible, patch = run.exhibits[f"visible_{row}"], run.exhibits[f"patch_{row}"]
    step = -(-len(patch) // len(visible))
    patch = patch[::step, ::step]
    strip = np.pad(patch, ((0, len(visible) - len(patch)), (4, 0), (0, 0)), constant_values=255)
    return np.hstack([visible, strip])


def _error_curve(axes: Axes, errors: pd.Series, **style: Any) -> Any:
    limits = np.linspace(0, 4 * TOLERANCE_PX, 101)
    shares = np.searchsorted(np.sort(errors), limits, side="right") / len(errors)
    axes.set(xlabel="Error (px)", ylabel="Share of patches within it", ylim=(-0.02, 1.02))
    axes.set_xticks(limits[::25])
    return axes.plot(limits, shares, **style)[0]


def _picture(axes: Axes, run: RunView, kind: str, row: int, title: str) -> None:
    width, height = run.exhibits[f"extent_{row}"]
    show(axes, run.exhibits[f"{kind}_{row}"], title, extent=(0, width, height, 0))
    axes.autoscale(False)


def _boxes(axes: Axes, row: Any) -> None:
    _box(axes, row.x, row.y, row.size, row.angle, color=_TRUE)
    angle = np.nan_to_num(row.found_angle)
    _box(axes, row.found_x, row.found_y, row.size, angle, color=_FOUND, linestyle="--")


def _box(axes: Axes, x: float, y: float, size: int, angle: float, **style: Any) -> None:
    outline = {"fill": False, "linewidth": 1.4, "rotation_point": "center", **style}
    axes.add_patch(Rectangle((x, y), size, size, angle=-angle, **outline))

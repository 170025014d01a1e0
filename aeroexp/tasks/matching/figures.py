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
    key_below,
    outlined,
    panels,
)
from aeroexp.tasks.matching.exhibits import misses, shown
from aeroexp.tasks.matching.metrics import TOLERANCE_PX
from aeroexp.tasks.matching.vocabulary import VOCABULARY
from aeroexp.tasks.vocabulary import in_a_sentence

_TRUE, _FOUND = outlined("#00E676"), outlined("#FF3D00", "--")
_KEY = {"True place": _TRUE, "Found place": _FOUND}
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
            colour, marker = seeds[0].style
            look = {"color": colour, "marker": marker, "markersize": 4, "markevery": 0.2}
            lines[method] = _error_curve(plot, errors, **look)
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
    titles = {
        "visible": f"{str(name).removesuffix('/')}, visible",
        "infrared": "Infrared, with the patches",
    }
    pictures = [(title, run.exhibits[f"{kind}_{rows.index[0]}"]) for kind, title in titles.items()]
    figure = contact_sheet(pictures, size=3.6)
    visible, infrared = figure.axes
    for axes in figure.axes:
        axes.images[0].set_extent((0, width, height, 0))
        axes.autoscale(False)
    for number, row in enumerate(rows.itertuples(), 1):
        _boxes(visible, row)
        _box(infrared, row.x, row.y, row.size, row.angle, _TRUE)
        _number(infrared, number, row.x, row.y, _TRUE)
        _number(visible, number, row.x, row.y, _TRUE)
        if not row.matched:  # in the opposite corner, which a near miss leaves free
            x, y = np.clip(np.add([row.found_x, row.found_y], row.size), 0, [width, height])
            _number(visible, number, x, y, _FOUND)
    key_below(figure, _KEY)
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
        under = in_a_sentence(VOCABULARY.condition(row.condition, run.config).label)
        where = f"{run.dataset}: {VOCABULARY.item(row.item, row.unit)}"
        caption = f"{run.method}\n{where}\n{under}, off by {row.error_px:.0f} px"
        samples.append((caption, _beside_patch(run, row.Index)))
    figure = contact_sheet(samples, columns=3, size=3.2)
    for axes, (run, row) in zip(figure.axes, cases, strict=True):
        height = run.exhibits[f"extent_{row.Index}"][1]
        rows, columns = axes.images[0].get_size()
        axes.images[0].set_extent((0, height * columns / rows, height, 0))
        axes.autoscale(False)
        _boxes(axes, row)
    key_below(
        figure, _KEY, "Each visible image has the infrared patch that was sought to its right."
    )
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


def _number(axes: Axes, number: int, x: float, y: float, look: dict[str, Any]) -> None:
    tag = {"boxstyle": "square,pad=0.2", "facecolor": look["color"], "linewidth": 0.6}
    axes.text(x, y, str(number), size=8, weight="bold", ha="center", va="center", bbox=tag)


def _boxes(axes: Axes, row: Any) -> None:
    _box(axes, row.x, row.y, row.size, row.angle, _TRUE)
    angle = np.nan_to_num(row.found_angle)
    _box(axes, row.found_x, row.found_y, row.size, angle, _FOUND)


def _box(axes: Axes, x: float, y: float, size: int, angle: float, look: dict[str, Any]) -> None:
    outline: Any = {"fill": False, "rotation_point": "center", **look}
    axes.add_patch(Rectangle((x, y), size, size, angle=-angle, **outline))

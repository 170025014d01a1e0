"""The figures of the aircraft paper. Each takes any classification runs that have what it shows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from aeroexp.tasks.base import CLEAN
from aeroexp.tasks.classification.vocabulary import VOCABULARY
from aeroexp.tasks.drawing import PALETTE, NothingToDraw, RunView, contact_sheet, panels, show
from aeroexp.tasks.vocabulary import in_a_sentence, spelled_out

_HOG_BINS, _LOCAL_FEATURES = 9, 196


def feature_maps(runs: Sequence[RunView]) -> Figure:
    """An image, and the newest feature maps after the stem and after each dense block."""
    exhibits = _showing(runs, "network/maps/0")
    stages = sorted(name for name in exhibits if name.startswith("network/maps/"))
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    names = [["image", stage] for stage in stages]
    axes = figure.subplot_mosaic(names, width_ratios=(1, 2.6))  # type: ignore[arg-type]
    show(axes["image"], exhibits["network/image"], "Input")
    for number, stage in enumerate(stages):
        maps = exhibits[stage] - exhibits[stage].min(axis=(1, 2), keepdims=True)
        maps = maps / (maps.max(axis=(1, 2), keepdims=True) + 1e-12)
        side = maps.shape[1]
        title = f"{f'Dense block {number}' if number else 'Stem'}, {side} × {side}"
        strip = np.hstack(list(maps))
        show(axes[stage], strip, title, cmap="viridis", interpolation="nearest")
        axes[stage].vlines(side * np.arange(1, len(maps)) - 0.5, -0.5, side - 0.5, "white")
    return figure


def hog_picture(runs: Sequence[RunView]) -> Figure:
    """An image beside its HOG, each bin drawn along the edge that it stands for."""
    exhibits = _showing(runs, "network/hog")
    image, blocks = exhibits["network/image"], exhibits["network/hog"].reshape(-1, 2, 2, _HOG_BINS)
    side = round(len(blocks) ** 0.5)
    blocks = blocks.reshape(side, side, 2, 2, _HOG_BINS)
    cells, shares = np.zeros((2, side + 1, side + 1, _HOG_BINS))
    for row, column in np.ndindex(2, 2):
        cells[row : row + side, column : column + side] += blocks[:, :, row, column]
        shares[row : row + side, column : column + side] += 1
    strength = (cells / shares).ravel()
    y, x, bins = np.indices(cells.shape).reshape(3, -1)
    edge = np.pi * (bins / _HOG_BINS + 0.5)
    centres, arms = np.c_[x, y] + 0.5, 0.48 * np.c_[np.cos(edge), np.sin(edge)]
    glyphs = LineCollection(list(np.stack([centres - arms, centres + arms], 1)), colors="white")
    glyphs.set_alpha((strength / (strength.max() or 1)) ** 2)

    figure, axes = panels(1, 2, (3, 3.2))
    show(axes[0, 0], image, "Input")
    extent = (0, side + 1, side + 1, 0)
    show(
        axes[0, 1], np.zeros((1, 1)), f"HOG, {blocks.size:,} values", extent=extent, vmin=0, vmax=1
    )
    axes[0, 1].add_collection(glyphs)
    return figure


def joined_vector(runs: Sequence[RunView]) -> Figure:
    """The two parts of the vector that the feature layer gets, on one scale."""
    joined = _showing(runs, "network/hog")["network/joined"]
    figure = Figure(figsize=(9, 2.6), layout="constrained")
    parts = np.split(np.arange(len(joined)), [_LOCAL_FEATURES])
    all_axes = figure.subplots(1, 2, sharey=True, width_ratios=(1, 2.5))
    for axes, part, name, colour in zip(
        all_axes, parts, ("DenseNet", "HOG"), PALETTE, strict=False
    ):
        axes.fill_between(part, joined[part], step="mid", color=colour, linewidth=0)
        axes.set(title=f"{name}: {len(part):,} values", xlabel="Position in the joined vector")
    all_axes[0].set_ylabel("Value")
    return figure


def feature_scatter(runs: Sequence[RunView]) -> Figure:
    """Test features on their two principal axes, with each class's mean as a white dot."""
    # Of one fold, since each fold's network has axes of its own.
    firsts = [group[0].parts[0] for group in _series(_diagnosed(runs)).values()]
    figure, axes = panels(1, len(firsts), (4, 3.6))
    for panel, run in zip(axes[0], firsts, strict=True):
        conditions = list(run.predictions["condition"].unique())
        condition = CLEAN if CLEAN in conditions else conditions[0]
        rows = run.predictions[run.predictions["condition"] == condition]
        for label, members in rows.groupby("label"):
            points = members[["projection_x", "projection_y"]].to_numpy()
            dots = panel.scatter(*points.T, s=9, alpha=0.7, linewidths=0, label=f" {label}")
            rim = dots.get_facecolor()[0, :3]
            panel.scatter(
                *points.mean(axis=0), s=55, c="white", edgecolors=[rim], linewidths=2, zorder=3
            )
        under = in_a_sentence(_label(condition, run))
        panel.set(title=f"{run.method}\n{run.dataset}, {under}", xlabel="First principal axis")
    axes[0, 0].set_ylabel("Second principal axis")
    if rows["label"].nunique() <= len(PALETTE):
        axes[0, -1].legend(loc="center left", bbox_to_anchor=(1, 0.5), markerscale=2)
    return figure


def corrupted_samples(runs: Sequence[RunView]) -> Figure:
    """One test image under each condition."""
    samples = [
        (_label(name.removeprefix("sample/"), run), stack[0])
        for run in runs[:1]
        for name, stack in run.exhibits.items()
        if name.startswith("sample/")
    ]
    return contact_sheet(samples)


def training_curves(runs: Sequence[RunView], curves: Mapping[str, str], by: str = "") -> Figure:
    """A panel for each logged name in `curves`, with its axis label. Bands span the seeds.

    A line is named after its method, or after the method's setting `by`.
    """
    figure, axes = panels(1, len(curves), (4.2, 3))
    for panel, (name, label) in zip(axes[0], curves.items(), strict=True):
        for method, group in _series(runs).items():
            points = pd.concat([run.curves[run.curves["name"] == name] for run in group])
            if len(points):
                spans = points.groupby("step")["value"].agg(["mean", "min", "max"])
                setting = group[0].config["method"].get(by)
                legend = method if setting is None else f"{spelled_out(by)} {setting}"
                colour, marker = group[0].style
                _band(
                    panel,
                    spans.index + 1,
                    spans,
                    label=legend,
                    color=colour,
                    marker=marker,
                    markersize=3,
                    markevery=0.1,
                )
        panel.set(xlabel="Epoch", ylabel=label)
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    drawn = [panel for panel in axes[0] if panel.lines]
    if not drawn:
        raise NothingToDraw(f"None of these runs logged {' or '.join(curves)}.")
    drawn[0].legend()
    return figure


def feature_variance(runs: Sequence[RunView]) -> Figure:
    """The share of the features' variance that lies within classes, by condition."""
    spreads = pd.DataFrame(
        {
            method: pd.concat([run.predictions[["condition", "spread"]] for run in group])
            .groupby("condition", sort=False)["spread"]
            .mean()
            for method, group in _series(_diagnosed(runs)).items()
        }
    )
    figure, axes = panels(1, 1, (8, 3.4))
    panel, places, width = axes[0, 0], np.arange(len(spreads)), 0.8 / spreads.shape[1]
    for number, method in enumerate(spreads):
        look = {"label": method, "color": _series(runs)[method][0].style.colour}
        panel.bar(places - 0.4 + (number + 0.5) * width, spreads[method], width, **look)
    labels = [_label(condition, runs[0]) for condition in spreads.index]
    panel.set_xticks(places, labels, rotation=35, ha="right", rotation_mode="anchor")
    panel.set_ylabel("Within-class / total variance")
    panel.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return figure


def _label(condition: str, run: RunView) -> str:
    return VOCABULARY.condition(condition, run.config).label


def _band(axes: Any, x: Any, spans: pd.DataFrame, **style: Any) -> None:
    (line,) = axes.plot(x, spans["mean"], **style)
    axes.fill_between(x, spans["min"], spans["max"], color=line.get_color(), alpha=0.15, lw=0)


def _series(runs: Sequence[RunView]) -> dict[str, list[RunView]]:
    """The seeds of each method, kept apart by dataset where there are several."""
    several = len({run.dataset for run in runs}) > 1
    series: dict[str, list[RunView]] = {}
    for run in runs:
        series.setdefault(f"{run.method}, {run.dataset}" if several else run.method, []).append(run)
    return series


def _diagnosed(runs: Sequence[RunView]) -> list[RunView]:
    if found := [run for run in runs if "spread" in run.predictions]:
        return found
    raise NothingToDraw("None of these methods reports its features.")


def _showing(runs: Sequence[RunView], exhibit: str) -> Mapping[str, np.ndarray]:
    for run in runs:
        if exhibit in run.exhibits:
            return run.exhibits
    raise NothingToDraw("None of these methods is a DenseNet with the features that this shows.")

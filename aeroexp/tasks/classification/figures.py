"""Figures of classification runs."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aeroexp.tasks.base import CLEAN
from aeroexp.tasks.classification.metrics import classes_in, truth_in
from aeroexp.tasks.classification.vocabulary import VOCABULARY
from aeroexp.tasks.drawing import (
    NothingToDraw,
    RunView,
    first_seeds,
    grouped,
    key_below,
    panels,
    seeds_of_each,
    wrapped,
)

_BLANK_BELOW = 0.05
_MOST_NAMED = 25  # classes; the cells of more are too small to label
_CAPTION = 20  # characters in a line


def confusion(predictions: pd.DataFrame) -> pd.DataFrame:
    """The share of each true class (row) given each label, over the images with one label."""
    classes, present = classes_in(predictions), truth_in(predictions) == 1
    single = present.sum(axis=1) == 1
    predicted = pd.Index(classes).get_indexer(predictions["predicted"])
    counts = np.zeros((len(classes), len(classes)))
    np.add.at(counts, (present[single].argmax(axis=1), predicted[single]), 1)
    return pd.DataFrame(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1), classes, classes)


def confusion_matrix(runs: Sequence[RunView]) -> Figure:
    """A panel for each dataset and method, over all seeds and conditions."""
    if not (pairs := seeds_of_each(runs)):
        raise NothingToDraw("There are no runs.")
    tables = [confusion(pd.concat([run.predictions for run in seeds])) for seeds in pairs]
    side = 3.2 + 0.2 * min(max(map(len, tables)), _MOST_NAMED)
    figure, axes = panels(1, len(pairs), (side, side))
    for panel, table, (run, *_) in zip(axes[0], tables, pairs, strict=True):
        _draw_matrix(panel, table)
        panel.set_title(wrapped(f"{run.method}\n{run.dataset}, % of each class", int(10 * side)))
    return figure


def _draw_matrix(axes: Axes, table: pd.DataFrame) -> None:
    shares = np.ma.masked_less(table.to_numpy(), _BLANK_BELOW)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
    axes.set(xlabel="Predicted class", ylabel="True class")
    axes.grid(False)
    if len(table) > _MOST_NAMED:
        return
    names = [_short(name) for name in table.index]
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), names)
    for row, column in zip(*shares.nonzero(), strict=True):
        share = shares[row, column]
        style = {"color": "white" if share > 0.55 else "black", "fontsize": 8, "in_layout": False}
        axes.text(column, row, f"{100 * share:.0f}", style, ha="center", va="center")


def _short(name: str) -> str:
    """In two lines, which is all that a row of the matrix has room for."""
    return textwrap.fill(name, _CAPTION + 4, max_lines=2, placeholder="…")


def sample_images(runs: Sequence[RunView]) -> Figure:
    """A row of test images for each dataset, each of another class."""
    return _strips(
        [
            (name, run.exhibits["samples/labels"], run.exhibits["samples/images"])
            for name, (run, *_) in grouped(runs, "dataset").items()
        ]
    )


def worst_cases(runs: Sequence[RunView]) -> Figure:
    """A row for each dataset and method: the first seed's most confident mistakes."""
    figure = _strips(
        [
            (f"{run.method}\non {run.dataset}", _mistakes(run), run.exhibits["worst/images"])
            for run in first_seeds(runs)
        ]
    )
    key_below(
        figure,
        {},
        "The most confident mistakes: each image's true class, and what it was taken as.",
    )
    return figure


def _mistakes(run: RunView) -> list[str]:
    """The stored captions, whose last line may be the name of a condition."""
    conditions, captions = set(run.predictions["condition"]), []
    for caption in run.exhibits["worst/captions"]:
        mistake, _, last = caption.rpartition("\n")
        last = VOCABULARY.condition(last, run.config).label if last in conditions else last
        captions.append(f"{mistake}\n{last}")
    return captions


def _strips(rows: list[tuple[str, Any, np.ndarray]]) -> Figure:
    """Rows of (title, captions, square images), all on one axes, which is quick to draw."""
    rows = [
        (wrapped(title, _CAPTION), [wrapped(caption, _CAPTION) for caption in captions], images)
        for title, captions, images in rows
        if len(images)
    ]
    if not rows:
        raise NothingToDraw("There are no such images.")
    columns = max(len(images) for *_, images in rows)
    lines = 1 + max(caption.count("\n") for _, captions, _ in rows for caption in captions)
    pitch, margin = 1.1 + 0.125 * lines, 1.4  # in image widths
    figure = Figure(figsize=(1.15 * (margin + columns), 1.15 * pitch * len(rows)))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    for row, (title, captions, images) in enumerate(rows):
        top = row * pitch + 0.03
        axes.text(-0.1, top + 0.5, title, fontsize=8, ha="right", va="center")
        gap = images.shape[1] // 24
        strip = np.hstack(
            [np.pad(i, ((0, 0), (0, gap), (0, 0)), constant_values=255) for i in images]
        )
        axes.imshow(strip, extent=(0, len(images), top + 0.96, top), interpolation="none")
        for column, caption in enumerate(captions):
            axes.text(column + 0.48, top + 1, caption, fontsize=7, ha="center", va="top")
    axes.set(xlim=(-margin, columns), ylim=(pitch * len(rows), 0))
    return figure


def run_figures(run: RunView) -> dict[str, Figure]:
    predictions = run.predictions
    clean = predictions[predictions["condition"] == CLEAN]
    # Laid out by hand: this is drawn for every job of a sweep.
    figure = Figure(figsize=(6, 6))
    table = confusion(clean if len(clean) else predictions)
    _draw_matrix(figure.add_axes((0.27, 0.22, 0.68, 0.68)), table)
    names = [CLEAN] if len(clean) else list(predictions["condition"].unique())
    under = VOCABULARY.condition(names[0], run.config).label
    under = under if len(names) == 1 else f"All {len(names)} conditions"
    shown = "Cells are %" if len(table) <= _MOST_NAMED else "Colour is 0 to 100%"
    title = f"Confusion matrix of {run.method} on {run.dataset}"
    figure.text(0.5, 0.965, title, fontsize=10, ha="center")
    figure.text(0.5, 0.93, f"{under}. {shown} of a true class's test images.", ha="center")
    return {"confusion_matrix": figure}

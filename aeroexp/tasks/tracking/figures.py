"""OTB's plots, frames with every tracker's box, and where targets were lost."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from aeroexp.errors import UserError, suggest
from aeroexp.tasks.base import CLEAN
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
from aeroexp.tasks.scoring import ATTRIBUTES, attributes_in, having
from aeroexp.tasks.tracking.exhibits import Place, decode, fetch, find
from aeroexp.tasks.tracking.metrics import (
    BOX,
    MEASURES,
    PROTOCOL_NAMES,
    TRUE_BOX,
    precision_curve,
    success_curve,
)
from aeroexp.tasks.tracking.otb_scores import DISTANCES, OVERLAPS, precision, success
from aeroexp.tasks.tracking.sequences import SCALE_GROUPS
from aeroexp.tasks.tracking.vocabulary import VOCABULARY

# kind -> the curve, its thresholds, their name, and the figure that trackers are ranked by.
_PLOTS: dict[str, tuple[Callable, np.ndarray, str, Callable]] = {
    "precision": (precision_curve, DISTANCES, "Location error threshold (px)", lambda y: y[20]),
    "success": (success_curve, OVERLAPS, "Overlap threshold", np.mean),
}
_BOTH = ("precision", "success")
_RANKED_BY = {"precision": "precision_at_20", "success": "success_auc"}
_MOST_LOSSES = 16
_MOST_INSIDE = 5  # trackers in a legend that would else hide their curves
_MOST_ZOOM = 3  # the stored pictures are small
_TRUTH = outlined("white", "--", width=0.9)


def run_figures(run: RunView) -> dict[str, Figure]:
    return {"ope": plots([run])}


def plots(runs: Sequence[RunView], protocol: str = "ope", kinds: Sequence[str] = _BOTH) -> Figure:
    """Precision and success plots, a row for each dataset."""
    chosen = {name: _by_method(own, protocol) for name, own in grouped(runs, "dataset").items()}
    if not (chosen := {name: rows for name, rows in chosen.items() if rows}):
        raise NothingToDraw(f"No run has {protocol} in dataset.protocols.")
    figure, axes = _panels(runs, len(chosen), len(kinds), (4.0, 3.3))
    for row, (dataset, by_method) in zip(axes, chosen.items(), strict=True):
        for panel, kind in zip(row, kinds, strict=True):
            _plot(panel, kind, by_method, runs, f"{dataset},\n{PROTOCOL_NAMES[protocol]}")
    return figure


def plots_by_scale(runs: Sequence[RunView]) -> Figure:
    """Both plots for each scale group, over the targets of all the datasets."""
    everything = _by_method(runs, "ope")
    figure, axes = _panels(runs, 2, len(SCALE_GROUPS), (3.7, 3.1))
    for column, (group, words) in zip(axes.T, SCALE_GROUPS.items(), strict=True):
        by_method = {name: rows[rows["scale_group"] == group] for name, rows in everything.items()}
        for panel, kind in zip(column, _BOTH, strict=True):
            _plot_group(panel, kind, by_method, runs, words.capitalize(), words)
    return figure


def plots_by_attribute(
    runs: Sequence[RunView], attributes: Sequence[str] = (), kind: str = "success"
) -> Figure:
    """A success or precision plot for each attribute, over the targets of all the datasets."""
    if kind not in _PLOTS:
        raise UserError(f"There is no plot of the kind '{kind}'. {suggest(kind, _PLOTS)}")
    everything = _by_method(runs, "ope")
    known = sorted({name for rows in everything.values() for name in attributes_in(rows)})
    if not known:
        raise NothingToDraw("No target has an attribute. Set dataset.attributes.")
    names = attributes or known
    columns = min(len(names), 3 if len(names) in (5, 6, 9) else 4)
    figure, axes = _panels(runs, -(-len(names) // columns), columns, (3.3, 2.9))
    for panel, name in zip(axes.flat, names, strict=False):
        chosen = {method: having(name, rows) for method, rows in everything.items()}
        title = VOCABULARY.condition(name, runs[0].config).label
        _plot_group(panel, kind, chosen, runs, title, f"the attribute {name}")
    for panel in axes.flat[len(names) :]:
        panel.set_axis_off()
    return figure


def per_target(runs: Sequence[RunView]) -> pd.DataFrame:
    """A table of each target's OPE precision and AUC."""
    tables = []
    for dataset, own in grouped(runs, "dataset").items():
        columns = {}
        for method, rows in _by_method(own, "ope").items():
            scores = rows[["target", "scale_group"]].assign(
                precision=precision(rows["centre_error"].to_numpy()),
                auc=success(rows["overlap"].to_numpy()),
            )
            means = scores.groupby(["target", "scale_group"], sort=False).mean()
            columns[method] = means.apply(lambda row: "{:.2f} / {:.2f}".format(*row), axis=1)
        table = pd.DataFrame(columns).rename_axis(["Target", "Scale"]).reset_index()
        table["Scale"] = table["Scale"].replace(SCALE_GROUPS)
        if len(grouped(runs, "dataset")) > 1:
            table.insert(0, "Data", dataset)
        tables.append(table)
    return pd.concat(tables, ignore_index=True).fillna("–")


def frames(runs: Sequence[RunView], by_scale: bool = False, targets: int = 3) -> Figure:
    """Every tracker's box at four moments, for a few targets, or one of each scale group."""
    runs = [
        own[0] for own in grouped(next(iter(grouped(runs, "dataset").values())), "method").values()
    ]
    source = next((run for run in runs if find(run.exhibits, "moment")), None)
    if source is None:
        raise NothingToDraw("These runs kept no frames.")
    places = find(source.exhibits, "moment")
    places = [place for place in places if place.condition == places[-1].condition]
    rows = source.predictions.drop_duplicates("item")
    rows = rows[rows["item"].isin([place.target for place in places])]
    varied = rows.drop_duplicates("scale_group" if by_scale else "unit")["item"]
    names = list(dict.fromkeys([*varied, *rows["item"]]))[:targets]
    by_target = [[place for place in places if place.target == name] for name in names]
    shown = [place for own in by_target for place in own]

    samples = [(f"{p.target}, frame {p.frame + 1}", _picture(source, "moment", p)) for p in shown]
    figure = contact_sheet(samples, columns=len(by_target[0]), size=2.4)
    boxes = {run.method: _boxes_at(run, shown) for run in runs}
    for axes, place in zip(figure.axes, shown, strict=True):
        coloured = [
            (rows.loc[place, BOX], _colour(name, runs))
            for name, rows in boxes.items()
            if place in rows.index
        ]
        _draw_boxes(
            axes, source, "moment", place, boxes[source.method].loc[place, TRUE_BOX], coloured
        )
    _key(figure, runs)
    return figure


def worst_cases(runs: Sequence[RunView]) -> Figure:
    """The frame in which each tracker lost a target; the earliest losses of each come first."""
    losses = [
        (rank, run, place)
        for run in first_seeds(runs)
        for rank, place in enumerate(sorted(find(run.exhibits, "lost"), key=lambda p: p.frame))
    ]
    if not losses:
        raise NothingToDraw("No tracker lost a target.")
    losses = sorted(losses, key=lambda loss: loss[0])[:_MOST_LOSSES]
    samples = [
        (f"{run.method}, {run.dataset}\n{p.target}, frame {p.frame + 1}", _picture(run, "lost", p))
        for _, run, p in losses
    ]
    figure = contact_sheet(samples, columns=4, size=2.4)
    for axes, (_, run, place) in zip(figure.axes, losses, strict=True):
        row = _boxes_at(run, [place]).iloc[0]
        _draw_boxes(axes, run, "lost", place, row[TRUE_BOX], [(row[BOX], run.style.colour)])
    _key(figure, [run for _, run, _ in losses])
    return figure


def _by_method(runs: Sequence[RunView], protocol: str) -> dict[str, pd.DataFrame]:
    """The rows that the bare metrics are means of. `item` tells runs and conditions apart."""
    found = {}
    for method, own in grouped(runs, "method").items():
        tables = []
        for number, run in enumerate(own):
            columns = ["item", "condition", "scale_group", "overlap", "centre_error"]
            columns += [ATTRIBUTES] * (ATTRIBUTES in run.predictions)
            rows = run.predictions.loc[run.predictions["protocol"] == protocol, columns]
            rows = altered if len(altered := rows[rows["condition"] != CLEAN]) else rows
            codes = rows.groupby(["condition", "item"]).ngroup()
            tables.append(rows.assign(target=rows["item"], item=codes * len(own) + number))
        if len(rows := pd.concat(tables, ignore_index=True)):
            found[method] = rows
    return found


def _key(figure: Figure, runs: Sequence[RunView]) -> None:
    looks = {run.method: {"color": run.style.colour, "linewidth": 2} for run in runs}
    key_below(figure, looks | {"Truth": _TRUTH})


def _panels(
    runs: Sequence[RunView], rows: int, columns: int, size: tuple[float, float]
) -> tuple[Figure, np.ndarray]:
    """With room beside each for its legend, if that is too long to go inside."""
    methods = grouped(runs, "method")
    beside = (0.9 + 0.055 * max(map(len, methods))) * (len(methods) > _MOST_INSIDE)
    return panels(rows, columns, (size[0] + beside - 0.6 * bool(beside), size[1]))


def _colour(method: str, runs: Sequence[RunView]) -> str:
    return grouped(runs, "method")[method][0].style.colour


def _plot_group(
    axes: Axes,
    kind: str,
    by_method: dict[str, pd.DataFrame],
    runs: Sequence[RunView],
    title: str,
    words: str,
) -> None:
    """The plot of some of the targets, which may be none."""
    if by_method := {name: rows for name, rows in by_method.items() if len(rows)}:
        targets = max(rows["target"].nunique() for rows in by_method.values())
        _plot(axes, kind, by_method, runs, f"{title}, {targets} target{'s' * (targets > 1)}")
    else:
        axes.text(0.5, 0.5, f"No target with {words}", ha="center")
        axes.set_axis_off()


def _plot(
    axes: Axes, kind: str, by_method: dict[str, pd.DataFrame], runs: Sequence[RunView], title: str
) -> None:
    curve, thresholds, label, rank = _PLOTS[kind]
    curves = {method: curve(rows) for method, rows in by_method.items()}
    lines, labels = [], []
    for method, y in sorted(curves.items(), key=lambda each: -rank(each[1])):
        colour, marker = grouped(runs, "method")[method][0].style
        lines += axes.plot(thresholds, y, color=colour, marker=marker, markersize=4, markevery=0.15)
        labels.append(f"{rank(y):.3f}  {method}")
    axes.set(
        xlabel=label,
        ylabel=f"{kind.capitalize()} (share of frames)",
        xlim=thresholds[[0, -1]],
        ylim=(0, 1.02),
        title=title,
    )
    place: Any = {"loc": "best", "frameon": True}
    if len(grouped(runs, "method")) > _MOST_INSIDE:
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    heading: Any = {
        "title": MEASURES[_RANKED_BY[kind]][0],
        "title_fontsize": 7.5,
        "alignment": "left",
    }
    axes.legend(lines, labels, fontsize=7.5, **heading, **place)


def _picture(run: RunView, kind: str, place: Place) -> np.ndarray:
    return decode(fetch(run.exhibits, kind, place))


def _boxes_at(run: RunView, places: Sequence[Place]) -> pd.DataFrame:
    rows = run.predictions
    rows = rows[rows["frame"].isin([place.frame for place in places]) & (rows["protocol"] == "ope")]
    rows = rows.set_index(["condition", "frame", "item"])[[*BOX, *TRUE_BOX]]
    return rows[rows.index.isin(places)]


def _draw_boxes(
    axes: Axes,
    run: RunView,
    kind: str,
    place: Place,
    truth: pd.Series,
    coloured: Sequence[tuple[pd.Series, str]],
) -> None:
    left, top, width, height = fetch(run.exhibits, f"{kind}_region", place)
    axes.images[0].set_extent((left, left + width, top + height, top))
    # Every edge lies under every line, so that boxes that nearly agree keep their colours.
    looks = [(box, {"color": "white", "linewidth": 3}) for box, _ in coloured]
    looks += [(box, {"color": colour, "linewidth": 1.7}) for box, colour in coloured]
    for (x, y, w, h), look in [*looks, (truth, _TRUTH)]:
        axes.add_artist(Rectangle((x, y), w, h, fill=False, **look))
    boxes = np.array([truth, *(box for box, _ in coloured)], float)
    _zoom_to(axes, boxes, np.array([left, top]), np.array([width, height]))


def _zoom_to(axes: Axes, boxes: np.ndarray, corner: np.ndarray, size: np.ndarray) -> None:
    """Show only as much of the picture as the boxes need, in the picture's own shape."""
    low, high = np.nanmin(boxes[:, :2], axis=0), np.nanmax(boxes[:, :2] + boxes[:, 2:], axis=0)
    if (low < corner).any() or (high > corner + size).any():
        return
    shown = size * np.clip(1.5 * ((high - low) / size).max(), 1 / _MOST_ZOOM, 1)
    x, y = np.clip((low + high - shown) / 2, corner, corner + size - shown)
    axes.set(xlim=(x, x + shown[0]), ylim=(y + shown[1], y))

"""Drawing a plot's numbers as lines, points or bars."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from aeroexp.report.expression import value_text
from aeroexp.report.outputs import Output
from aeroexp.report.plots import Mark, Panel, Plot
from aeroexp.tasks.drawing import NothingToDraw, Style

_PANEL_INCHES, _NARROWEST = 3.6, 2.1
_MOST_TICKS = 8  # up to this many settings are each marked on the axis


def figure_of(plot: Plot, output: Output, styles: Mapping[str, Style]) -> Figure:
    if not plot.panels:
        raise NothingToDraw("None of its runs has these values.")
    count = len(plot.panels)
    most = max(int(output.inches // _NARROWEST), 1) if output.inches else 3
    in_a_row = count // len({panel.y_label for panel in plot.panels})
    rows = -(-count // min(in_a_row if in_a_row > 1 else count, most))
    columns = -(-count // rows)
    width = output.inches or max(_PANEL_INCHES * columns, 4.8)
    figure = Figure(layout="constrained")
    handles: dict[str, Any] = {}
    first_of: dict[str, Axes] = {}
    for number, panel in enumerate(plot.panels, 1):
        axes = figure.add_subplot(rows, columns, number, sharey=first_of.get(panel.y_label))
        first_of.setdefault(panel.y_label, axes)
        handles |= _draw(axes, panel, output, styles)
    lines = 0
    if output.xs != ["method"]:
        per_line = max(int(width / (0.55 + 0.062 * max(map(len, handles)))), 1)
        lines = -(-len(handles) // per_line)
        figure.legend(
            handles.values(),
            handles,
            loc="outside upper center",
            ncols=-(-len(handles) // lines),
            columnspacing=1.2,
        )
    figure.set_size_inches(width, rows * np.clip(0.7 * width / columns, 2, 3) + 0.18 * lines)
    return figure


def _draw(axes: Axes, panel: Panel, output: Output, styles: Mapping[str, Style]) -> dict[str, Any]:
    """The legend's entries are returned."""
    xs = list(dict.fromkeys(mark.x for mark in panel.marks if mark.x is not None))
    numbers = sorted(x for x in xs if not isinstance(x, str))
    if len(numbers) == len(xs):
        xs = [*numbers]
    evenly = output.plot == "bars" or len(numbers) < len(xs)
    places: dict[Any, Any] = {x: number if evenly else x for number, x in enumerate(xs)}
    by_series: dict[str, list[Mark]] = {}
    for mark in panel.marks:
        by_series.setdefault(mark.series, []).append(mark)

    handles = {}
    for series, marks in by_series.items():
        style, label = styles[series], series + "†" * any(mark.developed for mark in marks)
        for level in (mark for mark in marks if mark.x is None):
            handles[label] = axes.axhline(level.y, color=style.colour, linestyle="--", linewidth=1)
            if level.y_interval:
                axes.axhspan(*level.y_interval, color=style.colour, alpha=0.08, linewidth=0)
        if marks := sorted((m for m in marks if m.x is not None), key=lambda m: places[m.x]):
            x = np.array([places[mark.x] for mark in marks], float)
            if output.plot == "bars":
                handles[label] = _bars(axes, x, marks, panel.marks, style)
            else:
                handles[label] = _points(axes, x, marks, style, joined=output.plot == "line")

    axes.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label)
    axes.grid(axis="y", linewidth=0.4, alpha=0.5)
    axes.set_axisbelow(True)
    if output.log_y:
        _logarithmic(axes, "y", [mark.y for mark in panel.marks])
    if panel.log_x and not evenly:
        _logarithmic(axes, "x", numbers)
    names = [value_text(x) for x in xs]
    if evenly:
        slanted: Any = {"rotation": 30, "ha": "right"} if len("".join(names)) > 30 else {}
        axes.set_xticks(range(len(xs)), names, rotation_mode="anchor", **slanted)
    elif _have_room(axes, numbers) and all(len(name) <= 6 for name in names):
        axes.set_xticks(numbers, names)
        axes.set_xticks([], minor=True)
    return handles


def _points(axes: Axes, x: np.ndarray, marks: list[Mark], style: Style, *, joined: bool) -> Any:
    y = np.array([mark.y for mark in marks])
    ends = _ends(y, [mark.y_interval for mark in marks])
    look: Any = {"color": style.colour, "marker": style.marker, "markersize": 4 if joined else 6}
    (line,) = axes.plot(x, y, linestyle="-" if joined else "", linewidth=1.3, zorder=3, **look)
    if joined and len(marks) > 1:
        axes.fill_between(x, *ends, color=style.colour, alpha=0.13, linewidth=0)
    else:
        across = _ends(x, [mark.x_interval for mark in marks])
        spans = np.abs(ends - y), np.abs(across - x)
        axes.errorbar(x, y, *spans, fmt="none", color=style.colour, linewidth=0.8, alpha=0.6)
    for place, mark in zip(x, marks, strict=True):
        axes.annotate(mark.setting, (place, mark.y), (4, 4), textcoords="offset points", size=7)
    return line


def _bars(axes: Axes, x: np.ndarray, marks: list[Mark], everyone: list[Mark], style: Style) -> Any:
    neighbours = [[other for other in everyone if other.x == mark.x] for mark in marks]
    width = 0.8 / max(sum(other.x == mark.x for other in everyone) for mark in everyone)
    slots = [
        each.index(mark) - (len(each) - 1) / 2 for each, mark in zip(neighbours, marks, strict=True)
    ]
    y = np.array([mark.y for mark in marks])
    spans = np.abs(_ends(y, [mark.y_interval for mark in marks]) - y)
    errors = {"yerr": spans, "error_kw": {"linewidth": 0.8, "ecolor": "#444444"}}
    return axes.bar(x + width * np.array(slots), y, width, color=style.colour, **errors)


def _ends(values: np.ndarray, intervals: Sequence[list[float] | None]) -> np.ndarray:
    return np.array([ends or [v, v] for v, ends in zip(values, intervals, strict=True)]).T


def _logarithmic(axes: Axes, which: str, values: Sequence[float]) -> None:
    """Zero, which a logarithm would drop, gets a linear stretch below the smallest value."""
    set_scale, axis = getattr(axes, f"set_{which}scale"), getattr(axes, f"{which}axis")
    sizes = [abs(value) for value in values if value] or [1]
    if min(values, default=1) > 0:
        set_scale("log")
        axis.set_major_locator(
            LogLocator(subs=(1, 2, 5) if max(sizes) < 200 * min(sizes) else (1,))
        )
    else:
        set_scale("symlog", linthresh=min(sizes), linscale=0.7)
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def _have_room(axes: Axes, values: Sequence[float]) -> bool:
    if not 2 <= len(values) <= _MOST_TICKS:
        return False
    gaps = np.diff(axes.xaxis.get_transform().transform(np.array(values, float)))
    return bool(gaps.min() >= 0.08 * gaps.sum())

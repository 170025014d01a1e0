"""What a figure or a custom table is given, and the drawing that all tasks share."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple, Protocol, Self

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import Normal, Stroke
from matplotlib.rcsetup import cycler

# Okabe and Ito's colours, which colour-blind readers can tell apart, and eight more.
PALETTE = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"),
    *("#7F3C8D", "#8C564B", "#999933", "#808080", "#E6002E", "#1B3A6B", "#7BC043", "#B39DFF"),
)
_MARKERS = "os^DvPX<>*h"  # 11 against 15 colours, so that no pair comes twice soon
_PER_INCH = 15  # characters of a caption


class Style(NamedTuple):
    """How a method looks in every figure of a report."""

    colour: str
    marker: str

    @classmethod
    def numbered(cls, number: int) -> Self:
        return cls(PALETTE[number % len(PALETTE)], _MARKERS[number % len(_MARKERS)])


class NothingToDraw(Exception):
    """The runs lack what a figure needs. The report shows the reason in its place."""


class RunView(Protocol):
    """One stored run, under the labels that the experiment gives it."""

    @property
    def method(self) -> str: ...
    @property
    def dataset(self) -> str: ...
    @property
    def style(self) -> Style: ...
    @property
    def seed(self) -> int: ...
    @property
    def config(self) -> Mapping[str, Any]: ...
    @property
    def metrics(self) -> Mapping[str, float]: ...
    @property
    def predictions(self) -> pd.DataFrame: ...
    @property
    def parts(self) -> Sequence["RunView"]:
        """Each fold of a cross-validation; else only itself."""

    @property
    def curves(self) -> pd.DataFrame:
        """What training logged: `name`, `step`, `value`."""

    @property
    def exhibits(self) -> Mapping[str, np.ndarray]:
        """Raises `NothingToDraw` in a bundle that was packed without images."""


def grouped(runs: Sequence[RunView], by: str) -> dict[str, list[RunView]]:
    """The runs by `method` or `dataset`, in the experiment's order, first seed first."""
    groups: dict[str, list[RunView]] = {}
    for run in runs:
        groups.setdefault(getattr(run, by), []).append(run)
    return groups


def seeds_of_each(runs: Sequence[RunView]) -> list[list[RunView]]:
    """The runs of each dataset and method."""
    by_dataset = grouped(runs, "dataset").values()
    return [seeds for found in by_dataset for seeds in grouped(found, "method").values()]


def first_seeds(runs: Sequence[RunView]) -> list[RunView]:
    return [seeds[0] for seeds in seeds_of_each(runs)]


def panels(
    rows: int, columns: int, size: tuple[float, float] = (3.6, 2.8)
) -> tuple[Figure, np.ndarray]:
    """A figure and its (rows, columns) axes, each `size` inches, without pyplot's global state."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def show(axes: Axes, image: np.ndarray, title: str = "", **options: Any) -> None:
    axes.imshow(image, **{"cmap": "gray", **options})
    axes.set_axis_off()
    axes.set_title(title, fontsize=8, pad=3)


def wrapped(text: str, width: int) -> str:
    """Each line broken to fit, since a name that is cut short may be any of several."""
    return "\n".join(textwrap.fill(line, width) for line in text.split("\n"))


def outlined(colour: str, linestyle: str = "-", width: float = 1.6) -> dict[str, Any]:
    """The look of a line over a photograph: a contrasting edge shows it on any background."""
    edge = "white" if np.dot(to_rgb(colour), (0.3, 0.6, 0.1)) < 0.45 else "black"
    effects = [Stroke(linewidth=width + 1.1, foreground=edge), Normal()]
    return {"color": colour, "linestyle": linestyle, "linewidth": width, "path_effects": effects}


def key_below(figure: Figure, looks: Mapping[str, Mapping[str, Any]], title: str = "") -> None:
    """Lengthen a figure whose axes were placed by hand, for a key to its lines."""
    width, height = figure.get_size_inches()
    columns = max(int(width / (0.6 + max(map(len, looks), default=0) / _PER_INCH)), 1)
    title = wrapped(title, int(width * _PER_INCH))
    lines = -(-len(looks) // columns) + len(title.splitlines())
    share = height / (height + 0.12 + 0.18 * lines)
    figure.set_size_inches(width, height / share)
    for axes in figure.axes:
        left, bottom, across, up = axes.get_position(original=True).bounds
        axes.set_position((left, 1 - share + bottom * share, across, up * share))
    if title:
        figure.text(0.5, 1 - share - 0.05 / height, title, size=8, ha="center", va="top")
    if looks:
        handles = [Line2D([], [], **look) for look in looks.values()]
        figure.legend(handles, looks, loc="lower center", ncols=columns, borderaxespad=0)


def contact_sheet(
    samples: Sequence[tuple[str, np.ndarray]], columns: int = 6, size: float = 1.5
) -> Figure:
    """Captioned images in a grid. It is laid out by hand, which is many times faster."""
    if not samples:
        raise NothingToDraw("There is nothing to show.")
    samples = [(wrapped(caption, int(size * _PER_INCH)), image) for caption, image in samples]
    columns = min(columns, len(samples))
    rows = [samples[start : start + columns] for start in range(0, len(samples), columns)]
    pictures = [size * min(max(i.shape[0] / i.shape[1] for _, i in row), 1.0) for row in rows]
    captions = [0.12 + 0.14 * max(text.count("\n") + 1 for text, _ in row) for row in rows]
    ends = np.cumsum(np.add(pictures, captions))  # in inches from the top
    figure = Figure(figsize=(size * columns, ends[-1]))
    for row, picture, end in zip(rows, pictures, ends, strict=True):
        for column, (caption, image) in enumerate(row):
            left, bottom = (column + 0.03) / columns, 1 - (end - 0.03) / ends[-1]
            axes = figure.add_axes((left, bottom, 0.94 / columns, picture / ends[-1]), anchor="N")
            show(axes, image, caption)
    return figure


@contextmanager
def house_style() -> Iterator[None]:
    """Figures are made and saved inside this."""
    style: Any = {
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlesize": 10,
        "font.size": 9,
        "legend.fontsize": 8,
        "legend.frameon": False,
        "pdf.fonttype": 42,  # journals refuse the default, Type 3
        "text.parse_math": False,  # a $ in a class name is a dollar sign
    }
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def rendered(figure: Figure, kind: Literal["png", "pdf"], dpi: int = 130) -> bytes:
    """The figure's file, the same bytes every time."""
    buffer = io.BytesIO()
    metadata = {"CreationDate": None} if kind == "pdf" else None
    figure.savefig(buffer, format=kind, dpi=dpi, metadata=metadata)
    figure.set_layout_engine("none")  # laid out once is enough
    return buffer.getvalue()

"""A table's column while it is being filled, and the marks for its best values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aeroexp.report.cells import Cell, Numbers


@dataclass
class Column:
    heading: Sequence[str]  # from the outermost group inwards
    cells: list[Cell]
    numbers: Numbers | None = None  # set where a quoted row has a value
    bounds: tuple[float, float] = (-np.inf, np.inf)


def places(values: Sequence[float], higher_is_better: bool, numbers: Numbers) -> list[int]:
    """How many are better than each. Values that print the same share a place."""
    printed = [float(numbers(value)) * (1 if higher_is_better else -1) for value in values]
    return [sum(other > value for other in printed) for value in printed]


def mark(
    cells: list[Cell], alike: list[Cell], which: str, higher_is_better: bool, numbers: Numbers
) -> None:
    """A cell has a place if it has it both as shown and on the shared splits."""
    ranked = [
        (cell, cell.mean, shared.mean)
        for cell, shared in zip(cells, alike, strict=True)
        if cell.mean is not None and shared.mean is not None
    ]
    if which == "none" or len(ranked) < 2:
        return
    marked, *means = zip(*ranked, strict=True)
    for cell, *own in zip(
        marked, *(places(each, higher_is_better, numbers) for each in means), strict=True
    ):
        cell.best, cell.second = set(own) == {0}, which == "top_two" and set(own) == {1}

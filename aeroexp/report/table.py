"""A finished table, and its arrangement on a page."""

import itertools
from dataclasses import dataclass, field

import pandas as pd

from aeroexp.report.cells import Cell
from aeroexp.report.labels import joined
from aeroexp.report.templates import macro


@dataclass
class Grid:
    """A table as it is shown."""

    headings: list[list[str]]  # for each column, from the outermost group inwards
    rows: list[list[Cell]]
    rules: list[int]  # the rows that have a rule above them
    stub: int = 1  # how many columns name the row

    @property
    def header(self) -> list[str]:
        return [joined(*heading, by=": ") for heading in self.headings]

    @property
    def head(self) -> list[list[tuple[str, int]]]:
        """The lines of the header: each heading, with the number of columns that it spans."""
        padded = _padded(self.headings)
        lines = [
            [(key[-1], len(list(run))) for key, run in itertools.groupby(h[:n] for h in padded)]
            for n in range(1, len(padded[0]))
        ]
        return [*lines, [(heading[-1], 1) for heading in padded]]


@dataclass(frozen=True)
class Definition:
    """What a heading's metric measures."""

    label: str
    meaning: str
    higher_is_better: bool

    def __str__(self) -> str:
        direction = f"{'higher' if self.higher_is_better else 'lower'} is better"
        return f"{self.label}: {'; '.join(filter(None, [self.meaning, direction]))}."


@dataclass
class Table:
    title: str
    datasets: list[str]  # their short names
    data: list[str]  # a sentence on each dataset
    notes: list[str]
    run_ids: list[str]
    transposed: bool = False  # only as it is shown: here and in the CSV, a method is a row
    headings: list[list[str]] = field(default_factory=list)
    rows: list[list[Cell]] = field(default_factory=list)
    rules: list[int] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)

    @property
    def header(self) -> list[str]:
        return Grid(self.headings, self.rows, self.rules).header

    @property
    def grid(self) -> Grid:
        if not self.transposed or not self.rows:
            return Grid(self.headings, self.rows, self.rules)
        names, *columns = zip(*self.rows, strict=True)
        stubs = _padded(self.headings[1:])
        rows, rules, depth = [], [], len(stubs[0])
        for number, (above, stub) in enumerate(itertools.pairwise([[], *stubs])):
            fresh = ["" if stub[: n + 1] == above[: n + 1] else stub[n] for n in range(depth)]
            rules += [number] if number and depth > 1 and stub[0] != above[0] else []
            rows.append([*map(Cell, fresh), *columns[number]])
        return Grid([*[[""]] * depth, *([name.text] for name in names)], rows, rules, depth)

    def to_frame(self) -> pd.DataFrame:
        """The numbers at full precision, with the first column as the index."""
        if not self.rows:
            return pd.DataFrame()
        names, *columns = zip(*self.rows, strict=True)
        numeric = [any(cell.mean is not None for cell in cells) for cells in columns]
        frame = pd.DataFrame(
            {
                number: pd.Series([c.mean for c in cells], dtype=float)
                if numeric[number]
                else [str(cell.text) for cell in cells]
                for number, cells in enumerate(columns)
            }
        )
        levels = pd.MultiIndex.from_tuples([tuple(map(str, h)) for h in _padded(self.headings[1:])])
        frame.columns = levels if levels.nlevels > 1 else levels.get_level_values(0)
        frame.index = pd.Index([str(name.text) for name in names], name=str(self.header[0]))
        return frame

    def _repr_html_(self) -> str:
        return macro("in_notebook")(self)


def _padded(headings: list[list[str]]) -> list[list[str]]:
    depth = max(map(len, headings))
    return [[""] * (depth - len(heading)) + heading for heading in headings]

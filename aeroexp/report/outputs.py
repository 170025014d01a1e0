"""What an experiment file may say about a table or a figure."""

from collections.abc import Collection, Iterator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from aeroexp.errors import suggest
from aeroexp.report.labels import Label

STRICT = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
Decimals = Annotated[int, Field(ge=0, le=12)]
Names = Annotated[list[str], Field(min_length=1)]
WIDTHS = {"column": 3.3, "page": 6.9}  # inches, in a journal of two columns

OVER_CONDITIONS = ("strength", "condition", "attribute")  # values of a plot's `x`

_ALL = {"title", "note", "methods", "datasets"}
_TABLE = {"names", "percent", "decimals", "transpose", "group_headers", "rules_after", "mark"}
_AXES = {"x", "y", "x_label", "y_label", "log_x", "log_y", "interval"}
_READ_BY = {
    "a table of metrics": {*_TABLE, "quoted", "metrics", "conditions", "relative_to", "std", "n"},
    "a table of differences": {*_TABLE - {"mark"}, "metrics", "conditions", "relative_to"},
    "a table with `draw`": {*_TABLE, "quoted", "draw", "options", "lower_is_better"},
    "a figure with `draw`": {"draw", "options", "width"},
    "a figure with `plot`": {*_AXES, "plot", "conditions", "names", "percent", "width"},
}


class Quoted(BaseModel):
    """A row of figures from another paper."""

    model_config = STRICT
    label: Label
    source: Label
    values: list[FiniteFloat | None]


class Output(BaseModel):
    """A table or a figure."""

    model_config = STRICT
    title: Label = ""
    note: Label | None = None
    methods: list[str] | None = None
    datasets: list[str] | None = None
    metrics: list[str] | None = None
    conditions: list[str] | None = None
    relative_to: str | None = None
    paired: bool = False
    draw: str | None = None
    options: dict[str, Any] = {}

    names: dict[str, Label | Annotated[list[Label], Field(min_length=1)]] = {}
    percent: bool | list[str] = False
    decimals: Decimals | dict[str, Decimals] = {}
    transpose: bool = False
    group_headers: bool = True
    rules_after: list[str] = []
    mark: Literal["best", "top_two", "none"] | None = None
    lower_is_better: list[str] = []
    std: bool = True
    n: bool = True
    quoted: list[Quoted] = []

    plot: Literal["line", "scatter", "bars"] | None = None
    x: str | Names | None = None
    y: str | Names | None = None
    x_label: Label | None = None
    y_label: Label | None = None
    log_x: bool | Names = False
    log_y: bool = False
    interval: Literal["ci", "std", "none"] = "ci"
    width: Literal["column", "page"] | Annotated[float, Field(ge=1, le=30)] | None = None

    @property
    def xs(self) -> list[str]:
        return [self.x] if isinstance(self.x, str) else self.x or ["method"]

    @property
    def ys(self) -> list[str]:
        return [self.y] if isinstance(self.y, str) else self.y or []

    @property
    def inches(self) -> float | None:
        return WIDTHS[self.width] if isinstance(self.width, str) else self.width

    @property
    def keys_of_columns(self) -> list[str]:
        """Every name by which the formatting refers to a column."""
        lists = [each for each in (self.percent, self.decimals) if isinstance(each, list | dict)]
        return [name for names in (self.names, self.lower_is_better, *lists) for name in names]

    def decimals_of(self, *keys: str) -> int | None:
        if isinstance(self.decimals, int):
            return self.decimals
        return next((self.decimals[key] for key in keys if key in self.decimals), None)

    def in_percent(self, *keys: str, is_share: bool = True) -> bool:
        if isinstance(self.percent, bool):
            return self.percent and is_share
        return any(key in self.percent for key in keys)

    def faults_in_rules(self, rows: Collection[str], removed: Collection[str]) -> Iterator[str]:
        """Asked as soon as the rows are known: for a table with `draw`, only after the runs."""
        for name in self.rules_after:
            if name not in rows and name not in removed:
                yield f"rules_after: there is no row '{name}'. {suggest(name, rows)}"

    def faults(self, section: str) -> Iterator[str]:
        """`key: reason`, for each key that is missing or would have no effect."""
        if section == "figures":
            kind = "a figure with `plot`" if self.plot else "a figure with `draw`"
        elif self.draw:
            kind = "a table with `draw`"
        else:
            kind = "a table of differences" if self.paired else "a table of metrics"
        ignored = self.model_fields_set - _ALL - _READ_BY[kind]
        for key in sorted(ignored - ({"paired"} if kind.startswith("a table of") else set())):
            yield f"{key}: it has no effect in {kind}"
        if self.transpose and self.rules_after:
            yield "rules_after: a transposed table has its rules between its groups of rows"
        if self.plot and not self.y:
            yield "y: name the metric to plot"
        if self.plot in ("line", "scatter") and not self.x:
            yield f"x: name a config key, a metric, or one of {', '.join(OVER_CONDITIONS)}"
        if isinstance(self.log_x, list) and not set(self.log_x) <= set(self.xs):
            yield f"log_x: give true, or some of {', '.join(self.xs)}"
        if self.plot == "bars" and self.log_x:
            yield "log_x: bars are evenly spaced"

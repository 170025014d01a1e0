"""What an experiment is made of. docs/experiments.md is the reference."""

from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from aeroexp.config.compose import GROUPS
from aeroexp.report.expression import Expression, value_text
from aeroexp.report.labels import Label, joined, text_of
from aeroexp.report.outputs import OVER_CONDITIONS, STRICT, Output

Pair = tuple[str, str]  # a method's name and a dataset's
FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


def is_setting(key: str) -> bool:
    return key.partition(".")[0] in GROUPS


class Point(BaseModel):
    """Where an entry lies in the sweep that it was written out from."""

    model_config = STRICT
    of: str
    label: Label
    at: dict[str, Any]


class Entry(BaseModel):
    """A method or a dataset. Every key but these is an override."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)
    label: Label | None = None
    seeds: Annotated[list[int], Field(min_length=1)] | None = None
    paper_items: PositiveInt | None = None
    note: str | None = None
    developed_on: list[str] = []
    folds: Annotated[int, Field(ge=2)] | None = None
    choose: dict[str, list[Any]] = {}
    choose_by: str | None = None
    like: str | list[str] | None = None
    sweep: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}
    point: Point | None = None
    otherwise: "Entry | None" = None

    @property
    def overrides(self) -> dict[str, Any]:
        return self.model_extra or {}


class Claim(BaseModel):
    model_config = STRICT
    text: str
    measure: str
    above: float | None = None
    below: float | None = None
    at_least: float | None = None
    at_most: float | None = None
    near: float | None = None
    tolerance: NonNegativeFloat | None = None
    needs: list[Literal["data", "hardware"]] = []
    unit: str = ""
    main: bool = False  # shown on the report's first screen

    @pydantic.model_validator(mode="after")
    def _is_testable(self) -> Self:
        Expression(self.measure)
        if {self.above, self.below, self.at_least, self.at_most, self.near} == {None}:
            raise ValueError("give one of above, below, at_least, at_most or near")
        if (self.near is None) != (self.tolerance is None):
            raise ValueError("near and tolerance go together")
        return self


class Experiment(BaseModel):
    model_config = STRICT
    name: str
    preset: str | None = None
    title: str = ""
    paper: str | None = None
    proposal: str | None = None  # what the paper proposes, in a sentence or two
    proposed: str | None = None  # the method that does it
    main_table: str | None = None
    main_figure: str | None = None
    seeds: Annotated[list[NonNegativeInt], Field(min_length=1)] = [0, 1, 2]
    overrides: dict[str, Any] = {}
    names: dict[str, Label] = {}
    settings: dict[str, Entry] = {}
    methods: dict[str, Entry] = {}
    variants: dict[str, Entry] = {}
    datasets: dict[str, Entry] = {}
    tables: dict[FileName, Output] = {}
    figures: dict[FileName, Output] = {}
    claims: dict[str, Claim] = {}
    removed: list[str] = []  # methods and datasets that a preset or an extension took out
    added: list[str] = []  # and those that an extension brought
    unavailable: dict[str, dict[str, str]] = {}  # why a dataset lacks a method's runs
    chosen: dict[str, dict[str, str]] = {}  # on each dataset, each method's setting from `choose`

    @property
    def main(self) -> Output:
        return self.tables[str(self.main_table)]

    def method(self, name: str) -> Entry:
        entry = self.methods.get(name) or self.variants.get(name)
        return entry or Entry.model_validate({"method": name})

    def methods_of(self, output: Output) -> list[str]:
        chosen = list(self.methods) if output.methods is None else output.methods
        named = [*chosen, *filter(None, [output.relative_to])]
        return self._chosen(named, self.methods | self.variants)

    def datasets_of(self, output: Output) -> list[str]:
        return self._chosen(output.datasets, self.datasets)

    def _chosen(self, named: list[str] | None, section: dict[str, Entry]) -> list[str]:
        """`added` and the name of a sweep each stand for several entries."""
        groups: dict[str, list[str]] = {"added": []}
        for name, entry in section.items():
            written = entry.point.of if entry.point else name
            groups.setdefault(written, []).append(name)
            groups["added"] += [name] if written in self.added else []
        names = [
            n for name in (section if named is None else named) for n in groups.get(name, [name])
        ]
        return [name for name in dict.fromkeys(names) if not self._is_removed(name)]

    def _is_removed(self, name: str) -> bool:
        return name.partition("[")[0] in self.removed

    def entry_of(self, method: str) -> str:
        """The name under which it was written: that of its sweep, if it is in one."""
        point = self.method(method).point
        return point.of if point else method

    def metrics_of(self, output: Output) -> list[str]:
        xs = [x for x in output.xs if not is_setting(x) and x not in OVER_CONDITIONS]
        return [*(output.metrics or []), *output.ys, *xs]

    def xs_of(self, figure: Output, method: str) -> list[str]:
        """Of several `x`, a sweep is drawn against those that it varies."""
        point = self.method(method).point
        return [x for x in figure.xs if point and x in point.at] or figure.xs

    def names_of(self, key: str, output: Output, default: str | None = None) -> list[str]:
        """What to call a metric, a condition or a setting. Several names are nested headings."""
        name = output.names.get(key) or self.names.get(key) or default or key
        return [text_of(each) for each in (name if isinstance(name, list) else [name])]

    def label_at(self, point: Point, without: str = "") -> str:
        words = [
            joined(text_of(self.names.get(key, key.rpartition(".")[2])), f" = {value_text(value)}")
            for key, value in point.at.items()
            if key != without
        ]
        return joined(text_of(point.label), *words, by=", ")

    def method_series(self, name: str, x: str) -> str:
        """The label of the line that a method lies on, in a plot against `x`."""
        entry = self.method(name)
        if entry.point and not is_setting(x) and x not in OVER_CONDITIONS:
            return text_of(entry.point.label)  # against a metric, a sweep is one trade-off
        return self._series(name, entry, x)

    def dataset_series(self, name: str, x: str) -> str:
        return self._series(name, self.datasets[name], x)

    def _series(self, name: str, entry: Entry, x: str) -> str:
        if entry.point and "." in x and x in entry.point.at:
            return self.label_at(entry.point, without=x)
        return text_of(entry.label or name)

    def overrides_of(self, pair: Pair) -> dict[str, Any]:
        method, dataset = self.method(pair[0]), self.datasets[pair[1]]
        base = {"method": pair[0], "dataset": dataset.like or pair[1], **self.overrides}
        inherited = self.datasets[str(dataset.like)].overrides if dataset.like else {}
        return base | inherited | dataset.overrides | method.overrides

    def pairs_of(self, output: Output) -> list[Pair]:
        return [(m, d) for d in self.datasets_of(output) for m in self.methods_of(output)]

    def pairs(self) -> list[Pair]:
        """Everything that a table, a figure or a claim needs run."""
        outputs = [*self.tables.values(), *self.figures.values()]
        pairs = [pair for output in outputs for pair in self.pairs_of(output)]
        for claim in self.claims.values():
            needed = [(term.method, term.dataset) for term in Expression(claim.measure).terms]
            if not any(self._is_removed(name) for pair in needed for name in pair):
                pairs += needed
        return list(dict.fromkeys(pairs))

    def why_unavailable(self, pair: Pair) -> str | None:
        return self.unavailable.get(pair[1], {}).get(pair[0])

    def seeds_of(self, pair: Pair) -> list[int]:
        entries = self.method(pair[0]), self.datasets[pair[1]]
        return self.seeds[: min(len(entry.seeds or self.seeds) for entry in entries)]

    @pydantic.model_validator(mode="after")
    def _has_a_main_table(self) -> Self:
        self.seeds = list(dict.fromkeys(self.seeds))
        if not self.tables:
            self.tables = {"table1": Output(title="Results")}
        if self.main_table not in self.tables:
            self.main_table = next(iter(self.tables))
        return self

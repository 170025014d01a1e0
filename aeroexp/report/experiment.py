"""What an experiment is made of. docs/experiments.md is the reference."""

from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from aeroexp.errors import suggest
from aeroexp.report.expression import Expression

Pair = tuple[str, str]  # a method's name and a dataset's
FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Entry(BaseModel):
    """A method or a dataset. Every key but these is an override."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)
    label: str | None = None
    seeds: Annotated[list[int], Field(min_length=1)] | None = None
    paper_items: PositiveInt | None = None
    note: str | None = None
    developed_on: list[str] = []
    folds: Annotated[int, Field(ge=2)] | None = None
    choose: dict[str, list[Any]] = {}
    choose_by: str | None = None
    like: str | None = None
    otherwise: "Entry | None" = None

    @property
    def overrides(self) -> dict[str, Any]:
        return self.model_extra or {}


class Output(_Strict):
    """A table or a figure."""

    title: str
    note: str | None = None
    methods: list[str] | None = None
    datasets: list[str] | None = None
    metrics: list[str] | None = None
    conditions: list[str] | None = None
    relative_to: str | None = None
    paired: bool = False
    draw: str | None = None
    options: dict[str, Any] = {}


class Claim(_Strict):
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

    @pydantic.model_validator(mode="after")
    def _is_testable(self) -> Self:
        Expression(self.measure)
        if {self.above, self.below, self.at_least, self.at_most, self.near} == {None}:
            raise ValueError("give one of above, below, at_least, at_most or near")
        if (self.near is None) != (self.tolerance is None):
            raise ValueError("near and tolerance go together")
        return self


class Experiment(_Strict):
    name: str
    preset: str | None = None
    title: str = ""
    paper: str | None = None
    main_table: str | None = None
    seeds: Annotated[list[NonNegativeInt], Field(min_length=1)] = [0, 1, 2]
    overrides: dict[str, Any] = {}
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

    def method(self, name: str) -> Entry:
        entry = self.methods.get(name) or self.variants.get(name)
        return entry or Entry.model_validate({"method": name})

    def methods_of(self, output: Output) -> list[str]:
        chosen = self._chosen(output.methods, self.methods)
        return self._chosen([*chosen, *filter(None, [output.relative_to])], self.methods)

    def datasets_of(self, output: Output) -> list[str]:
        return self._chosen(output.datasets, self.datasets)

    def _chosen(self, named: list[str] | None, section: dict[str, Entry]) -> list[str]:
        added = [name for name in section if name in self.added]
        names = list(section) if named is None else named
        names = [each for name in names for each in (added if name == "added" else [name])]
        return [name for name in dict.fromkeys(names) if name not in self.removed]

    def overrides_of(self, pair: Pair) -> dict[str, Any]:
        method, dataset = self.method(pair[0]), self.datasets[pair[1]]
        base = {"method": pair[0], "dataset": dataset.like or pair[1], **self.overrides}
        inherited = self.datasets[dataset.like].overrides if dataset.like else {}
        return base | inherited | dataset.overrides | method.overrides

    def pairs_of(self, output: Output) -> list[Pair]:
        return [(m, d) for d in self.datasets_of(output) for m in self.methods_of(output)]

    def pairs(self) -> list[Pair]:
        """Everything that a table, a figure or a claim needs run."""
        outputs = [*self.tables.values(), *self.figures.values()]
        pairs = [pair for output in outputs for pair in self.pairs_of(output)]
        for claim in self.claims.values():
            needed = [(term.method, term.dataset) for term in Expression(claim.measure).terms]
            if not {name for pair in needed for name in pair} & set(self.removed):
                pairs += needed
        return list(dict.fromkeys(pairs))

    def why_unavailable(self, pair: Pair) -> str | None:
        return self.unavailable.get(pair[1], {}).get(pair[0])

    def seeds_of(self, pair: Pair) -> list[int]:
        entries = self.method(pair[0]), self.datasets[pair[1]]
        return self.seeds[: min(len(entry.seeds or self.seeds) for entry in entries)]

    @pydantic.model_validator(mode="after")
    def _is_consistent(self) -> Self:
        self.seeds = list(dict.fromkeys(self.seeds))
        if not self.tables:
            self.tables = {"table1": Output(title="Results")}
        if not self.pairs():
            raise ValueError("it needs at least one entry under methods and one under datasets")
        likes = [entry.like for entry in self.datasets.values() if entry.like]
        for name in [*likes, *(dataset for _, dataset in self.pairs())]:
            if name not in self.datasets:
                raise ValueError(f"'{name}' is not in datasets. {suggest(name, self.datasets)}")
        used = {name for pair in self.pairs() for name in pair}
        if unused := [name for name in self.added if name not in {*used, *self.removed}]:
            raise ValueError(f"no table, figure or claim uses '{unused[0]}'; name it in one")
        for name, figure in self.figures.items():
            if not figure.draw:
                raise ValueError(f"figures.{name} needs `draw`, the function that draws it")
        if self.main_table not in self.tables:
            self.main_table = next(iter(self.tables))
        return self

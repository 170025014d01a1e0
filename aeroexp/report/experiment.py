"""An experiment file: its schema, `extends` and presets. docs/experiments.md is the reference."""

from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
import yaml
from omegaconf import OmegaConf
from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from aeroexp.errors import UserError, suggest
from aeroexp.report.expression import Expression

Pair = tuple[str, str]  # a method's name and a dataset's
FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
_SECTIONS = ("overrides", "methods", "variants", "datasets", "tables", "figures", "claims")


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

    def method(self, name: str) -> Entry:
        entry = self.methods.get(name) or self.variants.get(name)
        return entry or Entry.model_validate({"method": name})

    def methods_of(self, output: Output) -> list[str]:
        named = self.methods if output.methods is None else output.methods
        reference = [output.relative_to] if output.relative_to else []
        return [name for name in dict.fromkeys([*named, *reference]) if name not in self.removed]

    def datasets_of(self, output: Output) -> list[str]:
        named = self.datasets if output.datasets is None else output.datasets
        return [name for name in named if name not in self.removed]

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
        for _, dataset in self.pairs():
            if dataset not in self.datasets:
                raise ValueError(
                    f"'{dataset}' is not in datasets. {suggest(dataset, self.datasets)}"
                )
        for name, figure in self.figures.items():
            if not figure.draw:
                raise ValueError(f"figures.{name} needs `draw`, the function that draws it")
        if self.main_table not in self.tables:
            self.main_table = next(iter(self.tables))
        return self


def built_in() -> dict[str, Path]:
    folder = Path(str(resources.files("aeroexp.experiments")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def available() -> dict[str, Path]:
    """aeroexp's experiments, and those in the working folder's `experiments/`."""
    return built_in() | {path.stem: path for path in sorted(Path("experiments").glob("*.yaml"))}


def load(name: str, preset: str | None = None, seeds: Any = None) -> Experiment:
    path = _find(name, Path())
    chain = _lineage(path, ())
    presets = {key for content in chain for key in content.get("presets") or {}}
    if preset and preset not in presets | {"demo"}:
        raise UserError(f"{path.stem} has no preset '{preset}'. {suggest(preset, presets)}")
    preset = preset or ("demo" if "demo" in presets else None)
    merged: dict[str, Any] = {"name": path.stem, "preset": preset, "removed": []}
    try:
        _require_nulls_remove(chain, path)
        for content in chain:
            changes = (content.pop("presets", None) or {}).get(preset) or {}
            _apply(merged, content)
            _apply(merged, changes)
        merged |= {} if seeds is None else {"seeds": [seeds] if isinstance(seeds, int) else seeds}
        return Experiment.model_validate(merged)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        reason = "no such key" if first["type"] == "extra_forbidden" else first["msg"]
        parts = [str(path), where, reason.removeprefix("Value error, ")]
        raise UserError(": ".join(filter(None, parts))) from error
    except AttributeError as error:
        raise UserError(f"{path}: each section must be a mapping, `name: {{...}}`.") from error


def _find(name: str, beside: Path) -> Path:
    if name.endswith((".yaml", ".yml")):
        if not (beside / name).is_file():
            raise UserError(f"The experiment file {beside / name} does not exist.")
        return beside / name
    if name not in (known := available()):
        raise UserError(f"There is no experiment '{name}'. {suggest(name, known)}")
    return known[name]


def _lineage(path: Path, descendants: tuple[Path, ...]) -> list[dict[str, Any]]:
    """The file's content, after that of the files it extends."""
    if path.resolve() in descendants:
        raise UserError(f"{path} extends itself.")
    try:
        content: Any = OmegaConf.to_container(OmegaConf.load(path))
    except (yaml.YAMLError, ValueError, OSError) as error:
        raise UserError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(content, dict):
        raise UserError(f"{path} must be a mapping, with keys such as title and methods.")
    if (parent := content.pop("extends", None)) is None:
        return [content]
    found = built_in().get(parent) or _find(parent, path.parent)
    return [*_lineage(found, (*descendants, path.resolve())), content]


def _require_nulls_remove(chain: list[dict[str, Any]], path: Path) -> None:
    """A bare `my_method:` is YAML's null, and would silently add nothing."""
    layers = [*chain, *(p or {} for each in chain for p in (each.get("presets") or {}).values())]
    for section in ("methods", "variants", "datasets"):
        entries = [pair for layer in layers for pair in (layer.get(section) or {}).items()]
        defined = {name for name, entry in entries if entry is not None}
        for name, _ in entries:
            if name not in defined:
                raise UserError(f"{path}: {section}.{name} is empty. Write `{name}: {{}}`.")


def _apply(merged: dict[str, Any], changes: dict[str, Any]) -> None:
    for key, value in changes.items():
        if key not in _SECTIONS:
            merged[key] = value
            continue
        section = merged.setdefault(key, {})
        for name, entry in (dict.fromkeys(section) if value is None else value).items():
            merged["removed"] = [each for each in merged["removed"] if each != name]
            if entry is not None:
                section[name] = entry
                continue
            section.pop(name, None)
            merged["removed"] += [name] if key in ("methods", "variants", "datasets") else []

"""Finding experiment files, and applying their `extends` and presets."""

from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Any

import pydantic
import yaml
from omegaconf import OmegaConf

from aeroexp.errors import UserError, suggest
from aeroexp.report.experiment import Experiment

_SECTIONS = ("overrides", "methods", "variants", "datasets", "tables", "figures", "claims")
_OF_METHODS = {"choose", "choose_by", "developed_on"}
_OF_DATASETS = {"folds", "like", "otherwise", "paper_items"}


def built_in() -> dict[str, Path]:
    folder = Path(str(resources.files("aeroexp.experiments")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def available() -> dict[str, Path]:
    """aeroexp's experiments, and those in the working folder's `experiments/`."""
    return built_in() | {path.stem: path for path in sorted(Path("experiments").glob("*.yaml"))}


def sources(name: str) -> list[Path]:
    """The experiment's file, after the files that it extends."""
    return list(_lineage(_find(name, Path()), ()))


def load(name: str, preset: str | None = None, seeds: Any = None) -> Experiment:
    path = _find(name, Path())
    chain = list(_lineage(path, ()).values())
    presets = {key for content in chain for key in content.get("presets") or {}}
    if preset and preset not in presets | {"demo"}:
        raise UserError(f"{path.stem} has no preset '{preset}'. {suggest(preset, presets)}")
    preset = preset or ("demo" if "demo" in presets else None)
    merged: dict[str, Any] = {"name": path.stem, "preset": preset, "removed": [], "added": []}
    try:
        _require_nulls_remove(chain, path)
        for content in chain:
            changes = (content.pop("presets", None) or {}).get(preset) or {}
            before = _names(merged)
            _apply(merged, content)
            _apply(merged, changes)
            if content is not chain[0]:
                merged["added"] += [name for name in _names(merged) if name not in before]
        if unread := next(_unread_keys(Experiment.model_validate(merged)), None):
            raise UserError(f"{path}: {unread}")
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


def _unread_keys(experiment: Experiment) -> Iterator[str]:
    """A message for each key that would have no effect, or another one than it seems to."""
    sections = {name: getattr(experiment, name) for name in ("methods", "variants", "datasets")}
    if "seed" in experiment.overrides:
        yield "overrides.seed: write `seeds: [...]` at the top instead"
    for section, entries in sections.items():
        for name, entry in entries.items():
            others = _OF_METHODS if section == "datasets" else _OF_DATASETS
            for key in sorted(others & entry.model_fields_set):
                yield f"{section}.{name}.{key}: it has no meaning under {section}"
            if entry.choose_by and not entry.choose:
                yield f"{section}.{name}.choose_by: it has no effect without `choose`"
            if data_keys := [
                key for key in entry.choose if not key.lstrip("+").startswith("method.")
            ]:
                yield f"{section}.{name}.choose: {data_keys[0]} is not a setting of the method"
            count = len(entry.seeds or [])
            firsts = (None, experiment.seeds[:count], list(range(count)))
            if "seed" in entry.overrides or entry.seeds not in firsts:
                yield (
                    f"{section}.{name}: an entry runs the experiment's seeds, or the first of "
                    f"them, as with `seeds: {experiment.seeds[:1]}`"
                )
    for name, output in {**experiment.figures, **experiment.tables}.items():
        others = {"metrics", "conditions", "relative_to", "paired"} if output.draw else {"options"}
        for key in sorted(others & output.model_fields_set):
            yield f"{name}.{key}: it has no effect {'with' if output.draw else 'without'} `draw`"


def _find(name: str, beside: Path) -> Path:
    if name.endswith((".yaml", ".yml")):
        if not (beside / name).is_file():
            raise UserError(f"The experiment file {beside / name} does not exist.")
        return beside / name
    if name not in (known := available()):
        raise UserError(f"There is no experiment '{name}'. {suggest(name, known)}")
    return known[name]


def _lineage(path: Path, descendants: tuple[Path, ...]) -> dict[Path, dict[str, Any]]:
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
        return {path: content}
    found = built_in().get(parent) or _find(parent, path.parent)
    return _lineage(found, (*descendants, path.resolve())) | {path: content}


def _require_nulls_remove(chain: list[dict[str, Any]], path: Path) -> None:
    """A bare `my_method:` is YAML's null, and would silently add nothing."""
    layers = [*chain, *(p or {} for each in chain for p in (each.get("presets") or {}).values())]
    for section in ("methods", "variants", "datasets"):
        entries = [pair for layer in layers for pair in (layer.get(section) or {}).items()]
        defined = {name for name, entry in entries if entry is not None}
        for name, _ in entries:
            if name not in defined:
                raise UserError(
                    f"{path}: {section}.{name} is empty. Write `{name}: {{}}` to add it; "
                    f"null removes one of: {', '.join(sorted(defined))}."
                )


def _names(merged: dict[str, Any]) -> list[str]:
    return [*merged.get("methods", {}), *merged.get("datasets", {})]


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

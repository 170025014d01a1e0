"""Finding experiment files, and applying their `extends` and presets."""

import re
from importlib import resources
from pathlib import Path
from typing import Any

import pydantic
import yaml
from omegaconf import OmegaConf

from aeroexp.errors import UserError, suggest
from aeroexp.report.entries import written_out
from aeroexp.report.experiment import Experiment
from aeroexp.report.experiment_checks import faults_as_written, faults_written_out

_ENTRIES = ("methods", "variants", "datasets")
_SECTIONS = ("overrides", "names", "settings", *_ENTRIES, "tables", "figures", "claims")
_TYPE = re.compile(r"str|bool|Latex|constrained-\w+|(literal|list|dict)\[.*")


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
        for fault in faults_as_written(experiment := Experiment.model_validate(merged)):
            raise ValueError(fault)
        for fault in faults_written_out(
            Experiment.model_validate(merged := written_out(experiment))
        ):
            raise ValueError(fault)
        merged |= {} if seeds is None else {"seeds": [seeds] if isinstance(seeds, int) else seeds}
        return Experiment.model_validate(merged)
    except pydantic.ValidationError as error:
        raise UserError(f"{path}: {_explained(error)}") from error
    except ValueError as error:
        raise UserError(f"{path}: {error}") from error
    except AttributeError as error:
        raise UserError(f"{path}: each section must be a mapping, `name: {{...}}`.") from error


def _explained(error: pydantic.ValidationError) -> str:
    """The first fault. A key that may be of several types has an error for each of them."""

    def key_of(fault: Any) -> str:
        return ".".join(str(part) for part in fault["loc"] if not _TYPE.fullmatch(str(part)))

    first = max(error.errors()[:3], key=lambda fault: key_of(fault).count("."))
    if first["type"] == "extra_forbidden":
        return f"{key_of(first)}: no such key"
    reasons = [each["msg"] for each in error.errors() if key_of(each) == key_of(first)]
    reason = ", or ".join(dict.fromkeys(reasons)).replace(", or Input should be", ", or")
    return ": ".join(filter(None, [key_of(first), reason.removeprefix("Value error, ")]))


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
    for section in _ENTRIES:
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
            if (key, name) == ("figures", merged.get("main_figure")):
                del merged["main_figure"]
            merged["removed"] += [name] if key in _ENTRIES else []

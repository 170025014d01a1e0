"""What makes two runs the same run: settings, data, code and library versions."""

import os
import platform
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from aeroexp.io.files import digest, file_digest, files_in
from aeroexp.io.sources import Code
from aeroexp.runs.compose import Config, flatten

_BOOKKEEPING = ("force", "experiment")
_EVALUATION_ONLY = ("augmentation.conditions", "dataset.protocols")


@dataclass(frozen=True)
class Identity:
    settings: dict[str, Any]  # flat, with no trace of where files lie
    data: dict[str, str]  # a hash for each file, by its path below the dataset's root
    code: dict[str, str]  # a hash for each module
    versions: dict[str, str]

    @cached_property
    def data_hash(self) -> str:
        return digest(self.data)

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.settings, self.data_hash, self.code, self.versions)

    @cached_property
    def fit_fingerprint(self) -> str:
        settings = {k: v for k, v in self.settings.items() if k not in _EVALUATION_ONLY}
        return digest(settings, self.data_hash, self.code, self.versions)

    def changes_since(self, old: "Identity") -> list[str]:
        """A line for each kind of difference."""
        lines = {
            "settings": _with_values(old.settings, self.settings),
            "data": _differing(old.data, self.data),
            "code": _differing(old.code, self.code),
            "versions": _with_values(old.versions, self.versions),
        }
        return [f"{kind}: {some(names)}" for kind, names in lines.items() if names]


def some(names: list[str], most: int = 3) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def _differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return sorted(key for key in {*old, *new} if old.get(key) != new.get(key))


def _with_values(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return [f"{key} {old.get(key)} -> {new.get(key)}" for key in _differing(old, new)]


def portable_settings(config: Config) -> dict[str, Any]:
    """The flat config with each path, such as a weights file's, replaced by what it holds."""
    flat = flatten({key: value for key, value in config.items() if key not in _BOOKKEEPING})
    flat.pop("dataset.root", None)
    # Which files count in a dataset's folders is for the dataset to say.
    return {
        key: _portable(value, whole_folders=not key.startswith("dataset."))
        for key, value in flat.items()
    }


def _portable(value: Any, whole_folders: bool) -> Any:
    if isinstance(value, list):
        return [_portable(item, whole_folders) for item in value]
    if isinstance(value, dict):
        return {key: _portable(item, whole_folders) for key, item in value.items()}
    if not isinstance(value, str) or not os.path.exists(value):  # noqa: PTH110 - never raises
        return value
    path = Path(value)
    if path.is_file():
        return f"{path.name}#{file_digest(path)}"
    if not whole_folders or not path.name:
        return path.name or value
    return f"{path.name}#{digest(file_hashes(files_in(path, recursive=True), path))}"


def file_hashes(files: Iterable[Path], root: Path) -> dict[str, str]:
    root = root.parent if root.is_file() else root
    prefix = f"{root}{os.sep}"

    def name(path: str) -> str:
        below = (
            path.removeprefix(prefix) if path.startswith(prefix) else os.path.relpath(path, root)
        )
        return below.replace(os.sep, "/")

    return {name(str(path)): file_digest(path) for path in files}


def code_hashes(code: Code, names: Iterable[str]) -> dict[str, str]:
    hashes = code.digests
    if any(name.startswith("__main__.") for name in names):
        hashes["a script's globals"] = uuid.uuid4().hex  # unknowable, so it is never reused
    return hashes


def versions(code: Code) -> dict[str, str]:
    return {"python": platform.python_version(), **code.versions}

"""What makes two runs the same run: settings, data, code and library versions."""

import os
import platform
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from aeroexp.io.files import digest, file_digest, files_in
from aeroexp.provenance.mentions import mentions
from aeroexp.provenance.sources import Code, is_own

ROOTS = ("root", "test_root")  # a dataset's keys that say where its files lie
TEST_ROOT = "test_root/"  # what the names of that folder's files and items begin with
_BOOKKEEPING = ("force", "experiment", "dataset.root")
_CONDITIONS = ("augmentation.conditions", "augmentation.strengths")
# A generator's settings that leave each test item as it is.
_NOT_OF_THE_TEST = ("_per_class", "protocols", "tre_starts", "validation")
_OF_ANY = ("limit", "attributes")  # likewise, but by their whole names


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
        """Without the test conditions, unless the user's own augmentation could train on them."""
        ours = is_own(self.settings.get("augmentation._target_", "aeroexp"))
        settings = {k: v for k, v in self.settings.items() if not (ours and k in _CONDITIONS)}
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


def test_set_digest(
    test_settings: tuple[str, ...],
    settings: Mapping[str, Any],
    data: Mapping[str, str],
    splits: pd.DataFrame,
) -> str:
    """The same for runs that were tested on the same items."""
    own = {k.removeprefix("dataset."): v for k, v in settings.items() if k.startswith("dataset.")}
    if data:
        own = {key: value for key, value in own.items() if key.startswith(test_settings)}
    else:
        own = {
            k: v for k, v in own.items() if not k.endswith(_NOT_OF_THE_TEST) and k not in _OF_ANY
        }
    return digest(data, own, sorted(splits.loc[splits["part"] == "test", "item"]))


def some(names: list[str], most: int = 3) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def _differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return sorted(key for key in {*old, *new} if repr(old.get(key)) != repr(new.get(key)))


def _with_values(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return [f"{key} {old.get(key)} -> {new.get(key)}" for key in _differing(old, new)]


def portable_settings(flat: Mapping[str, Any]) -> dict[str, Any]:
    """The flat config with each path, such as a weights file's, replaced by what it holds."""
    # Which files count in a dataset's folders is for the dataset to say. A table as `test_root`
    # stays, since it may lie beside the one for training.
    is_table = Path(flat.get("dataset.test_root") or ".").is_file()
    left_out = _BOOKKEEPING if is_table else (*_BOOKKEEPING, "dataset.test_root")
    return {
        key: _portable(value, whole_folders=not key.startswith("dataset."))
        for key, value in flat.items()
        if key not in left_out
    }


def _portable(value: Any, whole_folders: bool) -> Any:
    if isinstance(value, list):
        return [_portable(item, whole_folders) for item in value]
    if isinstance(value, dict):
        return {key: _portable(item, whole_folders) for key, item in value.items()}
    if not isinstance(value, str) or not os.path.exists(os.path.expanduser(value)):  # noqa: PTH110, PTH111
        return value  # unlike Path's, those two never raise
    path = Path(value).expanduser()
    if path.is_file():
        return f"{path.name}#{file_digest(path)}"
    if not whole_folders or not path.name:
        return path.name or value
    return f"{path.name}#{digest(file_hashes(files_in(path, recursive=True), path))}"


def dataset_hashes(files: Iterable[Path], root: Path, test_root: Path | None) -> dict[str, str]:
    """A file that lies below both folders has a name for each."""
    if test_root is None:
        return file_hashes(files, root)
    files = list(files)

    def below(top: Path) -> set[Path]:
        folder = (top.parent if top.is_file() else top).absolute()
        inside = (path for path in files if path.absolute().is_relative_to(folder))
        return {path for path in inside if ".." not in path.absolute().relative_to(folder).parts}

    own, tested = below(root), below(test_root)
    hashes = file_hashes((path for path in files if path in own or path not in tested), root)
    others = file_hashes((path for path in files if path in tested), test_root)
    return hashes | {TEST_ROOT + name: value for name, value in others.items()}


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
    """A hash for each module, and for each environment variable that the user's modules read."""
    hashes = code.digests
    for path in code.user_files.values():
        for name in mentions(path).variables & os.environ.keys():
            hashes[f"${name}"] = digest(os.environ[name])
    if any(name.startswith("__main__.") for name in names):
        hashes["a script's globals"] = uuid.uuid4().hex  # unknowable, so it is never reused
    return hashes


def versions(code: Code) -> dict[str, str]:
    return {"python": platform.python_version(), **code.versions}

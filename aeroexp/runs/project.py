"""Importing the user's own code, always as it is on disk now."""

import importlib
import importlib.util
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from aeroexp.io.files import file_digest
from aeroexp.io.sources import code_of

_folder: str | None = None
_imported: dict[str, tuple[Path, str]] = {}


def import_from(folder: Path) -> None:
    """Make `folder` importable, in place of the one before."""
    global _folder
    if _folder == str(folder):
        return
    with suppress(ValueError):
        sys.path.remove(_folder or "\0")
    _folder = str(folder)
    sys.path.insert(0, _folder)


def refresh(names: Iterable[str]) -> None:
    """Forget the user's modules behind `names` if any has changed since it was imported.

    Else a notebook would run old code under the new code's fingerprint.
    """
    importlib.invalidate_caches()
    files = code_of(names).user_files
    files.pop("__main__", None)
    now = {name: (path, file_digest(path)) for name, path in files.items()}
    if any(_is_stale(name, state) for name, state in now.items()):
        for name in files:
            sys.modules.pop(name, None)
    for name, path in files.items():
        if name not in sys.modules and path.suffix == ".py":
            # Bytecode is checked by size and whole seconds, which a quick edit leaves the same.
            with suppress(OSError):
                Path(importlib.util.cache_from_source(str(path))).unlink()
    _imported.update(now)


def source_path(module: str, file: Path) -> str:
    """Where a copy of the module goes in a run or a bundle, so that `source/` can be imported."""
    folders = module.split(".")[: None if file.name == "__init__.py" else -1]
    return "/".join(["source", *folders, file.name])


def git_tags(folder: Path) -> dict[str, str]:
    """The folder's commit, for people. Reuse goes by the files, committed or not."""
    with suppress(OSError, subprocess.CalledProcessError):
        command = ["git", "-C", str(folder), "rev-parse", "HEAD"]
        commit = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
        return {"mlflow.source.git.commit": commit.strip()}
    return {}


def _is_stale(name: str, state: tuple[Path, str]) -> bool:
    if name not in sys.modules:
        return False
    if name in _imported:
        return _imported[name] != state
    same_file = getattr(sys.modules[name], "__file__", None) == str(state[0])
    return not same_file or state[0].stat().st_ctime > psutil.Process().create_time() - 1

"""Importing the user's own code, always as it is on disk now."""

import importlib
import importlib.util
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from aeroexp.errors import UserError
from aeroexp.io.files import file_digest
from aeroexp.provenance import inputs
from aeroexp.provenance.sources import Code, code_of, loaded_user_files

_CLOCK_TICK = 0.02  # seconds by which a file's time can lag
_folder: str | None = None
_checked_at: dict[str, float] = {}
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
    """Forget the user's modules behind `names` if any has changed, or a file that it read.

    Else a notebook would run old code under the new code's fingerprint.
    """
    importlib.invalidate_caches()
    code = code_of(names)
    files = code.user_files
    if not code.complete:  # they may be loaded under other names
        files |= {
            name: path for name, path in loaded_user_files().items() if path in files.values()
        }
    files.pop("__main__", None)
    now = {name: (path, file_digest(path)) for name, path in files.items()}
    if any(_is_stale(name, state) for name, state in now.items()):
        for name in files:
            sys.modules.pop(name, None)
        inputs.forget(files.values())
    inputs.watch(files.values())
    for name, path in files.items():
        if name not in sys.modules and path.suffix == ".py":
            # Bytecode is checked by size and whole seconds, which a quick edit leaves the same.
            with suppress(OSError):
                Path(importlib.util.cache_from_source(str(path))).unlink()
    _imported.update(now)
    _checked_at.update(dict.fromkeys(now, time.time() - _CLOCK_TICK))


@contextmanager
def only_importing(code: Code) -> Iterator[None]:
    """Refuse computed imports that reach beyond the files that the fingerprint covers."""
    if code.complete:
        yield
        return
    before, search_path = loaded_user_files(), sys.path.copy()
    yield
    covered = {path.resolve() for path in code.files.values()}
    new = {name: path for name, path in loaded_user_files().items() if name not in before}
    if outside := [path for path in new.values() if path.resolve() not in covered]:
        sys.path[:] = search_path
        for name in new:  # so that a second attempt is refused too
            del sys.modules[name]
        raise UserError(
            f"{outside[0]} is imported in a way that hides its changes from aeroexp. Move it into "
            "the working folder, or put it on PYTHONPATH and use a plain import statement."
        )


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
    path = state[0]
    if name in _imported and (_imported[name] != state or inputs.have_changed(path)):
        return True
    if name not in _imported and getattr(sys.modules[name], "__file__", None) != str(path):
        return True
    since = _checked_at.get(name) or psutil.Process().create_time() - 1
    files = [*map(Path, inputs.named_in(path)), *([] if name in _imported else [path])]
    return any(file.exists() and file.stat().st_ctime > since for file in files)

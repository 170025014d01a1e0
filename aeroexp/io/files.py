"""Listing, hashing and safely writing files."""

import functools
import hashlib
import json
import os
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs
from natsort import natsort_keygen

from aeroexp.errors import UserError

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__", "@eadir"}
_SETTLED_NS = 50_000_000  # a file's timestamps tick more coarsely than it can change
_natural = functools.lru_cache(2**17)(natsort_keygen())  # a sweep lists the same names often
_digests: dict[tuple[int, ...], str] = {}


def cache_dir() -> Path:
    return Path(os.environ.get("AEROEXP_CACHE") or platformdirs.user_cache_dir("aeroexp"))


def data_dir() -> Path:
    return Path(os.environ.get("AEROEXP_DATA") or cache_dir() / "data").expanduser().absolute()


def _scan(folder: Path) -> list[os.DirEntry]:
    if not folder.is_dir():
        raise UserError(f"The folder {folder} does not exist.")
    with os.scandir(folder) as found:
        kept = [e for e in found if not e.name.startswith(".") and e.name.lower() not in _CLUTTER]
    return sorted(kept, key=lambda entry: (_natural(entry.name), entry.name))


def entries(folder: Path) -> list[Path]:
    """A folder's content without system clutter, `frame2` before `frame10`."""
    return [folder / entry.name for entry in _scan(folder)]


def subfolders(folder: Path) -> list[Path]:
    return [folder / entry.name for entry in _scan(folder) if entry.is_dir()]


def files_in(
    folder: Path, suffixes: Collection[str] | None = None, *, recursive: bool = False
) -> list[Path]:
    """The files with one of the lower-case `suffixes`, in natural order."""
    found = []
    for entry in _scan(folder):
        path = folder / entry.name
        if entry.is_dir():
            found += files_in(path, suffixes, recursive=True) if recursive else []
        elif suffixes is None or path.suffix.lower() in suffixes:
            found.append(path)
    return found


def digest(*values: object) -> str:
    """A stable hash of JSON-like values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    """A hash of the file's bytes, remembered in this process until the file is touched."""
    try:
        stat = path.stat()
        state = (stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        if state in _digests:
            return _digests[state]
        with path.open("rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    if time.time_ns() - max(stat.st_mtime_ns, stat.st_ctime_ns) > _SETTLED_NS:
        _digests[state] = found
    return found


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write; it becomes `path` only if the block completes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)

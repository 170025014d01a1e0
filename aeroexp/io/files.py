"""Listing, hashing and safely writing files."""

import functools
import hashlib
import json
import os
import re
import tempfile
import time
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import platformdirs
from natsort import natsort_keygen

from aeroexp.errors import UserError

T = TypeVar("T")
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".7z", ".rar")
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__", "@eadir"}
_SETTLED_NS = 50_000_000  # a file's timestamps tick more coarsely than it can change
_natural = functools.lru_cache(2**17)(natsort_keygen())  # a sweep lists the same names often
_digests: dict[tuple[int, ...], str] = {}


def _is_writable(folder: Path) -> bool:
    return os.access(next(p for p in (folder, *folder.parents) if os.path.exists(p)), os.W_OK)  # noqa: PTH110


def scratch_dir() -> Path:
    """This user's own folder for when the home is read-only, as on many clusters."""
    folder = Path(tempfile.gettempdir(), f"aeroexp-{os.getuid() if os.name == 'posix' else 0}")
    folder.mkdir(0o700, exist_ok=True)
    if not is_private(folder):
        raise UserError(f"{folder} is open to other users. Remove it, or set TMPDIR.")
    return folder


def is_private(path: Path) -> bool:
    stat = path.lstat()
    return os.name != "posix" or (stat.st_uid == os.getuid() and not stat.st_mode & 0o022)


def cache_dir() -> Path:
    if chosen := os.environ.get("AEROEXP_CACHE"):
        return Path(chosen).expanduser()
    usual = platformdirs.user_cache_path("aeroexp")
    return usual if _is_writable(usual) else scratch_dir()


def data_dir() -> Path:
    cache = os.environ.get("AEROEXP_CACHE") or platformdirs.user_cache_dir("aeroexp")
    return Path(os.environ.get("AEROEXP_DATA") or Path(cache, "data")).expanduser().absolute()


if not _is_writable(platformdirs.user_cache_path()):  # numba would refuse to compile
    for _name in ("NUMBA_CACHE_DIR", "MPLCONFIGDIR"):
        os.environ.setdefault(_name, str(cache_dir().absolute() / _name.lower()))


def _scan(folder: Path) -> list[os.DirEntry]:
    if folder.is_file():
        is_archive = folder.name.lower().endswith(ARCHIVE_SUFFIXES)
        kind = "an archive. Unpack it, and name" if is_archive else "a file. Name"
        raise UserError(f"{folder} is {kind} the folder that holds the data.")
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


def remembered(key: str, compute: Callable[[], T]) -> T:
    """A small JSON value that is slow to find, kept in the cache. `key` names all its inputs."""
    note = cache_dir() / "notes" / f"{key}.json"
    with suppress(OSError, ValueError):
        return json.loads(note.read_bytes())
    value = compute()
    with suppress(OSError), replacing(note) as partial:
        partial.write_text(json.dumps(value))
    return value


def as_text(name: str) -> str:
    """A file's name, with `%B7` for each byte that is not UTF-8, as in archives from Windows."""
    return re.sub("[\udc80-\udcff]", lambda byte: f"%{ord(byte[0]) - 0xDC00:X}", name)


def path_of(folder: Path, text: str) -> Path:
    """The inverse of `as_text`."""
    if "%" not in text or (folder / text).exists():
        return folder / text
    return folder / re.sub("%([89A-F][0-9A-F])", lambda byte: chr(0xDC00 + int(byte[1], 16)), text)

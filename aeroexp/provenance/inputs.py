"""The files that the user's code reads without a setting that names them, such as weights.

They are known only once it has run. So they are no part of a fingerprint: a run lists them, and
is reused only while they are unchanged.
"""

import functools
import glob
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import aeroexp
from aeroexp.errors import UserError
from aeroexp.io.files import digest, entries, file_digest
from aeroexp.provenance.mentions import mentions
from aeroexp.provenance.sources import code_digest, is_library_file

Inputs = dict[str, str | None]  # a hash for each file or folder; None for one that was absent

_OWN = os.path.dirname(aeroexp.__file__)  # noqa: PTH120
_READERS = {os.path.join(_OWN, "io", f"{name}.py") for name in ("images", "video", "boxes")}  # noqa: PTH118
_MODULE = "module "
_SYSTEM = ("/dev/", "/etc/", "/proc/", "/run/", "/sys/")
_FILE_NAME = re.compile(r"[\w~./\\-]*\w\.[a-z]\w{1,10}")
_WEIGHTS = (".safetensors", ".onnx", ".h5", ".pb", ".caffemodel")  # read by compiled code
_LIBRARIES = "<libraries>"  # stands for them among the source files
# Where torchvision and timm keep what they download.
_OF_A_HUB = re.compile(
    r"hub.checkpoints.[^/\\]+\.pth?$|models--timm--.*(refs.main|\.safetensors|\.bin)$"
)

# For each of the user's source files, what it has read since its import, and each file's state
# then. It outlives a run, since a module can keep what it read.
_read: dict[str, dict[str, object]] = {}
_written: set[str] = set()  # in this run


def watch(sources: Iterable[Path]) -> None:
    """From now on, note what the code in these files reads."""
    for source in sources:
        _install_hook()
        _read.setdefault(str(source), {})


def forget(sources: Iterable[Path]) -> None:
    """For modules that are about to be imported afresh."""
    _read.update({str(source): {} for source in sources})


def have_changed(source: Path) -> bool:
    """Whether anything has changed that this module read, and may still hold."""
    return any(_state(path) != state for path, state in _read.get(str(source), {}).copy().items())


def named_in(source: Path) -> Iterator[str]:
    """The files that the source names, from the working folder or from its own."""
    for text in mentions(source).texts:
        yield from _files_at(text, Path.cwd(), source.parent)


class Recording:
    """Made as a run starts. `finish` gives what the run has read."""

    def __init__(self, sources: Iterable[Path], *, weights: bool = False) -> None:
        """With `weights`, the checkpoints that a library opens count too."""
        self._sources, self._start = list(sources), time.time_ns()
        _read.pop(_LIBRARIES, None)
        watch([Path(_LIBRARIES)] * weights)
        _written.clear()

    def finish(self, holders: Iterable[object], data: Iterable[Path], root: Path | None) -> Inputs:
        """`holders` may have paths as attributes. The `data` is in the fingerprint already."""
        by_libraries = _read.pop(_LIBRARIES, {})
        if not self._sources and not by_libraries:
            return {}
        covered = {_absolute(path) for path in data}
        named = {path for source in self._sources for path in named_in(source)}
        for value in (v for holder in holders for v in getattr(holder, "__dict__", {}).values()):
            named.update(_files_at(str(value), Path.cwd()) if isinstance(value, str | Path) else ())
        # A named file that changed during the run is one that it wrote.
        states = {path: _state(path) for path in named - _written - covered}
        found = {
            p: s for p, s in states.items() if not s or Path(p).stat().st_ctime_ns < self._start
        }

        outputs = {str(Path(path).parent) for path in _written}
        for read in (_read.get(str(source), {}) for source in self._sources):
            for path in list(read):
                of_the_data = (
                    root and Path(path).is_dir() and Path(path).is_relative_to(_absolute(root))
                )
                if path in covered or path in outputs or of_the_data:
                    del read[path]
            found |= read
        found |= {path: _state(path) for path in by_libraries if Path(path).is_file()}
        return {
            _portable(path, root): _digest(Path(path)) if _state(path) == state else "changed"
            for path, state in sorted(found.items())
        }


def changed(inputs: Mapping[str, str | None], root: Path | None) -> list[str]:
    """The names of those that are no longer as a run found them."""

    def now(name: str) -> str | None:
        is_module = name.startswith(_MODULE)
        return (
            code_digest(name.removeprefix(_MODULE)) if is_module else _digest(_located(name, root))
        )

    return [name for name, then in inputs.items() if now(name) != then]


def module(name: str) -> Inputs:
    """A module, with all that it imports, as an input."""
    return {_MODULE + name: code_digest(name)}


@functools.cache
def _install_hook() -> None:
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    """Python calls this for every audited event of the process, so it must be quick."""
    if event == "open":
        _note(arguments[0], writing=bool(arguments[2] & (os.O_WRONLY | os.O_CREAT)))
    elif event == "os.rename":
        _note(arguments[1], writing=True)
    elif event in ("os.listdir", "os.scandir", "sqlite3.connect"):
        _note(arguments[0], writing=False)


def _note(file: object, *, writing: bool) -> None:
    if not isinstance(file, str | bytes | os.PathLike):
        return
    if _LIBRARIES in _read and not writing and _OF_A_HUB.search(_absolute(file)):
        _read[_LIBRARIES][_absolute(file)] = None
    if (read := _reads_of_caller()) is None:
        return
    path = _absolute(file)
    if writing:
        _written.add(path)
        if not read.get(path):  # it looked for a file that it then made
            read.pop(path, None)
    elif path not in _written and path not in read and _counts(path):
        read[path] = _state(path)


def _reads_of_caller() -> dict[str, object] | None:
    """Of the user's file behind this call. None if aeroexp or an import is behind it."""
    frame = sys._getframe(3)
    while (file := frame.f_code.co_filename) not in _read:
        ours = file.startswith(_OWN + os.sep) and file not in _READERS
        if ours or file.startswith("<frozen importlib") or not frame.f_back:
            return None
        frame = frame.f_back
    return _read[file]


def _counts(path: str) -> bool:
    """Code is in the fingerprint, and a library's files go by its version."""
    is_code = path.endswith((".py", ".pyc")) or "__pycache__" in path
    return not (is_code or path.startswith(_SYSTEM) or is_library_file(Path(path)))


def _files_at(text: str, *folders: Path) -> Iterator[str]:
    """What a text may mean as a path: a file, a pattern, or the weights in a folder."""
    for folder in folders:
        path = _absolute(folder / os.path.expanduser(os.path.expandvars(text)))  # noqa: PTH111
        found = []
        with suppress(OSError, ValueError):
            if "*" in text and Path(text).suffix[1:].isalnum():
                found = glob.glob(path)  # noqa: PTH207
            elif Path(path).is_dir():
                found = [str(p) for p in Path(path).iterdir() if p.suffix in _WEIGHTS]
            elif Path(path).is_file() or _FILE_NAME.fullmatch(text):
                found = [path]
        yield from (each for each in found if _counts(each) and not Path(each).is_dir())


def _absolute(path: Any) -> str:
    return os.path.abspath(os.fsdecode(path))  # noqa: PTH100 - a link may be pointed elsewhere


def _state(path: str) -> object:
    try:
        stat = Path(path).stat()
    except (OSError, ValueError):
        return None
    if Path(path).is_dir():
        return _digest(Path(path))
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def _digest(path: Path) -> str | None:
    with suppress(UserError, OSError, ValueError):
        if path.is_dir():
            return digest([entry.name for entry in entries(path)])
        return file_digest(path) if path.is_file() else None
    return None


def _portable(path: str, root: Path | None) -> str:
    """A name that stays true when the data, the project or the home folder moves."""
    for start, folder in _places(root).items():
        if Path(path).is_relative_to(folder):
            return f"{start}/{Path(path).relative_to(folder).as_posix()}"
    return path


def _located(name: str, root: Path | None) -> Path:
    start, _, rest = name.partition("/")
    return folder / rest if (folder := _places(root).get(start)) else Path(name)


def _places(root: Path | None) -> dict[str, Path]:
    data = {"dataset.root": Path(_absolute(root if root.is_dir() else root.parent))} if root else {}
    return {**data, ".": Path.cwd(), "~": Path.home()}

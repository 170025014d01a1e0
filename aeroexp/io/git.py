"""Copying some files of one commit out of a git repository, without downloading the rest."""

import fnmatch
import hashlib
import io
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tqdm import tqdm

from aeroexp.errors import UserError

_BATCH = 200  # files in one request, and so the most that an interruption loses
_SETTINGS = (
    "fetch.negotiationAlgorithm=noop",  # or the server assumes that we have the commit's files
    "gc.auto=0",
    "maintenance.auto=false",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
)
_FETCH = ("fetch", "--quiet", "--no-tags", "--filter=blob:none")
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


class _Entry(NamedTuple):
    path: PurePosixPath
    mode: str
    blob: str


def copy_files(url: str, commit: str, take: Mapping[str, str], folder: Path) -> None:
    """Write what `take` names into `folder`, keeping the files that are already right.

    `take` maps a file or folder of the repository to its place in `folder`. The files that match
    a pattern go into that place under their own names. Nothing is checked out, so the user's git
    settings cannot alter a file, and each is checked against the hash that the commit gives it.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as clone:
        _git(clone, "init", "--quiet", "--bare", "--template=")
        _git(clone, "remote", "add", "--", "origin", url)
        _git(clone, *_FETCH, "--depth=1", "origin", commit)
        wanted = _places(list(_tree(clone, commit)), take, folder)
        todo = [place for place, entry in wanted.items() if not _is_intact(place, entry)]
        done, name = len(wanted) - len(todo), url.rpartition("/")[2]
        with tqdm(desc=name, initial=done, total=len(wanted), unit=" files", disable=None) as bar:
            for start in range(0, len(todo), _BATCH):
                batch = {place: wanted[place] for place in todo[start : start + _BATCH]}
                _write(clone, batch)
                bar.update(len(batch))


def _tree(clone: str, commit: str) -> Iterator[_Entry]:
    for line in os.fsdecode(_git(clone, "ls-tree", "-r", "-z", commit)).split("\0")[:-1]:
        header, _, path = line.partition("\t")
        mode, _, blob = header.split()
        yield _Entry(PurePosixPath(path), mode, blob)


def _places(tree: list[_Entry], take: Mapping[str, str], folder: Path) -> dict[Path, _Entry]:
    places: dict[Path, _Entry] = {}
    for source, target in take.items():
        found = [(e.path.relative_to(source), e) for e in tree if e.path.is_relative_to(source)]
        found = found or [
            (PurePosixPath(e.path.name), e)
            for e in tree
            if fnmatch.fnmatchcase(str(e.path), source)
        ]
        if not found:
            raise UserError(f"The commit has no {source}. Correct it under `take`.")
        for name, entry in found:
            place = folder / target / name
            if not place.resolve().is_relative_to(folder.resolve()):
                raise UserError(f"{entry.path} would be written outside the dataset's folder.")
            if not entry.mode.startswith("100"):
                raise UserError(f"{entry.path} is a link or a submodule. Take only plain files.")
            if (other := places.setdefault(place, entry)) != entry:
                raise UserError(f"{other.path} and {entry.path} would be written to one file.")
    return places


def _write(clone: str, batch: Mapping[Path, _Entry]) -> None:
    blobs = "".join(f"{entry.blob}\n" for entry in batch.values()).encode()
    _git(clone, *_FETCH, "--stdin", "origin", stdin=blobs)
    stream = io.BytesIO(_git(clone, "cat-file", "--batch=%(objectsize)", stdin=blobs))
    for place, entry in batch.items():
        size = stream.readline().strip()  # or a line that says that it is missing
        content = stream.read(int(size) + 1)[:-1] if size.isdigit() else b""
        if _blob_id(content) != entry.blob:
            raise UserError(f"{entry.path} did not arrive intact.")
        if content.startswith(_LFS_POINTER):
            raise UserError(f"{entry.path} is kept in Git LFS. Give its archive's url instead.")
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_bytes(content)


def _is_intact(place: Path, entry: _Entry) -> bool:
    return place.is_file() and _blob_id(place.read_bytes()) == entry.blob


def _blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()


def _git(clone: str, *words: str, stdin: bytes = b"") -> bytes:
    options = [word for setting in _SETTINGS for word in ("-c", setting)]
    command = ["git", f"--git-dir={clone}", *options, *words]
    # A host asks for a password when a repository is gone.
    environment = {**os.environ, "GIT_TERMINAL_PROMPT": "0"}
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, env=environment)
    except FileNotFoundError as error:
        raise UserError("It needs git, which is not installed.") from error
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines() or ["no reason was given"]
        cause = next((line for line in lines if line.startswith("fatal: ")), lines[-1])
        raise UserError(f"git {words[0]} failed: {cause.removeprefix('fatal: ').rstrip('.')}.")
    return done.stdout

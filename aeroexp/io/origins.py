"""Where a dataset comes from, and how its downloads become one folder."""

import logging
import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlparse

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag

from aeroexp.errors import UserError
from aeroexp.io.downloads import download, unpack
from aeroexp.io.files import digest
from aeroexp.io.git import copy_files

log = logging.getLogger("aeroexp")


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    otherwise: "Origin | None" = None


class Archive(_Strict):
    url: str
    md5: str | None = None

    @property
    def name(self) -> str:
        return Path(urlparse(self.url).path).name

    def __str__(self) -> str:
        return self.url

    def get(self, folder: Path) -> None:
        archive = download(self.url, folder.parent / "archive" / self.name, self.md5)
        try:
            unpack(archive, folder)
        except UserError:
            archive.unlink()  # or an error page would be unpacked again at every attempt
            raise


class Repository(_Strict):
    git: str
    commit: Annotated[str, Field(pattern="^[0-9a-f]{40}$")]
    take: Annotated[dict[str, str], Field(min_length=1)]

    def __str__(self) -> str:
        return self.git

    def get(self, folder: Path) -> None:
        copy_files(self.git, self.commit, self.take, folder)


def _kind(origin: Any) -> str:
    return "git" if isinstance(origin, dict) and "git" in origin else "url"


Origin = Annotated[
    Annotated[Archive, Tag("url")] | Annotated[Repository, Tag("git")], Discriminator(_kind)
]


def is_filled(root: Path) -> bool:
    return root.exists() and (not root.is_dir() or any(root.iterdir()))


def install(
    root: Path,
    origins: Sequence[Archive | Repository],
    archives: Sequence[Path] = (),
    prepare: Callable[[Path], None] | None = None,
) -> None:
    """Make the folder `root` from all the `origins`, or else from `archives` that are on disk.

    It appears only when it is complete, so half a dataset is never taken for the whole. Until
    then the downloads wait in `.downloads` beside it, where the next attempt finds them.
    """
    root = root.resolve()
    work = root.parent / ".downloads" / root.name
    work.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{work}.lock"):
        if is_filled(root):  # by another process, while this one waited
            return
        pieces, failures = [], []
        for number, archive in enumerate(archives):
            pieces.append(work / f"given{number}")
            unpack(archive, pieces[-1])
        for origin in [] if archives else origins:
            try:
                pieces.append(_obtain(origin, work))
            except UserError as error:
                failures.append(str(error))
        content = _merge(pieces, work / "incomplete")
        if prepare:
            prepare(content)
        if failures:
            failures.append("The same command resumes.")
            if pieces:
                failures.append(f"To work with what did arrive, set dataset.root={content}")
            raise UserError("\n".join(failures))
        if root.exists():
            root.rmdir()
        content.replace(root)
        shutil.rmtree(work)


def _obtain(first: Archive | Repository, work: Path) -> Path:
    """The folder of files from the first source that gives them."""
    sources = [first]
    while second := sources[-1].otherwise:
        sources.append(second)
    homes = [work / digest(source.model_dump(exclude={"otherwise"}))[:8] for source in sources]
    if complete := [home / "complete" for home in homes if (home / "complete").exists()]:
        return complete[0]
    failures: list[str] = []
    for source, home in zip(sources, homes, strict=True):
        log.info("  %s %s", "or from" if failures else "from", source)
        try:
            source.get(home / "partial")
        except UserError as error:
            failures.append(f"{source}: {error}")
        else:
            return (home / "partial").replace(home / "complete")
    raise UserError("\n".join(failures))


def _merge(pieces: Sequence[Path], content: Path) -> Path:
    """The pieces are linked rather than moved, so that an interruption here loses none."""
    shutil.rmtree(content, ignore_errors=True)
    content.mkdir(parents=True)
    for piece in pieces:
        for path in sorted(piece.rglob("*")):
            target = content / path.relative_to(piece)
            if path.is_symlink():
                target.symlink_to(path.readlink())
            # A link that stays inside its own archive may lead out through another's link.
            if not target.resolve().is_relative_to(content):
                raise UserError(f"{path.relative_to(piece)} leads outside the dataset's folder.")
            if path.is_symlink():
                continue
            if path.is_dir():
                target.mkdir(exist_ok=True)
            else:
                _link(path, target)
    return content


def _link(path: Path, target: Path) -> None:
    target.unlink(missing_ok=True)
    try:
        os.link(path, target)
    except OSError:  # not every file system has hard links
        shutil.copy2(path, target)

"""The files that a bundle's runs read and that it does not hold, and where a reviewer puts them."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from aeroexp.commands.origin import Need, Origin, exists, needs_of
from aeroexp.commands.redaction import REDACTED, moving, substituting
from aeroexp.io.files import data_dir
from aeroexp.provenance import inputs
from aeroexp.provenance.mentions import SECRET_VARIABLE
from aeroexp.provenance.sources import Code
from aeroexp.store.record import Summary

DATA = "data"  # the reviewer's AEROEXP_DATA, which also takes whatever lay outside the project
_VARIABLE = re.compile(r"\$\{ *oc\.env: *(\w+)")
_OF_THE_SHELL = {
    "HOME",
    "PWD",
    "USER",
    "PATH",
    "TMPDIR",
    "AEROEXP_DATA",
}  # the reviewer has their own
_CONFIG_FOLDERS = ("--config-path=", "--config-dir=")


class Places:
    """`moved` maps the author's paths to paths inside the unzipped bundle."""

    def __init__(self, origin: Origin, summaries: Sequence[Summary], drawing: Code) -> None:
        self.moved: dict[str, str] = {}
        self.data_dirs = {str(data_dir()), *(summary.data_dir for summary in summaries)}
        for folder in self.data_dirs:
            self._move(folder, DATA)
        self._move(str(Path.cwd()), ".")

        words = origin.words or []
        names = {n for text in (*origin.files.values(), *words) for n in _VARIABLE.findall(text)}
        names |= {name[1:] for summary in summaries for name in summary.code if name[0] == "$"}
        names -= _OF_THE_SHELL
        self.unset = sorted(names - os.environ.keys())
        self.variables = {
            name: REDACTED if SECRET_VARIABLE.search(name) else os.environ[name]
            for name in sorted(names & os.environ.keys())
        }

        needs = [*_read_by_code(summaries, drawing), *origin.needs]
        self.needs = {need.path: need for need in needs}
        for folder in (w.partition("=")[2] for w in words if w.startswith(_CONFIG_FOLDERS)):
            self._include(folder)
            self._move(str(Path(folder).absolute()), self.of(folder))
        wanted = {*filter(exists, self.variables.values()), *self.needs, *origin.files}
        earlier = {need.path for each in summaries for need in needs_of(each, each.settings)}
        for path in [*sorted(wanted), *sorted(earlier)]:
            self._include(path)

    def _include(self, path: str) -> None:
        """Give a path that lies outside the project a place inside."""
        there = Path(self.move(path))
        if not (there.is_absolute() or there.parts[:1] in [("..",), ("~",)]):
            return
        # A file keeps its name, which is part of a run's settings.
        name = Path(path).expanduser().resolve().name if there.name in ("", "..") else there.name
        place = f"{DATA}/{name}"
        if place in {*self.moved.values(), *map(self.of, self.needs)}:
            place = f"{DATA}/{len(self.moved)}/{name}"
        self._move(path, place)

    def move(self, text: str) -> str:
        """The text with the reviewer's paths, also for one like `${oc.env:HOME}/images`."""
        known = _OF_THE_SHELL & os.environ.keys()
        filled = substituting({f"${{oc.env:{name}}}": os.environ[name] for name in known})(text)
        return moving(self.moved)(filled)

    def of(self, path: str) -> str:
        return Path(self.move(path)).as_posix()

    def is_in_data_dir(self, path: str) -> bool:
        return any(map(Path(path).is_relative_to, self.data_dirs))

    def _move(self, path: str, place: str) -> None:
        whole = Path(path).expanduser()
        spellings = {path, str(whole)}
        if whole.is_relative_to(Path.home()) and whole != Path.home():
            spellings.add(f"~/{whole.relative_to(Path.home()).as_posix()}")
        self.moved |= dict.fromkeys(spellings - {whole.anchor}, place)


def _read_by_code(summaries: Sequence[Summary], drawing: Code) -> Iterator[Need]:
    for summary in summaries:
        for name, content in summary.inputs.items():
            if content and not name.startswith(("module ", "dataset.root/", "~/.cache/")):
                yield Need(name.removeprefix("./"), "a file that the code reads")
    for source in drawing.user_files.values():
        for path in filter(exists, inputs.named_in(source)):
            yield Need(path, "a file that a table or a figure reads")

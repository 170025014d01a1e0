"""The files that a bundle's runs read and that it does not hold, and where a reviewer puts them."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from aeroexp.commands.redaction import moving
from aeroexp.config.compose import GROUPS, flatten
from aeroexp.provenance import inputs
from aeroexp.provenance.sources import Code
from aeroexp.store.record import Summary

DATA = "data"  # the reviewer's AEROEXP_DATA, which also takes whatever lay outside the project
_VARIABLE = re.compile(r"\$\{ *oc\.env: *(\w+)")
_CONFIG_FOLDERS = ("--config-path=", "--config-dir=")


class Places:
    """`moved` maps the author's paths to paths inside the unzipped bundle."""

    def __init__(
        self,
        summaries: Sequence[Summary],
        configs: Mapping[str, str],
        words: Sequence[str],
        drawing: Code,
    ) -> None:
        """`configs` are the project's YAML files, and `words` those of the report's command."""
        self.moved: dict[str, str] = {}
        self.data_dirs = {summary.data_dir for summary in summaries}
        for folder in self.data_dirs:
            self._move(folder, DATA)
        if Path.cwd().name:
            self._move(str(Path.cwd()), ".")

        names = {n for text in (*configs.values(), *words) for n in _VARIABLE.findall(text)}
        names |= {name[1:] for summary in summaries for name in summary.code if name[0] == "$"}
        self.variables = {name: os.environ[name] for name in sorted(names & os.environ.keys())}
        self.read: dict[str, str] = {}  # what each path is, for people
        for summary in summaries:
            self.read = dict(_paths_of(summary)) | self.read
        named = (path for file in drawing.user_files.values() for path in inputs.named_in(file))
        self.read |= dict.fromkeys(filter(_exists, named), "a file that a table or figure reads")
        folders = {value for value in self.variables.values() if _exists(value)}
        for folder in (w.partition("=")[2] for w in words if w.startswith(_CONFIG_FOLDERS)):
            self._include(folder)
            self._move(str(Path(folder).absolute()), self.of(folder))
        for path in sorted({*folders, *self.read, *configs}):
            self._include(path)

    def _include(self, path: str) -> None:
        """Give a path that lies outside the project a place inside."""
        there = Path(moving(self.moved)(path))
        if not (there.is_absolute() or there.parts[:1] in [("..",), ("~",)]):
            return
        # A file keeps its name, which is part of a run's settings.
        name = Path(path).expanduser().resolve().name if there.name in ("", "..") else there.name
        place = f"{DATA}/{name}"
        if place in {*self.moved.values(), *map(self.of, self.read)}:
            place = f"{DATA}/{len(self.moved)}/{name}"
        self._move(path, place)

    def of(self, path: str) -> str:
        return Path(moving(self.moved)(path)).as_posix()

    def is_in_data_dir(self, path: str) -> bool:
        return any(map(Path(path).is_relative_to, self.data_dirs))

    def _move(self, path: str, place: str) -> None:
        whole = Path(path).expanduser()
        spellings = {path, str(whole)}
        if whole.is_relative_to(Path.home()) and whole != Path.home():
            spellings.add(f"~/{whole.relative_to(Path.home()).as_posix()}")
        self.moved |= dict.fromkeys(spellings - {whole.anchor}, place)


def _paths_of(summary: Summary) -> Iterator[tuple[str, str]]:
    """Each file or folder that the run read, and what it is."""
    root = summary.config["dataset"].get("root")
    for key, value in flatten({group: summary.config[group] for group in GROUPS}).items():
        if key == "dataset.root" and root is not None:
            yield str(root), f"the dataset {summary.about['title']}"
        elif not key.endswith("_target_") and "${output_dir}" not in str(summary.settings.get(key)):
            paths = (text for text in _texts(value) if Path(text).is_absolute() or _exists(text))
            yield from ((path.rstrip("/"), f"`{key}`") for path in paths if Path(path).name)
    for name, content in summary.inputs.items():
        if content and not name.startswith(("module ", "dataset.root/", "~/.cache/")):
            yield name.removeprefix("./"), "a file that the code reads"


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value


def _exists(text: str) -> bool:
    return os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111 - these never raise

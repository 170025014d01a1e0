"""The only module that touches Hydra: its override grammar and its config composition.

It keeps clear of Hydra's global state, so it works inside a caller's own Hydra app.
"""

import os
import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import CachingConfigRepository, ConfigRepository
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.defaults_list import create_defaults_list
from hydra.core.object_type import ObjectType
from hydra.core.override_parser import types
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigSource
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from aeroexp.errors import UserError, suggest


@dataclass(frozen=True)
class Choices:
    """`a,b,c`, `range(3)` or `glob(*)`."""

    values: tuple[Any, ...]


@dataclass(frozen=True)
class Interval:
    """`interval(0, 1)` or `tag(log, interval(0.01, 10))`."""

    low: float
    high: float
    log: bool


class _Repository(ConfigRepository):
    own_primary = True

    def _find_object_source(
        self, config_path: str, object_type: ObjectType | None
    ) -> ConfigSource | None:
        # Unless it is asked for by name, a config.yaml in the user's conf/ is some other app's.
        if config_path == "config" and object_type == ObjectType.CONFIG and self.own_primary:
            return self.sources[-1]
        return super()._find_object_source(config_path, object_type)

    def get_schema_source(self) -> ConfigSource:
        """An empty one: the schemas in Hydra's global ConfigStore are the caller's, not ours."""
        return FileConfigSource("schema", f"file://{os.devnull}")


@dataclass(frozen=True)
class Composition:
    config: dict[str, Any]  # unresolved
    choices: dict[str, str]  # the one in force in each group
    defaults: list[tuple[str, str, str]]  # each file that was merged, its package and its parent


class Catalogue:
    """The config groups: those in the user's folders, then aeroexp's own.

    The arguments are Hydra's flags of those names.
    """

    def __init__(
        self,
        config_path: str = "conf",
        config_dir: str | None = None,
        config_name: str | None = None,
    ) -> None:
        Plugins.instance()  # registers the file:// and pkg:// sources
        self.config_name = config_name and config_name.removesuffix(".yaml")
        self.started = datetime.now()  # what ${now:...} shows, in every job
        for folder in {config_path, config_dir or "conf"} - {"conf"}:
            if not Path(folder).is_dir():
                raise UserError(f"The config folder {folder} does not exist.")
        self._parser = OverridesParser.create()
        self._composed: dict[tuple[str | None, ...], Composition] = {}
        self._open(
            [f"file://{Path(each).absolute()}" for each in (config_path, config_dir) if each]
        )
        if self.config_name:
            primary = self._theirs.load_config(self.config_name)
            if primary is None:
                raise UserError(
                    f"There is no {self.config_name}.yaml in {config_dir or config_path}."
                )
            if more := OmegaConf.select(primary.config, "hydra.searchpath"):
                self._open([*self.search_path[:-1], *more])

    def _open(self, folders: list[str]) -> None:
        self.search_path, search_path = [*folders, "pkg://aeroexp.conf"], ConfigSearchPathImpl()
        for folder in self.search_path:
            search_path.append("main", folder)
        self._loader, self._files = ConfigLoaderImpl(search_path), _Repository(search_path)
        self._choices: dict[str, list[str]] = {}
        theirs = _Repository(search_path)
        theirs.own_primary = self.config_name != "config"
        self._ours, self._theirs = map(CachingConfigRepository, (self._files, theirs))

    def is_group(self, key: str) -> bool:
        """`experiment` names MLflow's, and `+experiment` a file in conf/experiment/."""
        group = key.lstrip("+~").partition("@")[0]
        return "." not in group and key != "experiment" and self._files.group_exists(group)

    def choices(self, group: str) -> list[str]:
        if group not in self._choices:
            with warnings.catch_warnings(action="ignore"):  # about .yml files, which it cannot load
                names = self._files.get_group_options(group, ObjectType.CONFIG)
            self._choices[group] = [n for n in names if self._files.config_exists(f"{group}/{n}")]
        return list(self._choices[group])

    def users_files(self) -> list[Path]:
        """The user's own files that have gone into the compositions so far."""
        names = {name for each in self._composed.values() for name, _, _ in each.defaults}
        folders = [Path(f.removeprefix("file://")) for f in self.search_path if "pkg://" not in f]
        names -= set() if self.config_name == "config" else {"config"}
        paths = (f / f"{name.removesuffix('.yaml')}.yaml" for f in folders for name in names)
        return sorted(path for path in paths if path.is_file())

    def parse(self, overrides: Iterable[str]) -> dict[str, Any]:
        """`{key: value}`, a key keeping its `+`, `++` or `~`. A sweep is a Choices or Interval."""
        parsed = {}
        for override in overrides:
            key, equals, text = override.partition("=")
            if not equals and not key.startswith("~"):
                raise UserError(f"'{override}' is not an override. Write key=value, as in seed=1.")
            if key == "experiment" and text.partition(",")[0] in self.choices(key):
                key = "+experiment"
            parsed[key] = self._value(key, text) if text else None
        return parsed

    def _value(self, key: str, text: str) -> Any:
        if key.endswith(".init_from") and re.fullmatch("[0-9a-f]+", text):  # 12e456 is no number
            return text
        # Hydra's grammar would split a path at a comma, and reject brackets or Chinese.
        is_path = key.endswith("root") or any(mark in text for mark in "/\\")
        if is_path and len(text) < 1024 and Path(text).expanduser().exists():
            return text
        try:
            override = self._parser.parse_override(f"{key}={text}")
        except HydraException as error:
            if is_path or not any(mark in text for mark in "[]{}()'\","):
                return text
            twice = f"\"{key}='{text}'\""
            raise UserError(
                f"Cannot read {key}={text}. If it is text, quote it for Hydra too: {twice}"
            ) from error
        value: Any = override.value()
        if isinstance(value, types.IntervalSweep):
            assert value.start is not None and value.end is not None
            return Interval(value.start, value.end, "log" in value.tags)
        if isinstance(value, types.Glob):
            return Choices(tuple(value.filter(self.choices(key.lstrip("+")))))
        if override.is_sweep_override():
            plain = override.sweep_iterator(transformer=types.Override._convert_value)
            return Choices(tuple(plain))
        return value

    def compose(self, groups: Mapping[str, Any]) -> Composition:
        """The primary config with these choices. aeroexp's own supplies what the user's lacks."""
        for key, choice in groups.items():
            group = key.lstrip("+~").partition("@")[0]
            for name in choice if isinstance(choice, list) else filter(None, [choice]):
                if name not in (known := self.choices(group)):
                    raise UserError(
                        f"There is no {group} '{name}'. {suggest(str(name), known)} "
                        f"Your own goes in conf/{group}/{name}.yaml."
                    )
        if not self.config_name:
            return self._compose(None, groups)
        base, listed = self._compose(None, {}), self._compose(self.config_name, {}).choices
        left_to_us = {k: v for k, v in groups.items() if k in base.choices and k not in listed}
        ours = self._compose(None, left_to_us)
        theirs = self._compose(
            self.config_name, {k: groups[k] for k in groups if k not in left_to_us}
        )
        own = [k for k, v in theirs.config.items() if isinstance(v, dict) and "_target_" in v]
        own = [key for key in (*own, *theirs.choices) if key in base.choices.keys() - left_to_us]
        config = OmegaConf.merge(
            {k: v for k, v in ours.config.items() if k not in (*own, "hydra")}, theirs.config
        )
        choices = ours.choices | dict.fromkeys(own, self.config_name)
        return Composition(_plain(config), choices | theirs.choices, theirs.defaults)

    def _compose(self, name: str | None, groups: Mapping[str, Any]) -> Composition:
        def word(key: str, choice: object) -> str:
            if key == "+experiment" and "experiment" in self._compose(name, {}).choices:
                key = "experiment"
            return key if key[0] == "~" else f"{key}={'null' if choice is None else repr(choice)}"

        overrides = [word(*pair) for pair in groups.items()]
        if (key := (name, *overrides)) in self._composed:
            return self._composed[key]
        repository = self._theirs if name else self._ours
        try:
            with warnings.catch_warnings(action="ignore"):
                parsed = self._parser.parse_overrides(overrides)
                found = create_defaults_list(repository, name or "config", parsed, True, False)
                config = self._loader._compose_config_from_defaults_list(found.defaults, repository)
        except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
            cause = str(error).partition("\n\n")[0]
            if re.search("hydra.(job|hydra)_logging", cause):
                cause = "aeroexp does its own logging, so remove the choices of Hydra's"
            raise UserError(f"Cannot compose {' '.join(overrides) or name}: {cause}") from error
        choices = {group: str(choice) for group, choice in found.overrides.known_choices.items()}
        files = [(str(d.config_path), str(d.package), str(d.parent)) for d in found.defaults]
        return self._composed.setdefault(key, Composition(_plain(config), choices, files))


def _plain(config: Any) -> Any:
    return OmegaConf.to_container(config)

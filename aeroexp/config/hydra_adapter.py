"""The only module that touches Hydra: its override grammar and its config composition.

It keeps clear of Hydra's global state, so it works inside a caller's own Hydra app.
"""

import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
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
    def _find_object_source(
        self, config_path: str, object_type: ObjectType | None
    ) -> ConfigSource | None:
        # The user's conf/ adds choices, but a config.yaml there is some other app's.
        if config_path == "config" and object_type == ObjectType.CONFIG:
            return self.sources[-1]
        return super()._find_object_source(config_path, object_type)

    def get_schema_source(self) -> ConfigSource:
        """An empty one: the schemas in Hydra's global ConfigStore are the caller's, not ours."""
        return FileConfigSource("schema", f"file://{os.devnull}")


class Catalogue:
    """The config groups: those in the working folder's `conf/`, then aeroexp's own."""

    def __init__(self) -> None:
        Plugins.instance()  # registers the file:// and pkg:// sources
        search_path = ConfigSearchPathImpl()
        search_path.append("main", f"file://{Path.cwd() / 'conf'}")
        search_path.append("main", "pkg://aeroexp.conf")
        self._loader = ConfigLoaderImpl(search_path)
        self._files = _Repository(search_path)
        self._repository = CachingConfigRepository(self._files)
        self._parser = OverridesParser.create()
        self._composed: dict[tuple[str, ...], tuple[dict[str, Any], dict[str, str]]] = {}

    def is_group(self, key: str) -> bool:
        return "." not in key and self._files.group_exists(key.lstrip("+~"))

    def choices(self, group: str) -> list[str]:
        with warnings.catch_warnings(action="ignore"):  # about .yml files, which Hydra cannot load
            names = self._files.get_group_options(group, ObjectType.CONFIG)
        return [name for name in names if self._files.config_exists(f"{group}/{name}")]

    def parse(self, overrides: Iterable[str]) -> dict[str, Any]:
        """`{key: value}`, a key keeping its `+`, `++` or `~`. A sweep is a Choices or Interval."""
        parsed = {}
        for override in overrides:
            key, equals, text = override.partition("=")
            if not equals and not key.startswith("~"):
                raise UserError(f"'{override}' is not an override. Write key=value, as in seed=1.")
            parsed[key] = self._value(key, text) if text else None
        return parsed

    def _value(self, key: str, text: str) -> Any:
        # Hydra's grammar would split a path at a comma, and reject brackets or Chinese.
        is_path = key.endswith("root") or any(mark in text for mark in "/\\")
        if is_path and len(text) < 1024 and Path(text).expanduser().exists():
            return text
        try:
            override = self._parser.parse_override(f"{key}={text}")
        except HydraException as error:
            if is_path or not any(mark in text for mark in "[]{}()'\","):
                return text
            raise UserError(f"Cannot read {key}={text}. If it is text, quote it.") from error
        value: Any = override.value()
        if isinstance(value, types.IntervalSweep):
            assert value.start is not None and value.end is not None
            return Interval(value.start, value.end, "log" in value.tags)
        if isinstance(value, types.Glob):
            return Choices(tuple(value.filter(self.choices(key))))
        if override.is_sweep_override():
            plain = override.sweep_iterator(transformer=types.Override._convert_value)
            return Choices(tuple(plain))
        return value

    def compose(self, groups: dict[str, str]) -> tuple[dict, dict[str, str]]:
        """The unresolved config for some group choices, and the choice in force in each group."""
        for key, choice in groups.items():
            group = key.lstrip("+~")
            if choice not in (known := self.choices(group)):
                raise UserError(
                    f"There is no {group} '{choice}'. {suggest(str(choice), known)} "
                    f"Your own goes in conf/{group}/{choice}.yaml."
                )
        overrides = tuple(f"{key}='{choice}'" for key, choice in groups.items())
        if overrides not in self._composed:
            self._composed[overrides] = self._compose(overrides)
        return self._composed[overrides]

    def _compose(self, overrides: Sequence[str]) -> tuple[dict, dict[str, str]]:
        try:
            with warnings.catch_warnings(action="ignore"):
                parsed = self._parser.parse_overrides(list(overrides))
                found = create_defaults_list(self._repository, "config", parsed, False, False)
                config = self._loader._compose_config_from_defaults_list(
                    found.defaults, self._repository
                )
        except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
            cause = str(error).partition("\n\n")[0]
            raise UserError(f"Cannot compose {' '.join(overrides)}: {cause}") from error
        plain: Any = OmegaConf.to_container(config)
        return plain, {key: str(name) for key, name in found.overrides.known_choices.items()}

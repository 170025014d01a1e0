"""From a recipe to a job: a plain description of one run, with its fingerprint."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from aeroexp.config.build import construct, targets, with_floats
from aeroexp.config.components import open_dataset
from aeroexp.config.compose import GROUPS, Config, Recipe, flatten
from aeroexp.errors import UserError
from aeroexp.io.files import digest, remembered
from aeroexp.provenance import identity, project
from aeroexp.provenance.identity import Identity
from aeroexp.provenance.sources import Code, code_of
from aeroexp.resources import Resources
from aeroexp.runner.hardware import Profile
from aeroexp.tasks.base import Dataset

# In every fingerprint: what builds a run's objects, and what fits and scores them.
ALWAYS_USED = ("aeroexp.config.build", "aeroexp.runner.compute")


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    identity: Identity
    profile: Profile
    uses_torch: bool
    folder: Path  # the user's working folder
    code: Code

    @property
    def config(self) -> Config:
        return self.recipe.config

    @property
    def resources(self) -> Resources:
        """What the profile comes to on the machine that asks. It is no part of the fingerprint."""
        return self.profile.resolve(self.uses_torch)

    @property
    def root(self) -> Path | None:
        root = self.config["dataset"].get("root")
        return None if root is None else Path(root)

    @property
    def overridden(self) -> dict[str, str]:
        """The groups' settings that were given, each with its value in brief."""
        flat = flatten(self.config)
        return {key: _brief(flat[key]) for key in self.recipe.changed if "." in key and key in flat}

    @property
    def name(self) -> str:
        """For people: `svm C=0.1 on caltech101 + corruptions, seed 0`."""
        settings = self.overridden

        def part(group: str) -> str:
            keys = [key for key in settings if key.startswith(f"{group}.")]
            words = [f"{key.partition('.')[2]}={settings[key]}" for key in keys]
            return " ".join([self.recipe.names[group], *words])

        augmentation = f" + {part('augmentation')}" if self.config["augmentation"] else ""
        return f"{part('method')} on {part('dataset')}{augmentation}, seed {self.config['seed']}"


def _brief(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(_brief, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value).rpartition(os.sep)[2]


@dataclass(frozen=True)
class _TopLevel:
    seed: int
    force: bool
    experiment: str


class Planner:
    """Plans jobs, reading each distinct dataset and set of sources once."""

    def __init__(self) -> None:
        project.import_from(Path.cwd())
        self._code: dict[tuple[str, ...], Code] = {}
        self._data: dict[str, dict[str, str]] = {}
        self._typed_configs: dict[str, Config] = {}
        self.on_new_settings: Callable[[], None] = lambda: None  # ones that were never planned here

    def plan(self, recipe: Recipe) -> Job:
        config = recipe.config
        top = construct(_TopLevel, {k: config[k] for k in ("seed", "force", "experiment")}, "")
        if not 0 <= top.seed < 2**32:
            raise UserError(f"seed={top.seed} will not do. Expected: 0 to {2**32 - 1}.")
        for group in ("dataset", "method"):
            if "_target_" not in config[group]:
                raise UserError(f"conf/{group}/{recipe.names[group]}.yaml needs a _target_.")
        names = tuple(targets(config))
        code = self._code_of(*names, *ALWAYS_USED)
        config = config | {group: self._typed(config[group]) for group in GROUPS[:3]}
        recipe = replace(recipe, config=config)
        uses_torch = "torch" in self._code_of(*targets(config["method"])).versions
        settings = recipe.output.masked(flatten(config)) if recipe.output else flatten(config)
        settings |= {f"environment.{name}": digest(v) for name, v in recipe.environment.items()}
        found = Identity(
            identity.portable_settings(settings),
            self._data_of(recipe),
            identity.code_hashes(code, names),
            identity.versions(code),
        )
        return Job(recipe, found, profile_of(config), uses_torch, Path.cwd(), code)

    def _typed(self, config: Config) -> Config:
        """It takes an import to read annotations, so the answer is kept for the next command."""
        code = self._code_of(*targets(config), with_floats.__module__)
        key = digest(repr(config), identity.code_hashes(code, targets(config)), code.versions)

        def typed() -> str:
            self.on_new_settings()
            with project.only_importing(code):
                return yaml.safe_dump(with_floats(config), sort_keys=False)

        if key not in self._typed_configs:
            self._typed_configs[key] = yaml.safe_load(remembered(key, typed))
        return self._typed_configs[key]

    def _code_of(self, *names: str) -> Code:
        if names not in self._code:
            project.refresh(names)
            self._code[names] = code_of(names)
        return self._code[names]

    def _data_of(self, recipe: Recipe) -> dict[str, str]:
        key = digest(recipe.config["dataset"])
        if key not in self._data:
            self._data[key] = data_hashes(open_dataset(recipe), recipe.config)
        return self._data[key]


def profile_of(config: Config) -> Profile:
    return construct(Profile, config["hardware_profile"], "hardware_profile")


def data_hashes(dataset: Dataset, config: Config) -> dict[str, str]:
    root, test_root = map(config["dataset"].get, identity.ROOTS)
    return identity.dataset_hashes(
        dataset.files(), Path(root or "."), test_root and Path(test_root)
    )

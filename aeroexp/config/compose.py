"""From overrides to a plain, resolved config."""

import copy
import itertools
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from aeroexp.config import hydra_node
from aeroexp.config.build import locate, targets
from aeroexp.config.hydra_adapter import Catalogue, Choices, Interval
from aeroexp.config.hydra_node import Output
from aeroexp.errors import UserError, suggest
from aeroexp.io.files import data_dir
from aeroexp.io.hub import revision
from aeroexp.provenance import project
from aeroexp.provenance.identity import ROOTS

GROUPS = ("dataset", "method", "augmentation", "hardware_profile")
Config = dict[str, Any]
Overrides = dict[str, Any]

_TOP_LEVEL = {*GROUPS, "seed", "force", "experiment"}
# Below these, any key may be set without a +.
_OPEN = (
    "method.trainer.",
    "hydra.launcher.ray.",
    "hydra.sweeper.sampler.",
    "hydra.sweeper.params.",
)
# Any dataset has these, whether or not its file lists them.
DATASET_KEYS = ("limit", "train_per_class", "test_root")
_RESOLVERS: dict[str, Any] = {"data_dir": lambda: str(data_dir()), "hub_revision": revision}

for _name, _resolver in _RESOLVERS.items():
    OmegaConf.register_new_resolver(_name, _resolver, replace=True)


@dataclass(frozen=True)
class Recipe:
    """A run as the user asked for it."""

    config: Config
    names: dict[str, str]  # the choice in each group
    about: Config  # the dataset's title, credit, terms and downloads
    changed: list[str]  # the keys that were overridden
    seeded: list[str]  # the keys that follow `seed`
    environment: dict[str, str] = field(default_factory=dict)  # hydra.job.env_set
    output: Output | None = None


@dataclass(frozen=True)
class Whole:
    """An override that replaces a part of the config, where a dict would be merged into it."""

    name: str
    config: Config


def unresolved(catalogue: Catalogue, overrides: Overrides, number: int | None = None) -> Config:
    """The whole config, `hydra` included. `number` is the job's place in a sweep."""
    objects = {k: v.name for k, v in overrides.items() if k in GROUPS and isinstance(v, Whole)}
    groups = {k: v for k, v in overrides.items() if catalogue.is_group(k) and k not in objects}
    composition = catalogue.compose(groups)
    config = composition.config
    if "function" in (own := config["augmentation"] or {}) and "_target_" not in own:
        usual = catalogue.compose({"augmentation": "custom"}).config["augmentation"]
        config = config | {"augmentation": usual | own}
    raw = overridden(config, {k: v for k, v in overrides.items() if k not in groups})
    hydra_node.complete(raw["hydra"], composition.choices | objects, overrides, number)
    raw["hydra"]["job"]["config_name"] = catalogue.config_name or "config"
    return raw


def compose(catalogue: Catalogue, overrides: Overrides, number: int | None = None) -> Recipe:
    raw = unresolved(catalogue, overrides, number)
    _refuse_stray_keys(raw)
    names, job = raw["hydra"]["runtime"]["choices"], {k: v for k, v in raw.items() if k != "hydra"}
    wants_folder = hydra_node.wants_folder(raw["hydra"], str(job))
    # Hydra's settings take longer to resolve than the job's, and are seldom needed.
    if wants_folder or raw["hydra"]["job"]["env_set"] or re.search(r"\$\{ *(hydra|now)", str(job)):
        config = resolved_with_hydra(catalogue, raw)
        hydra = config.pop("hydra")
    else:
        config, hydra = resolved(job), raw["hydra"]
    about = config["dataset"].pop("about", None) or {}
    for key in ROOTS:
        if (root := config["dataset"].get(key)) is not None:
            config["dataset"][key] = str(Path(str(root)).expanduser())
    return Recipe(
        config,
        {group: names[group] for group in GROUPS},
        {"title": names["dataset"], **about},
        [key.lstrip("+~") for key in overrides if not catalogue.is_group(key)],
        [key for key, value in flatten(job).items() if key == "seed" or value == "${seed}"],
        {name: str(value) for name, value in hydra["job"]["env_set"].items()},
        Output.of(hydra) if wants_folder else None,
    )


def resolved_with_hydra(catalogue: Catalogue, raw: Config, only: str | None = None) -> Config:
    return resolved(hydra_node.without_resolvers(raw, catalogue.started), only)


def _refuse_stray_keys(raw: Config) -> None:
    """A key of the user's own may stand at the top only as a value for `${key}`."""
    for key in raw.keys() - _TOP_LEVEL - {"hydra"}:
        if not re.search(rf"\$\{{[^}}]*\b{re.escape(key)}\b", str(raw)):
            name = next(iter(flatten({key: raw[key]})))
            raise UserError(
                f"Nothing reads the setting '{name}'. {suggest(key, _TOP_LEVEL)} "
                "A method's own settings go under method."
            )
    if raw["augmentation"] and "_target_" not in raw["augmentation"]:
        name = next(iter(flatten(raw["augmentation"])))
        raise UserError(f"Nothing reads 'augmentation.{name}': this augmentation has no _target_.")


def _register_resolvers(raw: Config) -> None:
    """Import the config's classes if it uses a resolver that their modules may register."""
    used = set(re.findall(r"\$\{\s*([\w.-]+)\s*:", str(raw))) - _RESOLVERS.keys()
    if any(not name.startswith("oc.") for name in used):
        job = {key: value for key, value in raw.items() if key != "hydra"}
        names = [name for name in targets(job) if "${" not in name]
        project.refresh(names)
        for name in names:
            locate(name)


def expand(overrides: Overrides) -> list[Overrides]:
    """Every combination of the swept values, the last key varying fastest."""
    for key, value in overrides.items():
        if isinstance(value, Interval):
            raise UserError(f"{key} is an interval, which needs hydra/sweeper=optuna.")
        if value == Choices(()):
            raise UserError(f"The sweep over {key} has no values.")
    options = [v.values if isinstance(v, Choices) else [v] for v in overrides.values()]
    return [dict(zip(overrides, values, strict=True)) for values in itertools.product(*options)]


def overridden(config: Config, values: Overrides) -> Config:
    """A copy with Hydra's rules applied: `key` changes, `+key` adds and `~key` removes."""
    config = copy.deepcopy(config)
    for prefixed, value in values.items():
        key = prefixed.lstrip("+~")
        *parents, last = key.split(".")
        node: Any = config
        is_open = key.startswith(_OPEN) or (parents == ["dataset"] and last in DATASET_KEYS)
        adds = prefixed.startswith("+") or (is_open and prefixed[0] != "~")
        merges = not isinstance(value, Whole)
        value = value if merges else copy.deepcopy(value.config)
        for parent in parents:
            node = _child(node, parent, create=adds)
        if isinstance(node, list) and last.isdigit() and int(last) < len(node):
            node[int(last)] = value
        elif not isinstance(node, dict) or (last not in node and not adds):
            raise UserError(_unknown_key(key, config))
        elif prefixed.startswith("~"):
            del node[last]
        elif merges and isinstance(value, dict) and isinstance(node.get(last), dict):
            node[last] = OmegaConf.to_container(OmegaConf.merge(node[last], value))
        else:
            node[last] = value
    return config


def _child(node: Any, key: str, create: bool) -> Any:
    if isinstance(node, list):
        return node[int(key)] if key.isdigit() and int(key) < len(node) else None
    if isinstance(node, dict):
        if create and not isinstance(node.get(key), dict | list):
            node[key] = {}
        return node.get(key)
    return None


def _unknown_key(key: str, config: Config) -> str:
    group, _, rest = key.partition(".")
    if group == "hydra" and (reason := hydra_node.why_not(rest)):
        return reason
    if rest and isinstance(config.get(group), dict):
        known = [name for name in flatten(config[group]) if not name.startswith(("_", "about."))]
        known = list({*known, *DATASET_KEYS}) if group == "dataset" else known
        hint = suggest(rest, known) if known else f"This {group} has no settings."
        return f"There is no setting '{key}'. {hint} To add one, write +{key}=..."
    return f"There is no setting '{key}'. {suggest(group, config)}"


def resolved(raw: Config, only: str | None = None) -> Config:
    """With its interpolations filled in: the whole config, or the part under one key."""
    part = raw if only is None else {only: raw[only]}
    if missing := [key for key, value in flatten(part).items() if value == "???"]:
        raise UserError(f"{missing[0]} is not set. Add {missing[0]}=... to the command.")
    _register_resolvers(raw)
    try:
        whole = OmegaConf.create(raw)
        config: Any = OmegaConf.to_container(whole[only] if only else whole, resolve=True)
    except OmegaConfBaseException as error:
        raise UserError(f"Cannot resolve {error.full_key}: {str(error).splitlines()[0]}") from error
    return config


def flatten(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """`{"method.C": 1.0, ...}`; lists stay whole."""
    flat: dict[str, Any] = {}
    for key, value in config.items():
        if isinstance(value, Mapping) and value:
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat

"""The config's `hydra` part: what it says of a job, and the folder that a job may ask for."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self

import yaml

from aeroexp.errors import UserError, suggest

_USUAL_FOLDERS = [f"{top}/${{now:%Y-%m-%d}}/${{now:%H-%M-%S}}" for top in ("outputs", "multirun")]
_KEYS = {
    "": {"mode", "searchpath", "run", "sweep", "output_subdir", "job", "launcher", "sweeper"},
    "run": {"dir"},
    "sweep": {"dir", "subdir"},
    "job": {"name", "chdir", "env_set", "env_copy", "config"},
}
_CANNOT_APPLY = {
    "callbacks": "Hydra's callbacks are not run. Lightning's go in method.trainer.callbacks",
    "help": "aeroexp has its own help",
    "hydra_help": "aeroexp has its own help",
    "hydra_logging": "aeroexp does its own logging",
    "job_logging": "aeroexp does its own logging",
    "verbose": "use --debug for the whole traceback",
}


def why_not(key: str) -> str | None:
    reason = _CANNOT_APPLY.get(key.partition(".")[0])
    return reason and f"hydra.{key} cannot apply: {reason}."


def complete(
    hydra: dict[str, Any], choices: dict[str, str], overrides: Mapping[str, Any], number: int | None
) -> None:
    """Check the settings, and add what Hydra fills in for each job."""
    for section, known in _KEYS.items():
        for key in (hydra[section] if section else hydra).keys() - known:
            name = f"{section}.{key}".lstrip(".")
            raise UserError(why_not(name) or f"Nothing reads 'hydra.{name}'. {suggest(key, known)}")
    job = hydra["job"]
    if job["chdir"]:
        raise UserError(
            "hydra.job.chdir cannot apply: a run stays in the project's folder, so that relative "
            "paths mean the same in every run. Write to ${hydra:runtime.output_dir} instead."
        )
    if unset := [name for name in job["env_copy"] if name not in os.environ]:
        raise UserError(f"hydra.job.env_copy names {unset[0]}, which is not set.")
    job["env_set"] |= {name: os.environ[name] for name in job["env_copy"]}
    task = {k: v for k, v in overrides.items() if not k.lstrip("+~").startswith("hydra")}
    style = job["config"]["override_dirname"]
    named = [f"{k}{style['kv_sep']}{v}" for k, v in task.items() if k not in style["exclude_keys"]]
    job["override_dirname"] = style["item_sep"].join(sorted(named))
    job |= {"num": number or 0, "id": str(number or 0)}
    folder = "${hydra.run.dir}" if number is None else "${hydra.sweep.dir}/${hydra.sweep.subdir}"
    base = hydra["run" if number is None else "sweep"]["dir"]
    # A folder that starts with an interpolation may turn out to be absolute.
    folder = folder if str(base).startswith(("/", "${")) else f"${{hydra.runtime.cwd}}/{folder}"
    hydra["overrides"] = {"task": [f"{key}={value}" for key, value in task.items()]}
    hydra["runtime"] = {"cwd": str(Path.cwd()), "output_dir": folder, "choices": choices}


def wants_folder(hydra: Mapping[str, Any], job: str) -> bool:
    moved = [hydra["run"]["dir"], hydra["sweep"]["dir"]] != _USUAL_FOLDERS
    return moved or bool(re.search(r"hydra[:.] *(runtime\.output_dir|run\.dir|sweep\.)", job))


def without_resolvers(value: Any, now: datetime) -> Any:
    """`${hydra:...}` and `${now:...}` are rewritten, as their resolvers may be the caller's."""
    if isinstance(value, dict):
        return {key: without_resolvers(item, now) for key, item in value.items()}
    if isinstance(value, list):
        return [without_resolvers(item, now) for item in value]
    if not isinstance(value, str):
        return value
    value = re.sub(r"\$\{ *now *:([^}]*)\}", lambda m: now.strftime(m[1].strip("'\" ")), value)
    return re.sub(r"\$\{ *hydra *: *", "${hydra.", value)


@dataclass(frozen=True)
class Output:
    """A job's own folder, as Hydra makes it."""

    folder: Path
    spellings: list[str]  # of it and its sweep's folder in a config, the longest first
    config_folder: str | None
    overrides: list[str]

    @classmethod
    def of(cls, hydra: Mapping[str, Any]) -> Self:
        folders = hydra["runtime"]["output_dir"], hydra["run"]["dir"], hydra["sweep"]["dir"]
        spellings = sorted(map(str, folders), key=len, reverse=True)
        path = Path(folders[0]).absolute()
        return cls(path, spellings, hydra["output_subdir"], hydra["overrides"]["task"])

    def masked(self, value: Any) -> Any:
        """A setting without the folder's name, since where a run writes changes no result."""
        if isinstance(value, dict):
            return {key: self.masked(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.masked, value))
        for spelling in self.spellings if isinstance(value, str) else []:
            if spelling != "." and f"{value}/".startswith(f"{spelling}/"):
                return "${output_dir}" + value.removeprefix(spelling)
        return value

    def write(self, config: Mapping[str, Any], run_id: str, metrics: Mapping[str, float]) -> None:
        files = {"result.json": json.dumps({"run_id": run_id, "metrics": metrics}, indent=1)}
        if self.config_folder:
            for name, content in (("config", config), ("overrides", self.overrides)):
                files[f"{self.config_folder}/{name}.yaml"] = yaml.safe_dump(
                    content, sort_keys=False
                )
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text, "utf-8")

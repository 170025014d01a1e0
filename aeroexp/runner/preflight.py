"""Everything that can be found wrong with jobs before any of them starts."""

import re
from collections.abc import Sequence
from typing import Any

from aeroexp import resources
from aeroexp.config.build import build
from aeroexp.config.compose import Recipe
from aeroexp.errors import UserError
from aeroexp.io.files import digest
from aeroexp.provenance import project
from aeroexp.runner.hardware import has_gpu
from aeroexp.runner.plan import Job, open_dataset
from aeroexp.tasks.base import Task, require


def check(jobs: Sequence[Job], *, on_this_machine: bool = True, data: bool = True) -> None:
    """The configs first, since they are quick; then the data, each distinct set once."""
    for job in jobs:
        if job.resources.device == "cuda" and on_this_machine and not has_gpu():
            raise UserError("torch finds no CUDA device here. Use hardware_profile=cpu.")
        with project.only_importing(job.code):
            assemble(job.recipe)
    read = set()
    for job in {digest(job.config["dataset"]): job for job in jobs if data}.values():
        dataset = open_dataset(job.recipe)
        with resources.using(job.resources):
            if job.identity.data_hash not in read and (problems := dataset.problems()):
                raise UserError("\n  ".join([f"{len(problems)} bad file(s):", *problems]))
            read.add(job.identity.data_hash)
            dataset.splits()


def assemble(recipe: Recipe) -> tuple[Any, Any, Any]:
    """The dataset, the method and the augmentation (or None), checked to fit together."""
    dataset = open_dataset(recipe)
    task: Task = dataset.task
    for group in ("method", "augmentation"):
        own = re.match(r"aeroexp\.tasks\.(\w+)\.", recipe.config[group].get("_target_", ""))
        if own and own[1] != task.name and type(task).__module__.startswith("aeroexp."):
            raise UserError(
                f"The {group} {recipe.names[group]} is for {own[1]}, but the dataset "
                f"{recipe.names['dataset']} is for {task.name}. "
                "Choose both from one task: see `aeroexp list`."
            )
    method = build(recipe.config["method"], "method")
    try:
        method = task.adopt(method)
    except UserError as error:
        context = f"The dataset, {recipe.names['dataset']}, is for {task.name}."
        raise UserError(f"{error} {context}") from error
    augmentation = build(recipe.config["augmentation"], "augmentation") or None
    if augmentation is not None:
        require(augmentation, f"a {task.name} augmentation", *task.augmentation_interface)
    return dataset, method, augmentation

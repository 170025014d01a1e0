"""The dataset, method and augmentation that a recipe names, checked to fit together."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic

from aeroexp.config.build import build, construct, inherits_argument, names_argument
from aeroexp.config.compose import DATASET_KEYS, Recipe
from aeroexp.errors import UserError
from aeroexp.tasks.base import Augmentation, Data, Dataset, Method, Task
from aeroexp.tasks.contracts import adapt, original, refuse_near_misses
from aeroexp.tasks.corruption import CustomCorruption
from aeroexp.tasks.subsets import Sizes


@dataclass
class Components(Generic[Method, Data, Augmentation]):
    task: Task[Method, Data, Augmentation]
    method: Method
    dataset: Data
    augmentation: Augmentation | None


def open_dataset(recipe: Recipe) -> Dataset:
    root, name = recipe.config["dataset"].get("root"), recipe.names["dataset"]
    if root is not None and not Path(root).exists():
        fetch = (
            f", or get it with `aeroexp data fetch {name}`" if "downloads" in recipe.about else ""
        )
        raise UserError(
            f"The data for {name} is missing: {root} does not exist. "
            f"Set dataset.root or AEROEXP_DATA to where it is{fetch}."
        )
    config = dict(recipe.config["dataset"])
    # A class that takes one of these keys sees to it itself, as a generator draws k images a class.
    ours = {
        key: config.pop(key)
        for key in DATASET_KEYS
        if key in config and not inherits_argument(config["_target_"], key)
    }
    test_root = ours.pop("test_root", None)
    sizes = construct(Sizes, ours, "dataset")
    dataset = _built(config, sizes)
    if test_root is not None:
        if not Path(test_root).exists():
            raise UserError(f"dataset.test_root: {test_root} does not exist.")
        other = _built(config | {"root": test_root}, sizes) if root is not None else None
        adapt(dataset, Dataset, "a dataset").use_as_test(other)
    if sizes == Sizes():
        return dataset
    return dataset.task.narrowed(dataset, sizes, recipe.config["seed"])


def _built(config: dict[str, Any], sizes: Sizes) -> Dataset:
    dataset = build(config, "dataset")
    task = adapt(dataset, Dataset, "a dataset").task
    adapt(dataset, task.protocols[1], f"a {task.name} dataset")
    if sizes.limit:
        adapt(dataset, Dataset, "a dataset").expect_limit(sizes.limit)
    return dataset


def assemble(recipe: Recipe, opened: Dataset | None = None) -> Components:
    dataset = open_dataset(recipe) if opened is None else opened
    task, names = dataset.task, recipe.names
    for group in ("method", "augmentation"):
        own = re.match(r"aeroexp\.tasks\.(\w+)\.\w+\.", recipe.config[group].get("_target_", ""))
        if own and own[1] != task.name and type(task).__module__.startswith("aeroexp."):
            raise UserError(
                f"The {group} {names[group]} is for {own[1]}, but the dataset {names['dataset']} "
                f"is for {task.name}. Choose both from one task: see `aeroexp list`."
            )
    config = dict(recipe.config["method"])
    # A torch module that is the method itself leaves `trainer` to the wrapper that it gets.
    for_wrapper = "trainer" in config and not names_argument(config["_target_"], "trainer")
    arguments = build(config.pop("trainer"), "method.trainer") if for_wrapper else None
    method, augmentation = (
        build(config, "method"),
        build(recipe.config["augmentation"], "augmentation"),
    )
    if isinstance(augmentation, CustomCorruption):
        augmentation = task.corrupting(augmentation)
    for component, protocol in zip(
        (method, original(dataset), augmentation), task.protocols, strict=True
    ):
        if protocol:
            refuse_near_misses(component, protocol)
    adopted: Any = task.adopt(method)
    if for_wrapper:
        if adopted is method or "trainer" not in vars(adopted):
            raise UserError(f"method.trainer is for networks, and {names['method']} is none.")
        adopted = replace(adopted, trainer=arguments)
    try:
        method = task.check_method(adopted)
    except UserError as error:
        raise UserError(f"{error} The dataset, {names['dataset']}, is for {task.name}.") from error
    augmentation = None if augmentation == {} else task.check_augmentation(augmentation)
    return Components(task, method, dataset, augmentation)

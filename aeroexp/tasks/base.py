"""All that the runner, the store and the report know about a task."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol, TypeVar

import numpy as np
import pandas as pd

from aeroexp.errors import UserError
from aeroexp.provenance.sources import is_own
from aeroexp.tasks.metrics import Metric
from aeroexp.trainers.trainer import Trainer

T = TypeVar("T")
Part = Literal["val", "test"]
CLEAN = "clean"  # the condition of unaltered test data


class Dataset(Protocol):
    """Lazy: the constructor only stores and checks its arguments."""

    @property
    def task(self) -> "Task": ...

    def files(self) -> list[Path]:
        """Every file that it reads, labels included; none if it is generated. Decodes nothing."""

    def problems(self) -> list[str]:
        """A message for each bad file. The runner asks before any training, and stops on one."""

    def splits(self) -> pd.DataFrame:
        """A row per item: `item`, `part` (train, val or test) and `unit`."""

    def describe(self) -> str:
        """One sentence for the report: counts, groups, and any leak that was found."""


@dataclass
class Attachments:
    """What a run stores beside its predictions."""

    scalars: dict[str, float] = field(default_factory=dict)  # logged as metrics
    exhibits: dict[str, np.ndarray] = field(default_factory=dict)  # for figures; may show the data
    files: dict[str, str] = field(default_factory=dict)  # relative path -> text
    pixel_ranges: dict[str, list[float]] = field(default_factory=dict)  # of deep images


@dataclass
class Inspection:
    """What `aeroexp data check` shows beyond a dataset's description and problems."""

    counts: pd.DataFrame
    warnings: list[str]
    samples: list[tuple[str, np.ndarray]]  # caption and image, for the contact sheet


class Task(ABC):
    """A task's folder holds this class in `task.py`, and two modules found by their names.

    `figures.py` has `run_figures(run) -> dict[str, Figure]`, stored with every run, and
    `worst_cases(runs) -> Figure`, shown in every report.

    `usage.py` has `predict(method, source, output, *, ...) -> list[Path]`, whose keyword
    arguments are the `key=value` options of `aeroexp predict` and come as text;
    `serve(method, inputs: DataFrame) -> DataFrame` for exported models, with
    `example_inputs(dataset) -> DataFrame` to check them on; and `inspect(dataset) -> Inspection`.
    If a run's attachments have `pixel_ranges`, the first two also get those as `ranges`.

    They are not imported here, so that editing them makes no run stale.
    """

    name: ClassVar[str]
    metrics: ClassVar[Mapping[str, Metric]]  # the first one is the headline
    augmentation_interface: ClassVar[tuple[str, ...]]  # as for `require`
    # The dataset's settings that change what a test item asks, though not its name.
    test_settings: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def adopt(self, method: Any) -> Any:
        """Return the method, in an adapter if it needs one, or say how it breaks the interface."""

    def fit(self, method: Any, dataset: Any, augmentation: Any, trainer: Trainer) -> bool:
        """Fit the method in place. False if it has nothing to learn, and so nothing to save."""
        return False

    @abstractmethod
    def evaluate(self, method: Any, dataset: Any, augmentation: Any, part: Part) -> pd.DataFrame:
        """Predict one part under every condition; no rows if the dataset lacks the part.

        Besides the task's own columns there are `item`, `unit`, `condition` and `latency_ms`
        (NaN where not timed). Metrics are computed from these rows alone, and all but
        `latency_ms` must repeat exactly when the run is repeated.
        """

    def attachments(
        self, method: Any, dataset: Any, augmentation: Any, predictions: pd.DataFrame
    ) -> Attachments:
        return Attachments()


def require(component: object, role: str, *calls: str) -> None:
    """Check that `component` can be called in each way, such as `"locate(reference, patch)"`."""
    owner = type(component).__name__
    for call in calls:
        name, _, arguments = call.removesuffix(")").partition("(")
        function = getattr(component, name, None)
        if not callable(function):
            raise UserError(f"{owner} has no `{name}`: {role} needs {', '.join(calls)}.")
        try:
            inspect.signature(function).bind(*filter(None, arguments.split(",")))
        except TypeError as error:
            raise UserError(f"{owner}.{name} must be callable as {call}: {error}.") from error
        except ValueError:  # compiled functions have no signature to check
            continue


def is_deterministic(component: object) -> bool:
    """Whether it says that it does not depend on the seed. A subclass of ours must say so anew."""
    name, kind = "is_deterministic", type(component)
    declared_by = next((base for base in kind.__mro__ if name in vars(base)), kind)
    inherited = is_own(declared_by.__module__) and not is_own(kind.__module__)
    on_instance = name in getattr(component, "__dict__", ())
    return (on_instance or not inherited) and bool(getattr(component, name, False))


def set_apart(values: Mapping[str, T], taken: Collection[str]) -> dict[str, T]:
    """A method's own values, as `method/NAME` where the name is one that aeroexp reports."""
    return {
        f"method/{name}" if name.partition("/")[0] in taken else name: value
        for name, value in values.items()
    }


def companion(task: Task, name: Literal["figures", "usage"]) -> Any:
    """The module of that name beside the task's own."""
    return import_module(f"{type(task).__module__.rpartition('.')[0]}.{name}".lstrip("."))

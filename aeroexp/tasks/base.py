"""All that the runner, the store and the report know about a task."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, Protocol, TypeVar, cast

import numpy as np
import pandas as pd

from aeroexp.errors import UserError
from aeroexp.tasks.contracts import adapt, require
from aeroexp.tasks.metrics import Metric
from aeroexp.tasks.subsets import Sizes, Subset
from aeroexp.trainers.trainer import Trainer

if TYPE_CHECKING:
    from aeroexp.tasks.corruption import CustomCorruption

T = TypeVar("T")
Part = Literal["val", "test"]
CLEAN = "clean"  # the condition of unaltered test data


class Dataset(Protocol):
    """Lazy: the constructor only stores and checks its arguments."""

    task: ClassVar["Task"]

    @abstractmethod
    def files(self) -> list[Path]:
        """Every file that it reads, labels included; none if it is generated. Decodes nothing."""

    @abstractmethod
    def problems(self) -> list[str]:
        """A message for each bad file. The runner asks before any training, and stops on one."""

    @abstractmethod
    def splits(self) -> pd.DataFrame:
        """A row per item: `item`, `part` (train, val or test) and `unit`."""

    @abstractmethod
    def describe(self) -> str:
        """One sentence for the report: counts, groups, and any leak that was found."""

    def expect_limit(self, limit: int) -> None:
        """Called first under `dataset.limit`, so that it may leave unread what is not needed."""

    def use_as_test(self, other: Any) -> None:
        """Called first under `dataset.test_root`, with a dataset like itself of that folder."""
        raise UserError(
            f"dataset.test_root is for images to classify or pairs to match, in a folder that "
            f"aeroexp splits, and {type(self).__name__} is neither. Use dataset.root."
        )


class MayBeRandom(Protocol):
    is_deterministic: bool = False  # True if the seed changes nothing, so that one seed is enough


class HasConditions(Protocol):
    conditions: Sequence[str]  # the names under which the test part is scored


Method = TypeVar("Method")
Data = TypeVar("Data", bound=Dataset)
Augmentation = TypeVar("Augmentation")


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


class Task(ABC, Generic[Method, Data, Augmentation]):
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
    # The dataset's settings that change what a test item asks, though not its name.
    test_settings: ClassVar[tuple[str, ...]] = ()
    # Those of a method, a dataset and an augmentation: see `contracts`. With None for one, the
    # task gets that object as it is, and an augmentation is checked for `augmentation_interface`.
    protocols: ClassVar[tuple[Any, Any, Any]] = (None, Dataset, None)
    augmentation_interface: ClassVar[tuple[str, ...]] = ()  # as for `require`
    subset: ClassVar[type[Subset] | None] = None  # what a dataset becomes under `dataset.limit`

    def adopt(self, method: object) -> object:
        """The method that is run and saved: this one, or a wrapper of another library's model."""
        return method

    def check_method(self, method: object) -> Method:
        """The adopted method behind the task's protocol, or a `UserError` that says why not."""
        protocol, role = self.protocols[0], f"a {self.name} method"
        return adapt(method, protocol, role) if protocol else cast(Method, method)

    def corrupting(self, corruption: "CustomCorruption") -> object:
        """The augmentation that applies the user's function to this task's items."""
        raise UserError(f"augmentation=custom needs `corrupting` in {type(self).__name__}.")

    def check_augmentation(self, augmentation: object) -> Augmentation:
        protocol, role = self.protocols[2], f"a {self.name} augmentation"
        if not protocol:
            require(augmentation, role, *self.augmentation_interface)
            return cast(Augmentation, augmentation)
        adapted = adapt(augmentation, protocol, role)
        if isinstance(adapted.conditions, str) or not len(adapted.conditions):
            raise UserError(f"{type(adapted).__name__}.conditions must be a list of names.")
        return adapted

    def narrowed(self, dataset: Data, sizes: Sizes, seed: int) -> Data:
        """The dataset with fewer items."""
        if sizes.train_per_class:
            raise UserError(
                f"dataset.train_per_class is for classification, and this dataset is for "
                f"{self.name}. For fewer items, use dataset.limit."
            )
        if self.subset is None:
            raise UserError(f"dataset.limit needs a `subset` in {type(self).__name__}.")
        return cast(Data, self.subset(dataset, sizes, seed))

    def fit(
        self, method: Method, dataset: Data, augmentation: Augmentation | None, trainer: Trainer
    ) -> bool:
        """Fit the method in place. False if it has nothing to learn, and so nothing to save."""
        return False

    @abstractmethod
    def evaluate(
        self, method: Method, dataset: Data, augmentation: Augmentation | None, part: Part
    ) -> pd.DataFrame:
        """Predict one part under every condition; no rows if the dataset lacks the part.

        Besides the task's own columns there are `item`, `unit`, `condition` and `latency_ms`
        (NaN where not timed). Metrics are computed from these rows alone, and all but
        `latency_ms` must repeat exactly when the run is repeated.
        """

    def attachments(
        self,
        method: Method,
        dataset: Data,
        augmentation: Augmentation | None,
        predictions: pd.DataFrame,
    ) -> Attachments:
        return Attachments()


def conditions_of(augmentation: HasConditions | None) -> list[str]:
    return [CLEAN] if augmentation is None else list(augmentation.conditions)


def set_apart(values: Mapping[str, T], taken: Collection[str]) -> dict[str, T]:
    """A method's own values, as `method/NAME` where the name is one that aeroexp reports."""
    return {
        f"method/{name}" if name.partition("/")[0] in taken else name: value
        for name, value in values.items()
    }


def companion(task: Task, name: Literal["figures", "usage"]) -> Any:
    """The module of that name beside the task's own."""
    return import_module(f"{type(task).__module__.rpartition('.')[0]}.{name}".lstrip("."))

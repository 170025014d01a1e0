"""The trainer interface, and its scikit-learn backend."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

Model = TypeVar("Model")
CurveLogger = Callable[[Mapping[str, float], int], None]


def _discard(values: Mapping[str, float], step: int) -> None:
    """The logger of a trainer that belongs to no run."""


@dataclass(frozen=True)
class Trainer:
    """Fits any model for one run. Device and precision come from `resources.current()`."""

    seed: int = 0
    log: CurveLogger = _discard  # `log({"train/loss": 0.3}, epoch)` reaches MLflow at once
    checkpoints: Path | None = None  # this fit's own folder; it outlives an interruption

    @property
    def files(self) -> Path | None:
        """What is written here is stored with the run, under `training/`."""
        return self.checkpoints and self.checkpoints / "files"

    def fit(self, model: Model, train: Any, validation: Any = None, **options: Any) -> Model:
        """Fit `model` in place, on the backend that its type calls for, and return it."""
        backend(model, self, train, validation, **options)
        return model


@functools.singledispatch
def backend(model: Any, trainer: Trainer, train: Any, validation: Any, **options: Any) -> None:
    """scikit-learn's way: `model.fit(*train)`. Other backends register for their model type.

    A `fit` that names `validation` or `trainer` among its parameters is handed them too.
    """
    offered = {"validation": validation, "trainer": trainer}
    with_named_options(model.fit, offered)(*train, **options)


def with_named_options(function: Callable[..., Any], options: Mapping[str, object]) -> Any:
    """`function`, given those of the options that it names among its parameters."""
    named = inspect.signature(function).parameters
    return functools.partial(function, **{k: v for k, v in options.items() if k in named})

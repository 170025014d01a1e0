"""A corruption of the user's own, for any task: a function, tested at several strengths."""

import functools
import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from aeroexp.errors import UserError
from aeroexp.seeding import rng_for
from aeroexp.tasks.base import CLEAN

_LARGEST = 999_999  # beyond it, a condition's name would have a +, which MLflow refuses


@dataclass(kw_only=True, eq=False)
class CustomCorruption:
    """Each task has an augmentation that applies this to its own items."""

    function: Callable[[np.ndarray, float, np.random.Generator], np.ndarray]
    strengths: tuple[int | float, ...] | int | float
    name: Annotated[str, Field(pattern=r"^[A-Za-z]\w*$")] | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        plain = (
            self.function.func if isinstance(self.function, functools.partial) else self.function
        )
        self._called = getattr(plain, "__name__", type(plain).__name__)
        self._require_signature()
        strengths = self.strengths if isinstance(self.strengths, tuple | list) else [self.strengths]
        name = self.name or self._called.strip("_<>")
        self._strengths = {f"{name}_{strength:g}": strength for strength in strengths}
        in_range = all(abs(strength) <= _LARGEST for strength in strengths)
        if not in_range or not 0 < len(strengths) == len(self._strengths):
            raise UserError(
                f"augmentation.strengths={list(strengths)} will not do. Expected: one or more "
                "different numbers below a million, such as [0.2,0.5]."
            )
        self.conditions = (CLEAN, *self._strengths)
        self._repeated: set[str] = set()

    def __call__(
        self, image: np.ndarray, condition: str, *item: str | int, same_size: bool = True
    ) -> np.ndarray:
        """The image under a condition other than clean. `item` names it, for the generator."""

        def corrupted() -> np.ndarray:
            rng = rng_for(self.seed, "test", condition, *item)
            result = self.function(image.copy(), self._strengths[condition], rng)
            return self._checked(result, image.shape if same_size else None)

        result = corrupted()
        if condition not in self._repeated and not np.array_equal(result, corrupted()):
            raise UserError(
                f"augmentation.function: {self._called} gave two results for one image, so methods "
                "would be tested on different images. Draw all randomness from its argument `rng`."
            )
        self._repeated.add(condition)
        return result

    def _require_signature(self) -> None:
        try:
            if inspect.isclass(self.function):
                raise TypeError("it is a class")
            with suppress(ValueError):  # compiled
                inspect.signature(self.function).bind("image", "strength", "rng")
        except TypeError as error:
            raise UserError(
                f"augmentation.function must be a function {self._called}(image, strength, rng): "
                f"{error}."
            ) from error

    def _checked(self, result: Any, shape: tuple[int, ...] | None) -> np.ndarray:
        if not isinstance(result, np.ndarray):
            found = "None" if result is None else f"a {type(result).__name__}"
            fix = "Return the image as a NumPy array"
        elif result.dtype != np.uint8:
            found = f"an array of {result.dtype}"
            fix = "Return values from 0 to 255, as in image.clip(0, 255).astype(np.uint8)"
        elif result.shape[2:] != (3,) or not result.size or shape not in (None, result.shape):
            found = f"an array of shape {result.shape}"
            fix = f"Return an RGB image of shape {shape or '(height, width, 3)'}"
        else:
            return np.array(result, order="C")  # a copy, since the function may reuse its buffer
        raise UserError(f"augmentation.function: {self._called} returned {found}. {fix}.")

"""What a tracker, a dataset and an augmentation have. `contracts` says how to read these."""

import typing
from abc import abstractmethod
from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import ArrayLike

from aeroexp.tasks import base
from aeroexp.tasks.tracking.sequences import Sequence, Target
from aeroexp.tasks.tracking.trials import Protocol, Trial


class Tracker(base.MayBeRandom, typing.Protocol):
    """Frames are read-only `uint8` RGB arrays, and boxes are (x, y, w, h), 0-based.

    Each trial runs on its own deep copy.
    """

    replays: bool = False  # set by aeroexp, for a class that has `recorded`

    @abstractmethod
    def init(self, frame: np.ndarray, box: tuple[float, ...]) -> object: ...

    @abstractmethod
    def update(self, frame: np.ndarray) -> ArrayLike:
        """The box in the next frame, or four NaNs while the target is lost."""

    def explain(
        self, frame: np.ndarray, box: tuple[float, ...], mask: np.ndarray | None
    ) -> Mapping[str, np.ndarray | float]:
        """Called, untimed, at four frames of each target, with the true box and mask.

        Numbers become columns of the predictions, and arrays are kept for figures.
        """
        return {}

    def recorded(self, targets: list[Target], protocols: Collection[str]) -> list[Trial]:
        """Finished trials, as from result files. It takes the place of `init` and `update`."""
        raise NotImplementedError


class Dataset(base.Dataset, typing.Protocol):
    """`SequenceDataset` supplies all of this but `sequences`."""

    protocols: tuple[Protocol, ...]
    tre_starts: int

    @abstractmethod
    def sequences(self) -> list[Sequence]: ...

    @abstractmethod
    def part(self, part: str) -> list[Sequence]:
        """`val` or `test`."""


class Augmentation(base.HasConditions, typing.Protocol):
    @abstractmethod
    def apply(self, sequence: Sequence, condition: str) -> Sequence:
        """The frames under a condition, with the boxes to match. It is not asked for `clean`."""

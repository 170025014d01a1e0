"""What a matcher, a dataset and an augmentation have. `contracts` says how to read these."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Protocol

import numpy as np

from aeroexp.io.depth import Range
from aeroexp.tasks import base
from aeroexp.tasks.matching.queries import Example, Query
from aeroexp.trainers.trainer import Trainer


class Matcher(base.MayBeRandom, Protocol):
    learns: bool = False  # set by aeroexp, for a class that has a `fit`

    @abstractmethod
    def locate(self, reference: np.ndarray, patch: np.ndarray) -> tuple[float, float]:
        """The patch's top-left (x, y) in the reference, or a `Match`. Both are `uint8` RGB."""

    def fit(
        self,
        examples: Iterable[Example],  # has a length, and is decoded afresh on each pass
        *,
        validation: Iterable[Example] | None = None,
        trainer: Trainer | None = None,  # has the seed, logs curves and trains Lightning modules
    ) -> object:
        return self

    def scalars(self, queries: Sequence[Query]) -> Mapping[str, float]:
        """Numbers to log with the run. It gets three test queries."""
        return {}


class Dataset(base.Dataset, Protocol):
    """`Pairs` supplies all of this."""

    @abstractmethod
    def items(self, part: str, trained: bool = True) -> list[str]:
        """A part's patches. A method that was not `trained` may be validated on more."""

    @abstractmethod
    def queries(self, items: Iterable[str]) -> Iterator[Query]: ...

    @abstractmethod
    def pixel_ranges(self) -> dict[str, Range]:
        """How its images of more than 8 bits are scaled."""


class Augmentation(base.HasConditions, base.MayBeRandom, Protocol):
    @abstractmethod
    def test(self, query: Query, condition: str) -> Query:
        """A changed copy of the query. It must be the same for every method."""

    def train(self, query: Query) -> Query:
        """The query as `fit` sees it."""
        return query

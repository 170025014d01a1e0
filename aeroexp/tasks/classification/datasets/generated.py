"""Datasets that are drawn, not read."""

from abc import abstractmethod
from functools import cached_property, partial

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveInt

from aeroexp.provenance.sources import settings_digest
from aeroexp.seeding import rng_for
from aeroexp.tasks.classification.datasets.base import PARTS, ClassificationDataset
from aeroexp.tasks.classification.images import BY_PIXELS, Item

_KEPT_BYTES = 128 * 2**20  # of drawn images


class GeneratedDataset(ClassificationDataset):
    """A subclass names its `kinds` and draws one."""

    kinds: tuple[str, ...]

    def __init__(
        self,
        train_per_class: PositiveInt = 40,
        val_per_class: NonNegativeInt = 10,
        test_per_class: PositiveInt = 40,
        size: PositiveInt = 128,
        seed: int = 0,
    ) -> None:
        self.train_per_class, self.val_per_class = train_per_class, val_per_class
        self.test_per_class, self.size, self.seed = test_per_class, size, seed
        self._drawn: dict[str, np.ndarray] = {}

    @abstractmethod
    def draw(self, kind: str, rng: np.random.Generator) -> np.ndarray:
        """A `uint8` RGB image, (size, size, 3), that depends on nothing but `rng` and settings."""

    def index(self) -> pd.DataFrame:
        counts = self.train_per_class, self.val_per_class, self.test_per_class
        rows = [
            (f"{part}/{kind}/{number}", kind, part)
            for part, count in zip(PARTS, counts, strict=True)
            for kind in self.kinds
            for number in range(count)
        ]
        table = pd.DataFrame(rows, columns=["item", "label", "part"])
        return table.assign(unit=f"{self.seed}/" + table["item"])  # another seed, another image

    def item(self, id: str) -> Item:
        key = f"{self._settings}/{id}" if self._settings else BY_PIXELS
        return Item(id, key, partial(self._load, id))

    @cached_property
    def _settings(self) -> str | None:
        return settings_digest(self)

    def _load(self, id: str) -> np.ndarray:
        if id in self._drawn:
            return self._drawn[id].copy()
        kind = id.partition("/")[2].rpartition("/")[0]
        image = self.draw(kind, rng_for(self.seed, id))
        if len(self._drawn) * image.nbytes < _KEPT_BYTES:
            self._drawn[id] = image.copy()
        return image

"""What every classification dataset is: a table of items, and a way to load each."""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from aeroexp.io.depth import Range
from aeroexp.provenance.sources import is_own
from aeroexp.tasks.classification.images import BY_PIXELS, Images, Item
from aeroexp.tasks.classification.protocols import Dataset, Samples
from aeroexp.tasks.classification.task import Classification

PARTS = ("train", "val", "test")


class ClassificationDataset(Dataset):
    task = Classification()
    ap_variant: Literal["all-point", "11-point"] = "all-point"

    @abstractmethod
    def index(self) -> pd.DataFrame:
        """A row per image: `item` (its id), `label`, `part` and `unit`. It is asked for once."""

    @abstractmethod
    def item(self, id: str) -> Item: ...

    def files(self) -> list[Path]:
        return []

    def problems(self) -> list[str]:
        return []

    def warnings(self) -> list[str]:
        """Sentences on what could make a score mislead, such as a leak."""
        return []

    def labels(self, rows: pd.DataFrame) -> np.ndarray:
        return np.array(rows["label"].tolist(), str)

    @cached_property
    def pixel_ranges(self) -> dict[str, Range]:
        return {}

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.index()

    @cached_property
    def classes(self) -> list[str]:
        return sorted(self.table["label"].unique())

    def splits(self) -> pd.DataFrame:
        return self.table[["item", "part", "unit"]]

    def part(self, name: str) -> Samples:
        return self._samples(self.table[self.table["part"] == name])

    def _samples(self, rows: pd.DataFrame) -> Samples:
        items = list(map(self.item, rows["item"].tolist()))
        if not is_own(self.item.__module__):  # the user's loading may depend on anything
            items = [replace(item, key=item.key and BY_PIXELS) for item in items]
        return Samples(Images(items), self.labels(rows), rows["unit"].to_numpy())

    def describe(self) -> str:
        counts = self.table["part"].value_counts()
        parts = ", ".join(f"{counts[name]:,} {name}" for name in PARTS if name in counts)
        summary = (
            f"{len(self.table):,} images of {len(self.classes)} classes in "
            f"{self.table['unit'].nunique():,} groups ({parts}); MAP uses {self.ap_variant} AP."
        )
        return " ".join([summary, *self.warnings()])

"""What every classification dataset is: a table of items, and a way to load each."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from aeroexp.tasks.classification.images import Images, Item
from aeroexp.tasks.classification.task import Classification

PARTS = ("train", "val", "test")


@dataclass(frozen=True)
class Samples:
    images: Images
    labels: np.ndarray  # class names (n,), or (n, classes) of 1 present, 0 absent, -1 ignored
    units: np.ndarray


class ClassificationDataset(ABC):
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
    def table(self) -> pd.DataFrame:
        return self.index()

    @cached_property
    def classes(self) -> list[str]:
        return sorted(self.table["label"].unique())

    def splits(self) -> pd.DataFrame:
        return self.table[["item", "part", "unit"]]

    def part(self, name: str) -> Samples:
        rows = self.table[self.table["part"] == name]
        images = Images(map(self.item, rows["item"].tolist()))
        return Samples(images, self.labels(rows), rows["unit"].to_numpy())

    def describe(self) -> str:
        counts = self.table["part"].value_counts()
        parts = ", ".join(f"{counts[name]:,} {name}" for name in PARTS if name in counts)
        summary = (
            f"{len(self.table):,} images of {len(self.classes)} classes in "
            f"{self.table['unit'].nunique():,} groups ({parts}); MAP uses {self.ap_variant} AP."
        )
        return " ".join([summary, *self.warnings()])

"""Datasets of image files, and how they are split without a leak."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt

from aeroexp.errors import UserError
from aeroexp.io.cache import Stage
from aeroexp.io.files import digest, file_digest
from aeroexp.io.images import read_image, unreadable
from aeroexp.seeding import rng_for
from aeroexp.tasks.classification.datasets.base import ClassificationDataset
from aeroexp.tasks.classification.datasets.near_copies import near_copies
from aeroexp.tasks.classification.datasets.splitting import deal, linked
from aeroexp.tasks.classification.images import Images, Item

PART_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_USUAL_VAL_FRACTION = 0.15


@dataclass(kw_only=True, eq=False)
class FileDataset(ClassificationDataset):
    """A subclass lists its images. Where it gives no parts, whole groups are dealt out."""

    root: Path
    test_fraction: Annotated[float, Field(gt=0, lt=1)] = 0.2
    val_fraction: Annotated[float, Field(ge=0, lt=1)] | Literal["auto"] = "auto"
    folds: Annotated[int, Field(ge=2)] | None = None
    fold: NonNegativeInt = 0
    split_seed: int = 0
    copy_threshold: Annotated[float, Field(gt=0, le=1)] | None = 0.7

    def __post_init__(self) -> None:
        self.root = Path(self.root)
        self._notes: list[str] = []
        if self.fold >= (self.folds or 1):
            raise UserError(f"dataset.fold={self.fold} needs dataset.folds above {self.fold}.")

    @abstractmethod
    def listing(self) -> pd.DataFrame:
        """A row per image: `item` (its path from `folder`), `label`; maybe `part` and `group`."""

    @property
    def folder(self) -> Path:
        return self.root

    def files(self) -> list[Path]:
        return [path for path in self._paths.values() if path.is_file()]

    def item(self, id: str) -> Item:
        return Item(id, self._digests[id], partial(read_image, self._paths[id]))

    def problems(self) -> list[str]:
        paths, found = list(self._paths.values()), []

        def check() -> np.ndarray:
            found.extend(unreadable(paths))
            return np.array([len(found)])

        try:
            content = digest(list(self._digests.values()))
        except UserError:
            return unreadable(paths)
        failures = Stage(unreadable.__module__, "unreadable").one(content, check)[0]
        return found or (unreadable(paths) if failures else [])

    def index(self) -> pd.DataFrame:
        table = self._listing.copy()
        given = "part" in table
        table["unit"] = table["item"].to_numpy()[self._groups(table, given)]
        table["part"] = self._given_parts(table) if given else self._own_parts(table)
        fraction = self.val_fraction
        if fraction == "auto":
            fraction = 0 if given else _USUAL_VAL_FRACTION
        if fraction and "val" not in set(table["part"]):
            train = table[table["part"] == "train"]
            chosen = self._deal(train, [1 - fraction, fraction], "val") == 1
            table.loc[train.index[chosen], "part"] = "val"
        self._check_classes(table, given)
        return table

    def warnings(self) -> list[str]:
        table = self.table
        found = list(self._notes)
        trained = table["unit"].isin(table.loc[table["part"] == "train", "unit"])
        for part, leaked in trained.groupby(table["part"]):
            if part != "train" and leaked.any():
                found.append(
                    f"The given split leaks: {leaked.sum():,} of {len(leaked):,} {part} images "
                    "share a group, or are near-copies, with a training image."
                )
        if self.copy_threshold is None:
            found.append("Near-copies were not looked for.")
        return found

    def strata(self, rows: pd.DataFrame) -> np.ndarray:
        """What a split keeps in proportion."""
        return rows["label"].to_numpy()

    @cached_property
    def _listing(self) -> pd.DataFrame:
        return self.listing()

    @cached_property
    def _paths(self) -> dict[str, Path]:
        folder = self.folder
        return {id: folder / id for id in self._listing["item"].tolist()}

    @cached_property
    def _digests(self) -> dict[str, str]:
        return {id: file_digest(path) for id, path in self._paths.items()}

    def _groups(self, table: pd.DataFrame, given: bool) -> np.ndarray:
        """Identical files, declared groups and near-copies, joined wherever they overlap."""
        certain = [np.array(list(self._digests.values()))]
        certain += [table["group"].to_numpy()] if "group" in table else []
        if self.copy_threshold is None:
            return linked(*certain)
        images, labels = Images(map(self.item, self._paths)), table["label"].to_numpy(str)
        alike = near_copies(images, labels, self.copy_threshold)
        chains = pd.Series(alike).groupby(labels).transform("nunique").to_numpy()
        if not given and (whole := chains == 1).any():
            # Plain shapes, or a fixed camera: the search cannot tell a copy from a class-mate.
            alike[whole] = np.flatnonzero(whole)
            self._notes.append(
                f"All images of {_names(labels[whole])} look like copies of one. There only "
                "identical files were kept together, so the split may leak."
            )
        return linked(alike, *certain)

    def _given_parts(self, table: pd.DataFrame) -> np.ndarray:
        present = set(table["part"])
        if self.folds:
            raise UserError(f"{self.root} has its own split, so dataset.folds must be null.")
        if "train" not in present:
            raise UserError(f"The split of {self.root} has no training images.")
        if present == {"train"}:
            return self._own_parts(table)
        if "test" not in present:
            self._notes.append("There is no test part, so the val part is the test here.")
            return table["part"].replace("val", "test").to_numpy()
        return table["part"].to_numpy()

    def _own_parts(self, table: pd.DataFrame) -> np.ndarray:
        if self.folds:
            test = self._deal(table, [1 / self.folds] * self.folds, "test") == self.fold
        else:
            test = self._deal(table, [1 - self.test_fraction, self.test_fraction], "test") == 1
        shares = pd.Series(test).groupby(self.strata(table)).transform("mean").to_numpy()
        if (thin := shares < (1 / self.folds if self.folds else self.test_fraction) / 4).any():
            self._notes.append(
                f"Large groups leave few test images of {_names(self.strata(table)[thin])}."
            )
        return np.where(test, "test", "train")

    def _deal(self, rows: pd.DataFrame, shares: list[float], purpose: str) -> np.ndarray:
        rng = rng_for(self.split_seed, purpose)
        return deal(self.strata(rows), rows["unit"].to_numpy(), shares, rng)

    def _check_classes(self, table: pd.DataFrame, given: bool) -> None:
        classes = set(table["label"])
        if len(classes) < 2:
            raise UserError(f"{self.root} has only the class {_names(classes)}; two are needed.")
        untrained = classes - set(table.loc[table["part"] == "train", "label"])
        untested = classes - set(table.loc[table["part"] == "test", "label"])
        if given and untrained:
            raise UserError(
                f"The split of {self.root} has no training image of {_names(untrained)}."
            )
        if given and untested:
            self._notes.append(f"There is no test image of {_names(untested)}.")
        if not given and (small := untrained | untested):
            raise UserError(
                f"Too small to split: {_names(small)}. A class needs at least {self.folds or 2} "
                "images that are not copies of each other or in one group. Add some, or remove it."
            )


def _names(classes: Iterable[str]) -> str:
    return ", ".join(f"'{name}'" for name in sorted(set(classes)))

"""PASCAL VOC 2007: twenty classes, any number of them in an image."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from aeroexp.errors import UserError
from aeroexp.io.files import files_in, subfolders
from aeroexp.tasks.classification.datasets.files import FileDataset

_MARKS = {"1": 1, "-1": 0, "0": -1}  # VOC's present, absent and difficult


@dataclass(kw_only=True, eq=False)
class Voc2007(FileDataset):
    """trainval against test or, without the test archive, train against val."""

    ap_variant = "11-point"
    # Scores on VOC are set beside published ones, which all train on the official lists.
    given_split: Literal["clean", "exact", "ignore"] = "exact"

    @cached_property
    def classes(self) -> list[str]:
        lists = files_in(self._voc / "ImageSets" / "Main", {".txt"})
        names = [path.stem.removesuffix("_train") for path in lists if path.stem.endswith("_train")]
        if not names:
            raise UserError(
                f"{self._voc} has no class lists, such as ImageSets/Main/cat_train.txt."
            )
        return names

    def listing(self) -> pd.DataFrame:
        tables = [
            pd.DataFrame({"item": marks.index, "part": part}) for part, marks in self._marks.items()
        ]
        return pd.concat(tables, ignore_index=True).assign(label="")

    def files(self) -> list[Path]:
        lists = [
            self._list(name, split) for split in self._splits.values() for name in self.classes
        ]
        return super().files() + lists

    def labels(self, rows: pd.DataFrame) -> np.ndarray:
        return pd.concat(self._marks.values()).loc[rows["item"]].to_numpy(np.int8)

    def strata(self, rows: pd.DataFrame) -> np.ndarray:
        """Each image's rarest class."""
        present = self.labels(rows) == 1
        return np.array(self.classes)[(present / (1 + present.sum(axis=0))).argmax(axis=1)]

    def warnings(self) -> list[str]:
        return ["Images marked difficult are ignored.", *super().warnings()]

    def _check_classes(self, table: pd.DataFrame, given: bool) -> None:
        """A class may be missing from a part: MAP is over those that the test part has."""

    @cached_property
    def _voc(self) -> Path:
        for folder in (self.root / "VOCdevkit" / "VOC2007", self.root, *subfolders(self.root)):
            if (folder / "ImageSets").is_dir():
                return folder
        raise UserError(f"{self.root} has no VOCdevkit/VOC2007. Run: aeroexp data fetch voc2007")

    @cached_property
    def _splits(self) -> dict[str, str]:
        if self._list(self.classes[0], "test").exists():
            return {"train": "trainval", "test": "test"}
        return {"train": "train", "val": "val"}

    def _list(self, name: str, split: str) -> Path:
        return self._voc / "ImageSets" / "Main" / f"{name}_{split}.txt"

    @cached_property
    def _marks(self) -> dict[str, pd.DataFrame]:
        """For each part, (images, classes)."""
        below = (self._voc / "JPEGImages").relative_to(self.root).as_posix()
        found = {}
        for part, split in self._splits.items():
            marks = pd.DataFrame(
                {name: _read_list(self._list(name, split)) for name in self.classes}
            )
            for name in marks.columns[marks.isna().any()]:
                raise UserError(f"{self._list(name, split)} lacks images that other lists have.")
            found[part] = marks.rename(index=lambda id: f"{below}/{id}.jpg")
        return found


def _read_list(path: Path) -> dict[str, int]:
    try:
        words = path.read_text("utf-8-sig").split()
        return {id: _MARKS[mark] for id, mark in zip(words[::2], words[1::2], strict=True)}
    except (OSError, KeyError, ValueError) as error:
        raise UserError(f"Cannot read {path} as lines of an id and 1, 0 or -1: {error}") from error

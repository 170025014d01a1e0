"""Datasets of image files, and how they are split without a leak."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt

from aeroexp.errors import UserError
from aeroexp.io import depth
from aeroexp.io.files import digest, file_digest, path_of
from aeroexp.io.images import extents, read_image, unreadable
from aeroexp.provenance.cache import Stage
from aeroexp.provenance.identity import TEST_ROOT
from aeroexp.provenance.sources import code_digest
from aeroexp.seeding import rng_for
from aeroexp.tasks.classification.datasets.base import ClassificationDataset
from aeroexp.tasks.classification.datasets.given_split import without_leaks
from aeroexp.tasks.classification.datasets.near_copies import copies_and_clips
from aeroexp.tasks.classification.datasets.splitting import (
    USUAL_VAL_FRACTION,
    draw,
    fold_split,
    holdout_split,
)
from aeroexp.tasks.classification.images import Images, Item
from aeroexp.tasks.classification.protocols import Samples
from aeroexp.tasks.subsets import at_most
from aeroexp.vision.components import linked

# A trial reads this many images, or ten for each class and for each image that a part may have.
_TRIAL_IMAGES, _TRIAL_FACTOR = 1000, 10


@dataclass(kw_only=True, eq=False)
class FileDataset(ClassificationDataset):
    """A subclass lists its images. Where it gives no parts, whole groups are dealt out."""

    shareable: ClassVar[bool] = True  # between jobs, as it keeps no image that one has decoded

    root: Path
    test_fraction: Annotated[float, Field(gt=0, lt=1)] = 0.2
    val_fraction: Annotated[float, Field(ge=0, lt=1)] | Literal["auto"] = "auto"
    folds: Annotated[int, Field(ge=2)] | None = None
    fold: NonNegativeInt = 0
    reserve: bool = True
    split_seed: int = 0
    copy_threshold: Annotated[float, Field(gt=0, le=1)] | None = 0.7
    find_clips: bool = True
    given_split: Literal["clean", "exact", "ignore"] = "clean"

    _limit: int | None = field(default=None, init=False)
    _tested: "FileDataset | None" = field(default=None, init=False)  # of `test_root`

    def __post_init__(self) -> None:
        self.root = Path(self.root)
        self._notes: list[str] = []
        if self.fold >= (self.folds or 1):
            raise UserError(f"dataset.fold={self.fold} needs dataset.folds above {self.fold}.")
        if not (self.reserve or self.folds):
            raise UserError("dataset.reserve=false needs dataset.folds.")

    @abstractmethod
    def listing(self) -> pd.DataFrame:
        """A row per image: `item` (its path from `folder`), `label`; maybe `part` and `group`."""

    @property
    def folder(self) -> Path:
        return self.root

    def expect_limit(self, limit: int) -> None:
        self._limit = limit

    def use_as_test(self, other: Self) -> None:
        if self.folds:
            raise UserError("dataset.test_root is the test, so there can be no dataset.folds.")
        self._tested = other

    def files(self) -> list[Path]:
        images = [path for path in self._paths.values() if path.is_file()]
        return list(dict.fromkeys(images + self._tested.files())) if self._tested else images

    def part(self, name: str) -> Samples:
        if name != "test" or not (other := self._tested):
            return super().part(name)
        other.pixel_ranges = self.pixel_ranges
        rows = self.table[self.table["part"] == "test"]
        images, labels, units = other._samples(
            rows.assign(item=rows["item"].str.removeprefix(TEST_ROOT))
        )
        if labels.ndim == 2:  # a class that it lacks is ignored
            marks = pd.DataFrame(labels, columns=other.classes)
            labels = marks.reindex(columns=self.classes, fill_value=-1).to_numpy(labels.dtype)
        return Samples(Images(replace(i, id=TEST_ROOT + i.id) for i in images.items), labels, units)

    def item(self, id: str) -> Item:
        key = self._digests[id] + self._reading
        return Item(id, key, partial(read_image, self._paths[id], self.pixel_ranges))

    @cached_property
    def pixel_ranges(self) -> dict[str, depth.Range]:
        found = dict(zip(self._paths, extents(list(self._paths.values())), strict=True))
        untested = self.table.loc[self.table["part"] != "test", "item"]
        return depth.ranges_over(filter(None, map(found.get, untested)))

    @cached_property
    def _reading(self) -> str:
        return digest(code_digest(read_image.__module__), self.pixel_ranges)

    def problems(self) -> list[str]:
        paths, found = list(self._paths.values()), []

        def check() -> np.ndarray:
            with suppress(UserError):
                if self._copies_and_clips is not None:  # that search has decoded every file
                    return np.array([0])
            found.extend(unreadable(paths))
            return np.array([len(found)])

        try:
            content = digest(list(self._digests.values()))
        except UserError:
            return unreadable(paths)
        failures = Stage(unreadable.__module__, "unreadable").one(content, check)[0]
        return found or (unreadable(paths) if failures else [])

    def index(self) -> pd.DataFrame:
        table = self._images.copy()
        given = bool(self._tested) or self._has_split
        if given and self.test_fraction != type(self).test_fraction:
            self._notes.append("The split is the given one, so dataset.test_fraction is not used.")
        table["unit"] = table["item"].to_numpy()[self._groups(table)]
        table = self._given_parts(table) if given else table.assign(part=self._own_parts(table))
        self._check_classes(table, given)
        return table

    def warnings(self) -> list[str]:
        self.splits()  # making the split writes the notes
        unsought = ["Near-copies and clips were not looked for."] * (self.copy_threshold is None)
        scale = f"Deep images are scaled from {depth.described(self.pixel_ranges)}."
        return self._notes + unsought + [scale] * bool(self.pixel_ranges)

    def strata(self, rows: pd.DataFrame) -> np.ndarray:
        """What a split keeps in proportion."""
        return rows["label"].to_numpy()

    @cached_property
    def _listing(self) -> pd.DataFrame:
        table = self.listing()
        if self._limit is None:
            return table
        strata = table.get("part", "") + "/" + pd.Series(self.strata(table), table.index).map(str)
        enough = max(_TRIAL_IMAGES, _TRIAL_FACTOR * max(self._limit, strata.nunique()))
        if len(table) <= enough:
            return table
        self._notes.append(f"For a trial, only {enough:,} of {len(table):,} images were read.")
        kept = at_most(enough, {i: [s] for i, s in zip(table["item"], strata, strict=True)})
        return table[table["item"].isin(kept)].reset_index(drop=True)

    @property
    def _has_split(self) -> bool:
        parts = set(self._listing.get("part", []))
        return self.given_split != "ignore" and bool(parts - {"train"})

    @cached_property
    def _images(self) -> pd.DataFrame:
        """The listing, with that of `test_root` as its test part."""
        if not (other := self._tested):
            return self._listing
        own = self._listing if self._has_split else self._listing.assign(part="train")
        tested = other._listing.assign(item=TEST_ROOT + other._listing["item"], part="test")
        if own["item"].str.startswith(TEST_ROOT).any():
            raise UserError(
                f"dataset.test_root needs the name of {self.folder / TEST_ROOT}. Rename it."
            )
        multi_label = self.labels(own[:1]).ndim == 2
        known, asked = (
            (self.classes, other.classes) if multi_label else (own["label"], tested["label"])
        )
        if unknown := set(asked) - set(known):
            raise UserError(
                f"dataset.test_root has images of {_names(unknown)}, but {self.root} has no "
                "training image of that name. Rename such a class, or leave it out (for a folder, "
                "with dataset.exclude)."
            )
        self._notes += ["The test part is all of dataset.test_root."]
        self._notes += [f"In dataset.test_root: {note}" for note in other._notes]
        if unused := (own["part"] == "test").sum():
            self._notes.append(f"The {unused:,} test images of dataset.root are not used.")
        return pd.concat([own[own["part"] != "test"], tested], ignore_index=True)

    @cached_property
    def _paths(self) -> dict[str, Path]:
        folder, tested = self.folder, self._tested._paths if self._tested else {}
        paths = {TEST_ROOT + id: path for id, path in tested.items()}
        return {id: paths.get(id) or path_of(folder, id) for id in self._images["item"].tolist()}

    @cached_property
    def _digests(self) -> dict[str, str]:
        return {id: file_digest(path) for id, path in self._paths.items()}

    @cached_property
    def _copies_and_clips(self) -> np.ndarray | None:
        if self.copy_threshold is None:
            return None
        files, digests = list(self._paths.values()), list(self._digests.values())
        return copies_and_clips(self._images, files, digests, self.copy_threshold)

    def _groups(self, table: pd.DataFrame) -> np.ndarray:
        """Identical files, near-copies, clips and declared groups, joined wherever they overlap."""
        digests = list(self._digests.values())
        copies = linked(np.array(digests))
        others = []
        if "group" in table:  # an image without one is by itself
            others.append(table["group"].fillna("\0" + table["item"]).to_numpy())
        if self._copies_and_clips is not None:
            near, clips = self._copies_and_clips
            copies = linked(copies, near)
            # A row of copies looks like a clip too, but is no news.
            frames = pd.Series(copies).groupby(clips).transform("nunique").to_numpy() > 1
            if self.find_clips and frames.any():
                others.append(clips)
                self._notes.append(
                    f"{frames.sum():,} images are kept together as frames of "
                    f"{len(set(clips[frames])):,} clip(s)."
                )
        if (mixed := table["label"].groupby(copies).transform("nunique") > 1).any():
            group = table[copies == copies[mixed.argmax()]].drop_duplicates("label")
            self._notes.append(
                f"{mixed.sum():,} images have a copy with a different label, such as "
                f"{' and '.join(group['item'][:2])}."
            )
        return linked(copies, *others)

    def _given_parts(self, table: pd.DataFrame) -> pd.DataFrame:
        present = set(table["part"])
        if self.folds:
            raise UserError(
                f"{self.root} has its own split. Set dataset.folds=null to use it, or "
                "dataset.given_split=ignore to make folds of all its images."
            )
        if "train" not in present:
            raise UserError(f"The split of {self.root} has no training images.")
        if "test" not in present:
            self._notes.append("There is no test part, so the val part is the test here.")
            table["part"] = table["part"].replace("val", "test")
        trained = set(table.loc[table["part"] == "train", "label"])
        table, notes = without_leaks(table, exact=self.given_split == "exact")
        self._notes += notes
        train = (table["part"] == "train").to_numpy()
        if lost := trained - set(table.loc[train, "label"]):
            way_out = (
                "Name another dataset.test_root"
                if self._tested
                else "Set dataset.given_split=ignore to have a new split made"
            )
            raise UserError(
                f"The split of {self.root} leaks: every training image of {_names(lost)} shares a "
                f"group (copies, a clip, or one you declared) with a test image. {way_out}, or "
                "set dataset.given_split=exact to keep the leak."
            )
        usual = 0 if self._has_split else USUAL_VAL_FRACTION
        share = usual if self.val_fraction == "auto" else self.val_fraction
        if share and "val" not in set(table["part"]):
            rng, units = rng_for(self.split_seed, "val"), table["unit"].to_numpy()
            # Under `exact`, a training image may still share a group with a test image.
            spare = train & ~table["unit"].isin(units[table["part"] == "test"]).to_numpy()
            own = ~table["item"].str.startswith(TEST_ROOT).to_numpy() | (not self._tested)
            chosen = draw(self.strata(table[own]), units[own], spare[own], share, rng)
            table.loc[table.index[own][chosen], "part"] = "val"
        return table

    def _own_parts(self, table: pd.DataFrame) -> np.ndarray:
        strata, units = self.strata(table), pd.factorize(table["unit"])[0]
        val = USUAL_VAL_FRACTION if self.val_fraction == "auto" else self.val_fraction
        split: Callable[..., np.ndarray] = fold_split if self.folds else holdout_split
        settings: tuple[object, ...] = (
            (self.folds, self.fold, val, self.split_seed, self.reserve)
            if self.folds
            else (self.test_fraction, val, self.split_seed)
        )
        parts = Stage(split.__module__).one(
            digest(split.__name__, strata.tolist(), units.tolist(), settings),
            lambda: split(strata, units, *settings),
        )
        shares = pd.Series(parts == "test").groupby(strata).transform("mean").to_numpy()
        if (thin := shares < (1 / self.folds if self.folds else self.test_fraction) / 4).any():
            self._notes.append(f"Large groups leave few test images of {_names(strata[thin])}.")
        return parts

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
                "images that are not copies of one picture, frames of one clip or in one declared "
                "group. Add some, or remove it. If its images only look alike, set "
                "dataset.copy_threshold=null."
            )


def _names(classes: Iterable[str]) -> str:
    return ", ".join(f"'{name}'" for name in sorted(set(classes)))

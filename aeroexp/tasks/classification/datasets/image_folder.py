"""A folder for each class, maybe inside `train`, `val` and `test` folders."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from aeroexp.errors import UserError
from aeroexp.io.files import as_text, files_in, subfolders
from aeroexp.io.images import IMAGE_SUFFIXES, images_in
from aeroexp.tasks.classification.datasets.base import PARTS
from aeroexp.tasks.classification.datasets.files import FileDataset
from aeroexp.tasks.classification.datasets.split_folders import class_names, part_of, split_folders

# Formats that cannot be read are listed too, so that they are reported, not skipped.
_UNREAD = (".heic", ".heif", ".avif", ".jp2", ".jxl", ".dng", ".cr2", ".nef", ".arw")
_FORMATS = IMAGE_SUFFIXES.union(_UNREAD)


@dataclass(kw_only=True, eq=False)
class ImageFolder(FileDataset):
    """Folders that only wrap the classes, as an unpacked archive's do, are passed through."""

    exclude: tuple[str, ...] = ()
    group_pattern: re.Pattern[str] | None = None

    def listing(self) -> pd.DataFrame:
        top = self.class_root()
        folders = self._filled(top)
        homes = {f.name: self._unwrapped(f) if part_of(f.name) else f for f in folders}
        inside = {name: {f.name for f in self._filled(home)} for name, home in homes.items()}
        if parts := split_folders(inside, top):
            self._left_out([*images_in(top), *(f for f in folders if f.name not in parts)])
            tables = [self._classes_in(homes[name]).assign(part=parts[name]) for name in parts]
            table = pd.concat(tables, ignore_index=True)
        else:
            table = self._classes_in(top)
            self._read_parts_in_classes(table, top, inside)
        if self.group_pattern is not None:
            table["group"] = [_group_of(item, self.group_pattern) for item in table["item"]]
        return table

    def class_root(self) -> Path:
        top = self.root
        while len(inner := self._filled(top)) == 1 and self._filled(inner[0]):
            top = inner[0]
        return top

    def _unwrapped(self, folder: Path) -> Path:
        """`seg_train/seg_train` or `train/images`, but not a part's only class."""
        while len(inner := self._filled(folder)) == 1 and self._filled(inner[0]):
            if not (part_of(inner[0].name) or inner[0].name.lower() in ("images", "data")):
                break
            folder = inner[0]
        return folder

    def _read_parts_in_classes(
        self, table: pd.DataFrame, top: Path, inside: dict[str, set[str]]
    ) -> None:
        """Add the column `part` for a layout such as `cat/train/` and `cat/test/`."""
        divided = [name for name in inside if len(set(map(part_of, inside[name])) - {None}) > 1]
        if not divided:
            return
        depth = len(top.relative_to(self.root).parts) + 1
        table["part"] = [part_of("/".join(i.split("/")[:-1][depth:][:1])) for i in table["item"]]
        # Folders below the parts would be the true classes, unless they are a class's clips.
        below = {f.name for part in self._filled(top / divided[0]) for f in self._filled(part)}
        if not table["part"].isin(PARTS).all() or class_names(below):
            raise UserError(
                f"{top / divided[0]} holds a split, but lies where a class should. Point "
                "dataset.root at it or, if it is a class, put every class's images straight into "
                "its train, val and test folders."
            )

    def _filled(self, folder: Path) -> list[Path]:
        """The subfolders with an image somewhere below them."""
        return [inner for inner in self._folders_in(folder) if _has_image(inner)]

    def _folders_in(self, folder: Path) -> list[Path]:
        return [inner for inner in subfolders(folder) if inner.name not in self.exclude]

    def _classes_in(self, top: Path) -> pd.DataFrame:
        rows, skipped = [], images_in(top)
        for folder in self._folders_in(top):
            paths = files_in(folder, _FORMATS, recursive=True)
            below = folder.relative_to(self.root).as_posix()
            start = len(str(folder))
            rows += [(as_text(below + p.as_posix()[start:]), as_text(folder.name)) for p in paths]
            skipped += [] if paths else [folder]
        if not rows:
            raise UserError(
                f"{top} has no class folders with images. Put each class's images in a folder "
                "of its name, or list them in a table and use dataset=image_csv."
            )
        self._left_out(skipped)
        return pd.DataFrame(rows, columns=["item", "label"])

    def _left_out(self, paths: list[Path]) -> None:
        if names := [as_text(path.relative_to(self.root).as_posix()) for path in paths]:
            more = f" and {len(names) - 3} more" if len(names) > 3 else ""
            self._notes.append(f"Left out, as no class with images: {', '.join(names[:3])}{more}.")


def _has_image(folder: Path) -> bool:
    names = (name for _, _, files in os.walk(folder, followlinks=True) for name in files)
    return any(name[0] != "." and Path(name).suffix.lower() in _FORMATS for name in names)


def _group_of(item: str, pattern: re.Pattern[str]) -> str:
    if not (match := re.search(pattern, item)):
        raise UserError(f"dataset.group_pattern does not match the path {item}.")
    return match[match.lastindex or 0]

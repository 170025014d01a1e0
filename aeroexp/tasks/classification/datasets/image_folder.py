"""A folder for each class, maybe inside `train`, `val` and `test` folders."""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from aeroexp.errors import UserError
from aeroexp.io.files import files_in, subfolders
from aeroexp.io.images import IMAGE_SUFFIXES, images_in
from aeroexp.tasks.classification.datasets.files import PART_NAMES, FileDataset

_UNREAD_FORMATS = {".heic", ".heif", ".avif", ".jp2", ".jxl", ".dng", ".cr2", ".nef", ".arw"}


@dataclass(kw_only=True, eq=False)
class ImageFolder(FileDataset):
    """Folders that only wrap the classes, as an unpacked archive's do, are passed through."""

    exclude: tuple[str, ...] = ()
    group_pattern: re.Pattern[str] | None = None

    def listing(self) -> pd.DataFrame:
        top = self.class_root()
        folders = self._folders_in(top)
        parts = {f: PART_NAMES[f.name.lower()] for f in folders if f.name.lower() in PART_NAMES}
        # A folder of pictures called `train` is a class, like `car` and `ship`.
        if any(
            part == "train" and self._folders_in(f) and not images_in(f)
            for f, part in parts.items()
        ):
            self._left_out([folder for folder in folders if folder not in parts])
            tables = [self._classes_in(folder).assign(part=part) for folder, part in parts.items()]
            table = pd.concat(tables, ignore_index=True)
        else:
            table = self._classes_in(top)
        if self.group_pattern is not None:
            table["group"] = [_group_of(item, self.group_pattern) for item in table["item"]]
        return table

    def class_root(self) -> Path:
        top = self.root
        while len(inner := self._folders_in(top)) == 1 and len(self._folders_in(inner[0])) > 0:
            top = inner[0]
        return top

    def _folders_in(self, folder: Path) -> list[Path]:
        return [inner for inner in subfolders(folder) if inner.name not in self.exclude]

    def _classes_in(self, top: Path) -> pd.DataFrame:
        rows, skipped = [], images_in(top)
        for folder in self._folders_in(top):
            # Formats that cannot be read are listed too, so that they are reported, not skipped.
            paths = files_in(folder, IMAGE_SUFFIXES | _UNREAD_FORMATS, recursive=True)
            below = folder.relative_to(self.root).as_posix()
            start = len(str(folder))
            rows += [(below + path.as_posix()[start:], folder.name) for path in paths]
            skipped += [] if paths else [folder]
        if not rows:
            raise UserError(
                f"{top} has no class folders with images. Put each class's images in a folder "
                "of its name, or list them in a table and use dataset=image_csv."
            )
        self._left_out(skipped)
        return pd.DataFrame(rows, columns=["item", "label"])

    def _left_out(self, paths: list[Path]) -> None:
        if names := [path.relative_to(self.root).as_posix() for path in paths]:
            more = f" and {len(names) - 3} more" if len(names) > 3 else ""
            self._notes.append(f"Left out, as no class with images: {', '.join(names[:3])}{more}.")


def _group_of(item: str, pattern: re.Pattern[str]) -> str:
    if not (match := re.search(pattern, item)):
        raise UserError(f"dataset.group_pattern does not match the path {item}.")
    return match[match.lastindex or 0]

"""Finding and reading the ground truth of sequences on disk, without touching their frames."""

import re
from pathlib import Path

import numpy as np

from aeroexp.errors import UserError
from aeroexp.io.boxes import read_boxes, read_mot
from aeroexp.io.files import files_in, subfolders

TEXT_SUFFIXES = frozenset({".txt", ".csv"})
_BOX_FILE = re.compile(r"groundtruth(?:_rect)?[._ -]*(.*)", re.IGNORECASE)  # captures the target


def box_files(folder: Path) -> list[Path]:
    named = [path for path in files_in(folder, TEXT_SUFFIXES) if _BOX_FILE.fullmatch(path.stem)]
    return named or [p for p in (folder / "gt" / "gt.txt", folder / "gt.txt") if p.is_file()][:1]


def annotated_folders(root: Path) -> dict[str, Path]:
    """The folders at or below `root` that have box files, by sequence name."""
    if box_files(root):
        return {root.resolve().name: root}
    found: dict[str, Path] = {}
    for child in subfolders(root):
        for name, folder in (
            {child.name: child} if box_files(child) else annotated_folders(child)
        ).items():
            if found.setdefault(name, folder) != folder:
                raise UserError(f"Two sequences have one name: {found[name]} and {folder}.")
    return found


def read_targets(sequence: str, folder: Path, frames: int | None = None) -> dict[str, np.ndarray]:
    """Each target's boxes, under OTB's names: `Jogging-2` for `groundtruth_rect.2.txt`."""
    targets: dict[str, np.ndarray] = {}
    for path in box_files(folder):
        if not (match := _BOX_FILE.fullmatch(path.stem)):
            targets |= {f"{sequence}-{key}": boxes for key, boxes in read_mot(path, frames).items()}
        elif len(boxes := read_boxes(path)):  # OTB's Human4 has an empty file
            name = f"{sequence}-{match[1]}" if match[1] else sequence
            if targets.setdefault(name, boxes) is not boxes:
                raise UserError(f"{folder} has two box files for {name}. Keep one.")
    if not targets:
        raise UserError(f"The box files of the sequence {sequence}, in {folder}, are empty.")
    return targets

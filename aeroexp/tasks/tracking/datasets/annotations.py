"""Finding and reading the ground truth of sequences on disk, without touching their frames."""

import re
from pathlib import Path

import numpy as np

from aeroexp.errors import UserError
from aeroexp.io.boxes import from_disk, read_levels, read_mot, read_regions
from aeroexp.io.files import as_text, files_in, subfolders
from aeroexp.tasks.tracking.sequences import Target

TEXT_SUFFIXES = frozenset({".txt", ".csv"})
_BOX_FILE = re.compile(r"groundtruth(?:_rect)?[._ -]*(.*)", re.IGNORECASE)  # captures the target
# GOT-10k's and LaSOT's files that are 1 where the target is absent; GOT-10k's cover is 0 there.
_ABSENCE_FILES = ("absence.label", "full_occlusion.txt", "out_of_view.txt")
_COVER_FILE = "cover.label"
_VOT_FILES = ("sequence", "camera_motion.tag", "camera_motion.label")  # no other layout has them


def box_files(folder: Path) -> list[Path]:
    named = [path for path in files_in(folder, TEXT_SUFFIXES) if _BOX_FILE.fullmatch(path.stem)]
    return named or [p for p in (folder / "gt" / "gt.txt", folder / "gt.txt") if p.is_file()][:1]


def annotation_files(folder: Path) -> list[Path]:
    """Every file that bears on the sequence's boxes."""
    return box_files(folder) + _present(folder, *_ABSENCE_FILES, _COVER_FILE, *_VOT_FILES)


def _present(folder: Path, *names: str) -> list[Path]:
    return [path for path in files_in(folder) if path.name.lower() in names]


def annotated_folders(root: Path) -> dict[str, Path]:
    """The folders at or below `root` that have box files, by sequence name."""
    if box_files(root):
        return {as_text(root.resolve().name): root}
    found: dict[str, Path] = {}
    for child in subfolders(root):
        for name, folder in (
            {as_text(child.name): child} if box_files(child) else annotated_folders(child)
        ).items():
            if found.setdefault(name, folder) != folder:
                raise UserError(f"Two sequences have one name: {found[name]} and {folder}.")
    return found


def read_targets(sequence: str, folder: Path, frames: int | None = None) -> list[Target]:
    """The targets, under OTB's names: `Jogging-2` for `groundtruth_rect.2.txt`."""
    targets: list[Target] = []
    absences = _present(folder, *_ABSENCE_FILES, _COVER_FILE)
    is_vot = bool(_present(folder, *_VOT_FILES))
    for path in box_files(folder):
        if not (match := _BOX_FILE.fullmatch(path.stem)):
            tracks = read_mot(path, frames)
            targets += [Target(f"{sequence}-{key}", boxes) for key, boxes in tracks.items()]
            continue
        name = f"{sequence}-{as_text(match[1])}" if match[1] else sequence
        target = read_target(name, path, is_vot)
        if any(target.name == other.name for other in targets):
            raise UserError(f"{folder} has two box files for {target.name}. Keep one.")
        if len(target.boxes):  # OTB's Human4 has an empty file
            targets.append(target)
    if not targets:
        raise UserError(f"The box files of the sequence {sequence}, in {folder}, are empty.")
    if absences and len(targets) > 1:
        raise UserError(
            f"{absences[0]} does not say which of {len(targets)} targets is absent. Remove it, "
            "and write NaN,NaN,NaN,NaN for those frames in the box files."
        )
    for path in absences:
        mark_absent(targets[0], path)
    return targets


def read_target(name: str, path: Path, is_vot: bool = False) -> Target:
    regions, has_vot_lines = read_regions(path)
    zero_based = is_vot or has_vot_lines
    target = Target(name, from_disk(regions, zero_based), zero_based=zero_based)
    if target.present.any() and regions[target.present].max() <= 1:
        raise UserError(f"{path} holds fractions of the frame. Convert them to pixels.")
    return target


def mark_absent(target: Target, path: Path) -> None:
    """These benchmarks keep a box in frames where they say that the target cannot be seen."""
    is_cover = path.name.lower() == _COVER_FILE
    absent = read_levels(path, 8) == 0 if is_cover else read_levels(path, 1) == 1
    if len(absent) != len(target.boxes):
        raise UserError(
            f"{path} has {len(absent)} values, but {target.name} has {len(target.boxes)} boxes. "
            "It needs one for each."
        )
    if absent.all():
        raise UserError(f"{path} says that {target.name} is never seen. Correct or remove it.")
    target.boxes[absent] = np.nan

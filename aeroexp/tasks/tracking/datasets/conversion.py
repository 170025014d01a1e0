"""Box files for fetched sequences whose authors publish masks or MOT tracks instead."""

from pathlib import Path

import cv2
import numpy as np

from aeroexp.io.boxes import blank_empty, format_boxes
from aeroexp.io.files import subfolders
from aeroexp.io.images import images_in, read_mask


def write_box_files(root: Path, tracks: dict[str, list[int]]) -> None:
    """Give each sequence OTB's box files, so that every reader of the folder sees one truth.

    `tracks` has the ids to follow in each sequence that has a `gt/gt.txt` with 0-based boxes.
    """
    for folder in subfolders(root):
        if any(folder.glob("groundtruth_rect*")):
            continue
        if (masks := folder / "masks").is_dir():
            (folder / "groundtruth_rect.txt").write_text(format_boxes(_around_masks(masks)))
        for number, identity in enumerate(tracks.get(folder.name, []), 1):
            boxes = _track(folder, identity)
            (folder / f"groundtruth_rect.{number}.txt").write_text(format_boxes(boxes))


def _around_masks(folder: Path) -> np.ndarray:
    masks = (read_mask(path).astype(np.uint8) for path in images_in(folder))
    return blank_empty(np.array([cv2.boundingRect(mask) for mask in masks], float))


def _track(folder: Path, identity: int) -> np.ndarray:
    """Not through `read_mot`, which refuses a whole file for a flaw in another track."""
    rows = np.loadtxt(folder / "gt" / "gt.txt", delimiter=",", ndmin=2)
    rows = rows[rows[:, 1] == identity]
    boxes = np.full((len(images_in(folder / "img")), 4), np.nan)
    boxes[rows[:, 0].astype(int) - 1] = rows[:, 2:6]
    return boxes

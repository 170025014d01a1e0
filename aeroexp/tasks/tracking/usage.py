"""Tracking a box through a new video, and looking over a dataset."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from aeroexp.errors import UserError
from aeroexp.io.boxes import blank_empty, format_boxes, from_disk
from aeroexp.io.encoded import encoded, files_of
from aeroexp.io.files import as_text, replacing
from aeroexp.io.images import fit_ranges, read_image
from aeroexp.io.video import USUAL_RATE, frame_rate, write_video
from aeroexp.progress import progress
from aeroexp.tasks.base import Inspection
from aeroexp.tasks.tracking import trackers
from aeroexp.tasks.tracking.datasets.folders import Footage
from aeroexp.tasks.tracking.geometry import overlap
from aeroexp.tasks.tracking.metrics import BOX
from aeroexp.tasks.tracking.protocols import Dataset, Tracker

_SHEET, _EXAMPLES = 36, 3  # images
_TINY = 8  # pixels


def predict(method: Tracker, source: Path, output: Path, *, box: str) -> list[Path]:
    """Follow `box`, 1-based as in box files, through a video or a folder of frames."""
    try:
        first = from_disk(np.array(box.strip("[]()").split(","), float).reshape(1, 4))[0]
    except ValueError as error:
        raise UserError(f"box={box} must be four numbers: box=x,y,w,h.") from error
    if output.is_file():
        raise UserError(f"{output} is a file. Name a folder for the boxes and the video.")
    footage, name = Footage.at(source), as_text(source.resolve().stem)
    boxes_file, video = output / f"{name}.txt", output / f"{name}_tracked.mp4"
    boxes = []

    def annotated() -> Iterator[np.ndarray]:
        for frame, found in _follow(method, progress(footage.frames(), name, len(footage)), first):
            boxes.append(found)
            yield _with_boxes(frame, [found])

    write_video(
        video, annotated(), frame_rate(footage.files[0]) if footage.is_video else USUAL_RATE
    )
    with replacing(boxes_file) as file:
        file.write_text(format_boxes(np.array(boxes)))
    return [boxes_file, video]


def serve(method: Tracker, inputs: pd.DataFrame) -> pd.DataFrame:
    """A row a frame: `image`, an image file's bytes or those in base64, and the 0-based `x`, `y`,
    `w` and `h`, of which only the first row's are read. The answer has a box for each row.
    """
    if inputs.empty or not {"image", *BOX} <= set(inputs):
        raise UserError("The input needs a row a frame, with the columns image, x, y, w and h.")
    files = files_of(inputs, "image")
    frames = map(partial(read_image, ranges=fit_ranges(files)), files)
    first = blank_empty(inputs[BOX].head(1).to_numpy(float))[0]
    return pd.DataFrame([found for _, found in _follow(method, frames, first)], columns=BOX)


def example_inputs(dataset: Dataset) -> pd.DataFrame:
    sequence = dataset.part("test")[0]
    target = sequence.targets[0]
    frames = islice(sequence.frames(), target.first_frame, target.first_frame + _EXAMPLES)
    first = dict(zip(BOX, target.boxes[target.first_frame].astype(float), strict=True))
    return pd.DataFrame({"image": [encoded(frame) for frame in frames], **first})


def inspect(dataset: Dataset) -> Inspection:
    rows, warnings = [], []
    samples: list[tuple[str, np.ndarray]] = []
    for sequence in dataset.sequences():
        for number, _ in enumerate(sequence.frames()):  # `problems` sees no damage inside a file
            sequence.mask(number)
        frame = next(sequence.frames())
        height, width = frame.shape[:2]
        for target in sequence.targets:
            boxes = target.boxes[target.present]
            size = "{:.0f} x {:.0f}".format(*np.median(boxes[:, 2:], axis=0))
            absent = len(sequence) - len(boxes)
            rows.append((target.name, len(sequence), absent, size, target.scale_group))
            if outside := (overlap(boxes, np.array([0, 0, width, height])) == 0).sum():
                warnings.append(f"{target.name} has {outside} boxes wholly outside the frame.")
            if np.median(boxes[:, 2:].min(axis=1)) < _TINY:
                warnings.append(
                    f"{target.name} is mostly under {_TINY} px. Are its boxes in pixels?"
                )
        if len(samples) < _SHEET:
            shown = _with_boxes(frame, [target.boxes[0] for target in sequence.targets])
            small = (320, max(320 * height // width, 1))
            samples.append((sequence.name, cv2.resize(shown, small, interpolation=cv2.INTER_AREA)))
    counts = pd.DataFrame(rows, columns=["target", "frames", "absent", "median size", "scale"])
    return Inspection(counts, warnings, samples)


def _follow(
    method: Tracker, frames: Iterable[np.ndarray], box: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each frame with its box, which is NaN while the tracker has none."""
    if method.replays:
        raise UserError("This run read its boxes from files, and cannot track a new video.")
    tracker = trackers.fresh(method)
    for number, frame in enumerate(map(trackers.read_only, frames)):
        height, width = frame.shape[:2]
        if number:
            box = blank_empty(trackers.step(tracker, frame)[None])[0]
        elif overlap(box, np.array([0, 0, width, height])) > 0:
            trackers.start(tracker, frame, box)
        else:
            raise UserError(f"The box needs a size, and a place in the {width} x {height} frame.")
        yield frame, box


def _with_boxes(frame: np.ndarray, boxes: Iterable[np.ndarray]) -> np.ndarray:
    drawn = frame.copy()
    for box in boxes:
        if np.isfinite(box).all():
            corner_and_size = np.clip(np.rint(box), -(10**5), 10**5).astype(int).tolist()
            cv2.rectangle(drawn, corner_and_size, (255, 60, 0), max(len(frame) // 300, 2))
    return drawn

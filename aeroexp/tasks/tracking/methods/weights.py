"""The published networks that the learned trackers run."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from aeroexp import clock
from aeroexp.errors import UserError


class Weights(NamedTuple):
    download: str  # its name for `aeroexp data fetch`
    file: str


NANOTRACK_BACKBONE = Weights("nanotrack", "nanotrack_backbone_sim.onnx")
NANOTRACK_HEAD = Weights("nanotrack", "nanotrack_head_sim.onnx")
VITTRACK = Weights("vittrack", "object_tracking_vittrack_2023sep.onnx")


def read_network(
    folder: Path, weights: Weights, edit: Callable[[bytes], bytes] = bytes
) -> cv2.dnn.Net:
    """A network of the caller's own, from the file's bytes after `edit`. No trial is charged."""
    path, fix = Path(folder, weights.file), f"`aeroexp data fetch {weights.download}`"
    if not path.is_file():
        raise UserError(f"There are no weights at {path}. Run {fix}.")
    with clock.paused():
        try:  # from memory, since OpenCV cannot open every path on Windows
            return cv2.dnn.readNetFromONNX(np.frombuffer(edit(path.read_bytes()), np.uint8))
        except cv2.error as error:
            raise UserError(f"{path} is damaged. Delete its folder, and run {fix}.") from error

"""OTB's three protocols (Wu, Lim and Yang): where, and from which box, a tracker starts."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from aeroexp.tasks.tracking.geometry import around, centres
from aeroexp.tasks.tracking.sequences import Target

Protocol = Literal["ope", "tre", "sre"]
PROTOCOLS: tuple[Protocol, ...] = ("ope", "tre", "sre")
_TRE_SHORTEST = 20  # frames
# What is added to x, y, w and h, in tenths of the box's width and height.
_SRE_SHIFTS = {
    "left": (-1, 0, 0, 0),
    "right": (1, 0, 0, 0),
    "up": (0, -1, 0, 0),
    "down": (0, 1, 0, 0),
    "top_left": (-1, -1, 1, 1),
    "top_right": (0, -1, 1, 1),
    "bottom_left": (-1, 0, 1, 1),
    "bottom_right": (0, 0, 1, 1),
}
_SRE_SCALES = (0.8, 0.9, 1.1, 1.2)


@dataclass(frozen=True)
class Trial:
    """One pass of a tracker over one target, from frame `start` to the end."""

    target: Target
    protocol: Protocol
    name: str  # tells the trials of one target and protocol apart
    start: int
    boxes: np.ndarray  # (frames - start, 4); the first is the one that the tracker was given
    latency_ms: np.ndarray | None = None


def plan(target: Target, protocol: Protocol, tre_starts: int = 20) -> list[Trial]:
    """The protocol's trials, with only their first box filled in."""
    first = target.first_frame
    if protocol == "tre":
        frames = _tre_frames(target, tre_starts)
        starts = [(str(frame + 1), frame, target.boxes[frame]) for frame in frames]
    elif protocol == "sre":
        starts = [(name, first, box) for name, box in _sre_boxes(target.boxes[first]).items()]
    else:
        starts = [("", first, target.boxes[first])]
    trials = []
    for name, start, box in starts:
        boxes = np.full((len(target.boxes) - start, 4), np.nan)
        boxes[0] = box
        trials.append(Trial(target, protocol, name, start, boxes))
    return trials


def _tre_frames(target: Target, count: int) -> list[int]:
    """The toolkit's spacing. A short sequence has fewer starts, as none is repeated."""
    valid = target.present if target.waived is None else ~target.waived
    frames = np.flatnonzero(valid[: max(len(valid) - _TRE_SHORTEST + 1, 0)])
    if not len(frames):
        return [target.first_frame]
    steps = np.arange(count) * len(frames) // (count - 1)
    return np.unique(frames[np.minimum(steps, len(frames) - 1)]).tolist()


def _sre_boxes(box: np.ndarray) -> dict[str, np.ndarray]:
    tenth = np.tile(box[2:], 2) / 10
    boxes = {name: box + tenth * shift for name, shift in _SRE_SHIFTS.items()}
    for scale in _SRE_SCALES:
        boxes[f"scale_{round(scale * 10)}"] = around(centres(box), box[2:] * scale)
    return boxes

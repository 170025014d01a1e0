"""One question for a matcher: where does this patch of the infrared image lie?"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from aeroexp.vision.patches import sample_patch


@dataclass(frozen=True)
class Query:
    """An augmentation returns a changed copy: `turned`, or `dataclasses.replace`."""

    item: str  # stable: "clip/12#0" is the first patch of a video's frame 12
    unit: str  # the pair or video
    visible: np.ndarray
    infrared: np.ndarray  # registered to `visible`, so that (x, y) is the true answer
    x: int
    y: int
    size: int
    angle: float = 0.0  # degrees by which the patch's content is turned clockwise
    pinned: bool = False  # a known place, which must not move

    def patch(self, dx: float = 0, dy: float = 0, zoom: float = 1) -> np.ndarray:
        """A fresh (size, size, 3) array, its content moved by (dx, dy) and scaled by `zoom`."""
        if not (self.angle or dx or dy) and zoom == 1:
            return self.infrared[self.y : self.y + self.size, self.x : self.x + self.size].copy()
        centre = (self.x + self.size / 2 - dx, self.y + self.size / 2 - dy)
        side, shape = self.size / zoom, (self.size, self.size)
        return sample_patch(self.infrared, centre, (side, side), shape, -math.radians(self.angle))

    def turned(self, angle: float) -> Self:
        """Unless pinned, the place moves inwards in proportion, to keep every corner inside."""
        if self.pinned:
            return replace(self, angle=angle)
        margin = turning_margin(self.size, angle)
        height, width = self.infrared.shape[:2]
        x = _inwards(self.x, width - self.size, margin)
        return replace(self, angle=angle, x=x, y=_inwards(self.y, height - self.size, margin))


class Example(NamedTuple):
    """What `fit` iterates over."""

    reference: np.ndarray
    patch: np.ndarray
    position: tuple[int, int]


def turning_margin(size: int, angle: float) -> int:
    """The pixels by which a turned square sticks out of its upright box."""
    turn = math.radians(angle)
    return math.ceil(size * (abs(math.cos(turn)) + abs(math.sin(turn)) - 1) / 2 - 1e-9)


def _inwards(position: int, last: int, margin: int) -> int:
    if last <= 2 * margin:
        return last // 2
    return margin + round(position * (last - 2 * margin) / last)

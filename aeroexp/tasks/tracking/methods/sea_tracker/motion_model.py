"""Dead reckoning: where a target should be, from the camera's motion and its own."""

import math

from aeroexp.vision.camera_motion import Motion
from aeroexp.vision.patches import Pair, scaled

_ROLL_MEMORY = 0.9  # follows a rocking camera, and straightens again if a roll was misjudged
_VELOCITY_RATE, _CRUISE_RATE = 0.5, 0.1
_DRAG = 0.98  # a frame, on a target that is not surely seen
_OVERSHOOT = 0.1  # a pitching camera throws a target this far out of the frame, and brings it back
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class MotionModel:
    """Each frame, call `advance`, then `detected` or `missed`. `centre` is the current belief.

    The anchor is a second belief, which ignores doubtful detections: it cruises on from the last
    sure one, and so passes behind an obstacle that `centre` may get caught on.
    """

    def __init__(self, centre: Pair, frame_size: tuple[int, ...]) -> None:
        self.centre = self._last = self._carried = self._anchor = centre
        self.roll = 0.0
        self._frame_size = frame_size
        self._velocity = self._cruise = (0.0, 0.0)  # over the scene: lately, and for a while
        self._steps = self._doubts = 0

    def advance(self, camera: Motion) -> None:
        self.roll = _ROLL_MEMORY * (self.roll + camera.roll)
        self._last, self._carried = self.centre, camera.moved(self.centre)
        self.centre = self._moved(self._carried, self._velocity)
        self._anchor = self._moved(camera.moved(self._anchor), self._cruise)

    def detected(self, centre: Pair, sure: bool, jumped: bool) -> None:
        """A jump, such as finding a lost target again, says nothing of its velocity."""
        self.centre = self._moved(centre, (0.0, 0.0))
        if not jumped:
            self._steps += 1
            step = (centre[0] - self._carried[0], centre[1] - self._carried[1])
            self._velocity = _towards(self._velocity, step, _VELOCITY_RATE)
            if sure:
                self._cruise = _towards(
                    self._cruise, step, max(_CRUISE_RATE, 1 / (self._steps + 1))
                )
        if sure:
            self._anchor, self._doubts = self.centre, 0
        else:
            self._doubt()

    def missed(self) -> None:
        self._doubt()
        self._velocity = self._cruise

    def elsewhere(self, searched: Pair, side: float) -> Pair:
        """The next place to try for a target of √area `side`, when `searched` is doubtful."""
        if self._doubts == 0 and math.dist(self._last, self.centre) > side / 2:
            return self._last  # the camera's motion may have been misjudged
        if self._doubts % 2 == 0 and math.dist(self._anchor, searched) > side / 2:
            return self._anchor
        # A sunflower spiral covers the plane evenly, nearest first. It restarts at 1, 2, 4, 8, ….
        count = self._doubts + 1
        radius = 0.8 * side * math.sqrt(count + 1 - 2 ** (count.bit_length() - 1))
        angle = _GOLDEN_ANGLE * self._doubts
        return self._moved(self._anchor, (radius * math.cos(angle), radius * math.sin(angle)))

    def _doubt(self) -> None:
        self._doubts += 1
        self._cruise = scaled(self._cruise, _DRAG)

    def _moved(self, point: Pair, by: Pair) -> Pair:
        x, y = (
            min(max(p + d, -_OVERSHOOT * side), (1 + _OVERSHOOT) * side)
            for p, d, side in zip(point, by, self._frame_size, strict=True)
        )
        return x, y


def _towards(old: Pair, new: Pair, rate: float) -> Pair:
    return old[0] + rate * (new[0] - old[0]), old[1] + rate * (new[1] - old[1])

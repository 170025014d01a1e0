"""When the network is called, and on which window."""

import math

import numpy as np

NEAR, FARTHER, WIDE = 10, 13, 16  # cells on a window's side; four span the target
_FIRST_CREDIT, _MOST_CREDIT = 8.0, 60.0  # calls that can be saved up
_PATIENCE = 4  # calls that miss the target before any looks away from the box
_SPACING = 1.7  # of the windows on the spiral, over the target's √area
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class Schedule:
    """Each frame earns `share` of a call on the near window, and a window costs by its area.

    That bounds the time on any video, and lets calm stretches pay for hard ones.
    """

    def __init__(self, share: float, every: int, centre: np.ndarray) -> None:
        self._share, self._every, self._last_seen = share, every, centre
        self._credit, self._misses = _FIRST_CREDIT, 0
        self.waited = 0  # frames since the last call

    def window(self, in_doubt: bool, weak: bool) -> int | None:
        """The cells on a side of this frame's window; None if the network is not called."""
        self._credit = min(self._credit + self._share, _MOST_CREDIT)
        self.waited += 1
        if self._credit <= 0 or not (in_doubt or self._misses or self.waited >= self._every):
            return None
        cells = WIDE if self._misses else FARTHER if weak else NEAR
        self._credit -= (cells / NEAR) ** 2
        self.waited = 0
        return cells

    def far_place(self, size: np.ndarray) -> np.ndarray | None:
        """For a target that is long lost, every other call looks along a sunflower spiral around
        where it was last seen. The spiral restarts after 1, 2, 4, 8, … windows.
        """
        turn, own = divmod(self._misses - _PATIENCE, 2)
        if turn < 0 or own:
            return None
        count = turn + 1 - 2 ** ((turn + 1).bit_length() - 1)
        radius, angle = _SPACING * math.sqrt(count * size.prod()), _GOLDEN_ANGLE * turn
        return self._last_seen + radius * np.array([math.cos(angle), math.sin(angle)])

    def found(self, centre: np.ndarray) -> None:
        self._misses, self._last_seen = 0, centre

    def missed(self) -> None:
        self._misses += 1

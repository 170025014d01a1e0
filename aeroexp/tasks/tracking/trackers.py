"""Calling a tracker safely, and adapting the got10k toolkit's."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from PIL import Image

from aeroexp import clock
from aeroexp.errors import UserError
from aeroexp.io.boxes import ORIGIN
from aeroexp.tasks.contracts import is_deterministic
from aeroexp.tasks.tracking.protocols import Tracker


class Got10kTracker:
    """Gives a got10k tracker what it expects: PIL images, and boxes as OTB's files hold them."""

    def __init__(self, theirs: Any) -> None:
        self.tracker = theirs

    @property
    def is_deterministic(self) -> bool:
        return is_deterministic(self.tracker)

    def init(self, frame: np.ndarray, box: tuple[float, ...]) -> None:
        self.tracker.init(_as_image(frame), box + ORIGIN)

    def update(self, frame: np.ndarray) -> np.ndarray:
        return _as_box(self.tracker, self.tracker.update(_as_image(frame))) - ORIGIN


def _as_image(frame: np.ndarray) -> Image.Image:
    with clock.paused():  # part of decoding, not of tracking
        return Image.fromarray(frame)


def adopt(method: object) -> object:
    if callable(getattr(method, "fit", None)):
        raise UserError(
            f"{type(method).__name__} has a `fit`, which would never be called: a tracking dataset "
            "has no training part. Train it beforehand and load its weights, and rename `fit`."
        )
    if any(base.__module__.partition(".")[0] == "got10k" for base in type(method).__mro__):
        return Got10kTracker(method)
    return method


def fresh(method: Tracker) -> Tracker:
    """A tracker of its own for one trial. The method itself is never initialised."""
    try:
        return copy.deepcopy(method)
    except (TypeError, RuntimeError, copy.Error) as error:
        raise UserError(
            f"{type(method).__name__} cannot be copied ({error}), and every target needs its own "
            "copy. Create such objects in `init(frame, box)`, not in the constructor."
        ) from error


def start(tracker: Tracker, frame: np.ndarray, box: np.ndarray) -> None:
    with _guarding_frame(tracker):
        tracker.init(frame, tuple(box.tolist()))


def step(tracker: Tracker, frame: np.ndarray) -> np.ndarray:
    """The tracker's box in this frame; NaN if it has none."""
    with _guarding_frame(tracker):
        return _as_box(tracker, tracker.update(frame))


def read_only(frame: np.ndarray) -> np.ndarray:
    view = frame.view()
    view.flags.writeable = False
    return view


@contextmanager
def _guarding_frame(tracker: Tracker) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # NumPy, OpenCV and numba each raise their own kind
        if not any(words in str(error) for words in ("is read-only", "as readonly")):
            raise
        raise UserError(
            f"{type(tracker).__name__} writes to its frame, which other trackers share. "
            "Work on `frame.copy()`."
        ) from error


def _as_box(tracker: Tracker, answer: object) -> np.ndarray:
    try:
        return np.array(answer, dtype=float).reshape(4)
    except (TypeError, ValueError, RuntimeError) as error:
        raise UserError(
            f"{type(tracker).__name__}.update returned {answer!r:.80}. It must return four "
            "numbers, (x, y, w, h): four NaNs if the target is lost."
        ) from error

"""The few frames that figures need, gathered while the trackers run and kept as small JPEGs."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import cv2
import numpy as np

from aeroexp.io.thumbnails import as_jpeg
from aeroexp.tasks.base import set_apart
from aeroexp.tasks.scoring import ATTRIBUTES
from aeroexp.tasks.tracking.geometry import centres, overlap
from aeroexp.tasks.tracking.metrics import COLUMNS
from aeroexp.tasks.tracking.protocols import Tracker
from aeroexp.tasks.tracking.sequences import Sequence, Target
from aeroexp.tasks.tracking.trials import Trial

LOST_BELOW = 0.1  # overlap
_LOST_FOR = 5  # frames in a row
_MOMENTS = 4  # pictures of each target
_MOST_TARGETS = 24  # that get those pictures
_MOST_EXPLAINED = 5  # sequences for which the method's own pictures are kept
_WIDTH = 288


class Place(NamedTuple):
    condition: str
    frame: int
    target: str

    def key(self, kind: str) -> str:
        return f"{kind}/{self.condition}/{self.frame}/{self.target}"


class Collector:
    """Observes sequences. An exhibit has a kind and a `Place`.

    The kinds are `moment` (evenly spaced), `lost` (where a target was first lost for good or for
    five frames), each with a `_region` (x, y, w, h of the picture in the frame), and whatever the
    method's optional `explain(frame, box, mask)` returns: an array is kept, a number is averaged.
    """

    def __init__(self, method: Tracker) -> None:
        self.exhibits: dict[str, np.ndarray] = {}
        self._explain = method.explain
        self._targets_seen = self._sequences_seen = 0

    def begin(self, sequence: Sequence, condition: str) -> None:
        self._sequence, self._condition = sequence, condition
        self._moments = {target.name: _moments(target) for target in sequence.targets}
        self._lost_for = dict.fromkeys(self._moments, 0)
        self._slips: dict[str, Place] = {}
        self._pictured = set(list(self._moments)[: max(_MOST_TARGETS - self._targets_seen, 0)])
        self._targets_seen += len(self._moments)
        self._sequences_seen += 1
        self.measurements: list[dict[str, Any]] = []  # of this sequence: item, frame and numbers

    def __call__(self, number: int, frame: np.ndarray, trials: list[Trial]) -> None:
        for trial in trials:
            target = trial.target
            if np.isnan(target.boxes[number, 0]):
                continue
            if number in self._moments[target.name]:
                if target.name in self._pictured:
                    self._keep("moment", number, frame, target)
                self._ask_method(number, frame, target)
            if self._lost_for[target.name] < _LOST_FOR:
                self._watch_for_loss(number, frame, trial)

    def _keep(self, kind: str, number: int, frame: np.ndarray, target: Target) -> Place:
        x, y, w, h = region = _surroundings(target.boxes[number], frame)
        size = (_WIDTH, max(round(_WIDTH * h / w), 1))
        picture = cv2.resize(frame[y : y + h, x : x + w], size, interpolation=cv2.INTER_AREA)
        place = Place(self._condition, number, target.name)
        self.exhibits |= {place.key(kind): as_jpeg(picture), place.key(f"{kind}_region"): region}
        return place

    def _watch_for_loss(self, number: int, frame: np.ndarray, trial: Trial) -> None:
        name = trial.target.name
        held = overlap(trial.boxes[number - trial.start], trial.target.boxes[number]) >= LOST_BELOW
        if held and self._lost_for[name]:  # only a slip
            slip = self._slips.pop(name)
            del self.exhibits[slip.key("lost")], self.exhibits[slip.key("lost_region")]
        elif not held and not self._lost_for[name]:
            self._slips[name] = self._keep("lost", number, frame, trial.target)
        self._lost_for[name] = 0 if held else self._lost_for[name] + 1

    def _ask_method(self, number: int, frame: np.ndarray, target: Target) -> None:
        leading = target is self._sequence.targets[0]
        mask = self._sequence.mask(number) if leading else None
        answer = self._explain(frame, tuple(target.boxes[number].tolist()), mask)
        numbers = {name: float(value) for name, value in answer.items() if np.ndim(value) == 0}
        if own := set_apart(numbers, {*COLUMNS, "unit", "condition", ATTRIBUTES}):
            self.measurements.append({"item": target.name, "frame": number, **own})
        last = number == max(self._moments[target.name])
        if leading and last and self._sequences_seen <= _MOST_EXPLAINED:
            for name in sorted(answer.keys() - numbers.keys()):
                key = Place(self._condition, number, target.name).key(name)
                self.exhibits[key] = np.asarray(answer[name])


def _moments(target: Target) -> set[int]:
    frames = np.flatnonzero(target.present)
    frames = frames[1:] if len(frames) > 1 else frames
    return set(frames[np.linspace(0, len(frames) - 1, _MOMENTS).astype(int)].tolist())


def _surroundings(box: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """A part of the frame, of the frame's shape, that shows the box and where it may stray to."""
    whole = np.array(frame.shape[1::-1])
    size = np.ceil(whole * np.clip((3 * box[2:] / whole).max(), 0.25, 1))
    return np.concatenate([np.clip(centres(box) - size / 2, 0, whole - size), size]).astype(int)


def find(exhibits: Mapping[str, np.ndarray], kind: str) -> list[Place]:
    keys = [key.split("/", 3) for key in exhibits if key.startswith(f"{kind}/")]
    return [Place(condition, int(frame), target) for _, condition, frame, target in keys]


def fetch(exhibits: Mapping[str, np.ndarray], kind: str, place: Place) -> np.ndarray:
    return exhibits[place.key(kind)]


def decode(jpeg: np.ndarray) -> np.ndarray:
    return cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB)

"""Runs all the trials of a sequence side by side, over one decoding of its frames."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

import numpy as np

from aeroexp.clock import Stopwatch
from aeroexp.errors import UserError
from aeroexp.progress import progress
from aeroexp.seeding import Stream, preserved
from aeroexp.tasks.contracts import is_deterministic
from aeroexp.tasks.tracking import trackers
from aeroexp.tasks.tracking.protocols import Tracker
from aeroexp.tasks.tracking.sequences import Sequence
from aeroexp.tasks.tracking.trials import Protocol, Trial, plan

# Is shown each frame, by number, once the OPE trials have answered for it.
Observer = Callable[[int, np.ndarray, list[Trial]], None]


@preserved()
def track(
    method: Tracker,
    sequence: Sequence,
    protocols: Iterable[Protocol],
    tre_starts: int = 20,
    observe: Observer | None = None,
    seed: int | str = 0,
) -> list[Trial]:
    """The finished trials. Only OPE's are timed, so that adding a protocol changes no speed.

    Each trial, the frames and the observer have a random stream each, so none changes another.
    """
    trials = [
        trial
        for p in protocols
        for target in sequence.targets
        for trial in plan(target, p, tre_starts)
    ]
    trials = [
        replace(trial, latency_ms=np.empty(len(trial.boxes))) if trial.protocol == "ope" else trial
        for trial in trials
    ]
    one_pass = [trial for trial in trials if trial.protocol == "ope"]
    distinct: dict[tuple[str, int, str], Trial] = {}  # TRE's first trial is OPE's
    for trial in one_pass + trials:
        distinct.setdefault(_beginning(trial), trial)

    def stream(*names: str | int) -> AbstractContextManager[None]:
        """Switching streams can cost a fast tracker a quarter of its time."""
        return nullcontext() if is_deterministic(method) else Stream(seed, *names)

    streams = {key: stream(*key) for key in distinct}
    decoding, observing = Stream(seed, sequence.name, "frames"), stream(sequence.name, "observer")
    live: dict[tuple[str, int, str], Tracker] = {}
    frames = _numbered_frames(sequence, decoding)
    for number, frame in progress(frames, sequence.name, len(sequence)):
        for key, trial in distinct.items():
            if number < trial.start:
                continue
            if not live:
                _warm_up(method, frame, trial.boxes[0])
            with streams[key]:
                if number == trial.start:
                    live[key] = trackers.fresh(method)
                _advance(live[key], trial, number - trial.start, frame)
        if observe:
            with observing:
                observe(number, frame, one_pass)
    return [replace(trial, boxes=distinct[_beginning(trial)].boxes) for trial in trials]


def _beginning(trial: Trial) -> tuple[str, int, str]:
    return trial.target.name, trial.start, trial.boxes[0].tobytes().hex()


def _warm_up(method: Tracker, frame: np.ndarray, box: np.ndarray) -> None:
    """Pay for imports and loading, and meet a broken tracker, before anything is timed."""
    tracker = trackers.fresh(method)
    trackers.start(tracker, frame, box)
    trackers.step(tracker, frame)


def _advance(tracker: Tracker, trial: Trial, age: int, frame: np.ndarray) -> None:
    with nullcontext() if trial.latency_ms is None else Stopwatch() as watch:
        if age == 0:
            trackers.start(tracker, frame, trial.boxes[0])
        else:
            trial.boxes[age] = trackers.step(tracker, frame)
    if watch and trial.latency_ms is not None:
        trial.latency_ms[age] = watch.seconds * 1000


def _numbered_frames(sequence: Sequence, stream: Stream) -> Iterator[tuple[int, np.ndarray]]:
    with stream:  # an augmentation may draw as it goes
        frames, count = iter(sequence.frames()), 0
    while count < len(sequence):
        with stream:
            frame = next(frames, None)
        if frame is None:
            break
        yield count, trackers.read_only(frame)
        count += 1
    count += sum(1 for _ in frames)
    if count != len(sequence):
        raise UserError(
            f"The sequence {sequence.name} has {len(sequence)} boxes, but {count} of its frames "
            "decode. Is its video damaged?"
        )

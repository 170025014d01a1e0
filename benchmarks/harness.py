"""Timing one piece of work beside a peer's. Each `bench_*.py` has `rows()`, yielding `Row`s."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

from aeroexp.resources import Resources
from aeroexp.runner.hardware import limited
from aeroexp.runner.memory import PeakMemory


@dataclass(frozen=True)
class Row:
    work: str  # "HOG"
    size: str  # "3,000 images of 128 px"
    seconds: float
    peak_mb: float
    peer: str = ""
    peer_seconds: float | None = None
    target: float | None = None  # the least that peer_seconds / seconds should be
    difference: str = ""  # between the two sides' work


def measure(
    work: str,
    size: str,
    ours: Callable[[], object],
    peer: str = "",
    theirs: Callable[[], object] | None = None,
    *,
    target: float | None = 2.0,
    difference: str = "",
    repeats: int = 3,
    threads: int = 1,
) -> Row:
    """Median times of the two, taken in turn. Warm both up first if they compile or import."""
    our_times, their_times, peak = [], [], 0.0
    with limited(Resources(threads=threads, workers=threads)):
        for _ in range(repeats):
            with PeakMemory() as memory:
                our_times.append(seconds(ours))
            peak = max(peak, memory.megabytes)
            their_times += [seconds(theirs)] if theirs else []
    if not theirs:
        return Row(work, size, statistics.median(our_times), peak)
    ours_median, theirs_median = statistics.median(our_times), statistics.median(their_times)
    return Row(work, size, ours_median, peak, peer, theirs_median, target, difference)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start

"""A stopwatch that charges reused work its original cost, and compilation nothing."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Self

_running: list["Stopwatch"] = []

# Names this machine while nothing else of ours runs on it, and is None under contention.
quiet_machine: str | None = None


class Stopwatch:
    """`with Stopwatch() as watch: ...`, then read `watch.seconds`."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.comparable = True  # False once it includes time from a busy or another machine
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        if "numba" in sys.modules:
            from numba.core.event import install_timer

            self._cleanup.enter_context(install_timer("numba:compiler_lock", self._refund))
        _running.append(self)
        self._start = time.perf_counter()
        return self

    def __exit__(self, *_: object) -> None:
        elapsed = time.perf_counter() - self._start
        self._cleanup.close()
        _running.remove(self)
        self.seconds = max(self.seconds + elapsed, 0.0)

    def _refund(self, seconds: float) -> None:
        if self in _running:
            self.seconds -= seconds


def charge(seconds: float, measured_on: str | None) -> None:
    """Add to every running stopwatch the time that reusing earlier work saved."""
    for watch in _running:
        watch.seconds += seconds
        watch.comparable &= measured_on is not None and measured_on == quiet_machine


@contextmanager
def paused() -> Iterator[None]:
    """No running stopwatch counts this block, or anything charged inside it."""
    stopped, _running[:] = _running.copy(), []
    start = time.perf_counter()
    try:
        yield
    finally:
        _running[:0] = stopped
        for watch in stopped:
            watch.seconds -= time.perf_counter() - start

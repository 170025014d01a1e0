"""Telling whether other programs take processor time that a job wants.

A busy machine is not enough, since the job may still have all the cores that it uses. Nor is a job
that waits for a core, since it may be waiting for its own threads and processes. It takes both.
"""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_SHARE = 0.15  # of its time that a job must lose
_LEAST = 0.1  # seconds, since the system counts its own use in hundredths
_THREADS = Path("/proc/self/task")


@dataclass(frozen=True)
class Usage:
    """Processor seconds so far, on the cores that this process may use."""

    ours: float  # of this process and all below it
    busy: float
    idle: float

    @classmethod
    def now(cls) -> "Usage":
        process, ours = psutil.Process(), 0.0
        for each in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                ours += sum(each.cpu_times()[:4])  # with the children that it has outlived
        cores = psutil.cpu_times(percpu=True)
        with suppress(AttributeError, IndexError):  # no affinity on macOS; some cores are offline
            cores = [cores[number] for number in process.cpu_affinity()]
        busy = sum(core.user + core.system + getattr(core, "nice", 0) for core in cores)
        return cls(ours, busy, sum(core.idle for core in cores))


def thread_times() -> dict[str, tuple[float, float]]:
    """The seconds that each thread has run, and has waited for a core. Only Linux tells."""
    times = {}
    with suppress(OSError):
        for thread in _THREADS.iterdir():
            with suppress(OSError, ValueError):
                ran, waited, _ = map(int, (thread / "schedstat").read_bytes().split())
                times[thread.name] = ran / 1e9, waited / 1e9
    return times


class Load:
    """What a job of so many `threads` has lost to others since this was made."""

    def __init__(self, threads: int) -> None:
        self._threads, self._start, self._usage = threads, time.monotonic(), Usage.now()
        self._before = thread_times()
        self._latest = dict(self._before)  # it keeps the threads that have ended

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    def competes(self) -> bool:
        """Ask often, so as to see short-lived threads too."""
        elapsed = self.seconds
        self._latest |= thread_times()
        ran, waited = (
            sum(t[i] - self._before.get(name, (0, 0))[i] for name, t in self._latest.items())
            for i in (0, 1)
        )
        enough = max(_SHARE * max(elapsed, ran), _LEAST)
        if self._before and waited < enough:
            return False
        now, then = Usage.now(), self._usage
        ours = now.ours - then.ours
        if not self._before:  # then it has waited if it got too little, with no core idle
            saturated = now.idle - then.idle < _SHARE * elapsed
            waited = saturated * (self._threads * elapsed - ours)
            enough = max(enough, _SHARE * ours)
        return min(waited, now.busy - then.busy - ours) >= enough

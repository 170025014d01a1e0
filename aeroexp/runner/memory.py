"""Measuring the memory that a piece of work takes."""

import ctypes
import gc
import os
import threading
from contextlib import suppress
from typing import Self

import psutil


class PeakMemory:
    """How far resident memory rises above where it started, whatever ran before."""

    megabytes = 0.0

    def __enter__(self) -> Self:
        gc.collect(1)
        with suppress(OSError, AttributeError, TypeError):
            ctypes.CDLL(None).malloc_trim(0)  # else freed pages would be reused unseen
        self._process = psutil.Process(os.getpid())
        self._start = self._process.memory_info().rss
        self._done = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._watcher.join()
        self._sample()

    def _watch(self) -> None:
        while not self._done.wait(0.02):
            self._sample()

    def _sample(self) -> None:
        rise = self._process.memory_info().rss - self._start
        self.megabytes = max(self.megabytes, rise / 2**20)

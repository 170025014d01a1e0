"""Keeping a training fast on a CPU under Linux. Nothing here changes a result."""

import ctypes
import os
import platform
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import pytorch_lightning as pl
import torch

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # glibc's numbers for these settings
_LARGEST_BLOCK = 2**25  # that glibc will keep


@contextmanager
def keeping_freed_memory() -> Iterator[None]:
    """glibc would hand a step's tensors back to the system, and fault them in for the next."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    glibc = ctypes.CDLL(None)
    glibc.mallopt(_MMAP_THRESHOLD, _LARGEST_BLOCK)
    glibc.mallopt(_TRIM_THRESHOLD, 32 * _LARGEST_BLOCK)
    try:
        yield
    finally:  # where glibc's own adjusting would have left it
        glibc.mallopt(_TRIM_THRESHOLD, 2 * _LARGEST_BLOCK)
        glibc.malloc_trim(0)


class OwnCores(pl.Callback):
    """While torch has a thread for every core, each stays on its own core in a training step.

    The threads wait for one another by spinning. Beside a busy process the system would put two
    on one core, where each spins through the time that the other needs.
    """

    def __init__(self) -> None:
        cores = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []
        self._cores = cores if 1 < torch.get_num_threads() == len(cores) else []

    def __enter__(self) -> Self:
        if self._cores and not _in_each_thread(self._bind):
            self._cores = []
        self._release()
        return self

    def __exit__(self, *_: object) -> None:
        # Of every thread, since one that was started in a step inherits that step's core.
        for thread in Path("/proc/self/task").iterdir() if self._cores else ():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread.name), self._cores)

    def on_train_batch_start(self, *_: Any) -> None:
        if self._cores:
            self._bind(0)

    def on_train_batch_end(self, *_: Any) -> None:
        self._release()

    def _bind(self, thread: int) -> None:
        os.sched_setaffinity(0, self._cores[thread : thread + 1])

    def _release(self) -> None:
        """The threads that make batches start from this one, and need every core."""
        if self._cores:
            os.sched_setaffinity(0, self._cores)


def _in_each_thread(work: Callable[[int], None]) -> bool:
    """Call `work(number)` in each of torch's threads. False if they are not OpenMP's."""
    openmp = ctypes.CDLL(torch._C.__file__)
    if not hasattr(openmp, "GOMP_parallel"):
        return False
    call = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: work(openmp.omp_get_thread_num()))
    openmp.GOMP_parallel(call, None, torch.get_num_threads(), 0)
    return True

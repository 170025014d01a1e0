"""What the running job may use. The runner sets it from the hardware profile."""

import contextvars
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, TypeVar

T = TypeVar("T")
R = TypeVar("R")
_AHEAD = 6  # results that may wait in memory, besides one for each core


@dataclass(frozen=True)
class Resources:
    device: Literal["cpu", "cuda"] = "cpu"
    precision: Literal["fp32", "bf16", "fp16"] = "fp32"
    threads: int = 1  # inside BLAS, OpenCV, numba and torch, where the count can change rounding
    workers: int = 1  # for `thread_map`, where it cannot


_current = Resources()


def current() -> Resources:
    return _current


@contextmanager
def using(resources: Resources) -> Iterator[None]:
    global _current
    previous, _current = _current, resources
    try:
        yield
    finally:
        _current = previous


_inside_map = contextvars.ContextVar("inside_map", default=False)


def thread_map(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`map` over the job's cores, in order. It pays where `function` releases the GIL."""
    items = list(items)
    workers = min(_current.workers, len(items))
    if workers <= 1 or _inside_map.get():
        return [function(item) for item in items]
    pool = ThreadPoolExecutor(workers, initializer=_inside_map.set, initargs=(True,))
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(cancel_futures=True)


def read_ahead(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """`map`, lazily and in order. The caller's work between two results keeps its cores.

    The job's spare cores work ahead, and the caller joins them whenever it would have to wait.
    """
    spare, depth = _current.workers - _current.threads, _AHEAD + _current.workers
    if spare <= 0:
        for start in range(0, len(items), depth):
            yield from thread_map(function, items[start : start + depth])
        return
    pool, pending = ThreadPoolExecutor(spare), dict[int, Future[R]]()
    done: dict[int, R] = {}
    try:
        for turn in range(len(items)):
            for later in range(turn + len(pending) + len(done), min(turn + depth, len(items))):
                pending[later] = pool.submit(function, items[later])
            for later in list(pending):
                if turn in done or pending[turn].done():
                    break
                if pending[later].cancel():
                    del pending[later]
                    done[later] = function(items[later])
            yield done.pop(turn) if turn in done else pending.pop(turn).result()
    finally:
        pool.shutdown(cancel_futures=True)


def in_background(items: Iterator[T]) -> Iterator[T]:
    """The same items, taken a few ahead on a spare core if the job has one. None ends them."""
    if _current.workers <= _current.threads:
        yield from items
        return
    pool = ThreadPoolExecutor(1)
    try:
        pending = deque(pool.submit(next, items, None) for _ in range(_AHEAD))
        while (item := pending.popleft().result()) is not None:
            pending.append(pool.submit(next, items, None))
            yield item
    finally:
        pool.shutdown(cancel_futures=True)

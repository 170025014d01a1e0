"""What the running job may use. The runner sets it from the hardware profile."""

import contextvars
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, TypeVar

T = TypeVar("T")
R = TypeVar("R")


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

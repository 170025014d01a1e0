"""Progress bars: on a terminal only, and only once the work has proved long."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    return tqdm(items, desc=label, total=total, delay=1.0, leave=False, disable=None)

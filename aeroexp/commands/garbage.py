"""Sparing a command the time that Python's garbage collector spends on imported modules."""

import gc
import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_WRITTEN = {io.BufferedWriter, io.BufferedRandom}
_NEW_OBJECTS = 50_000  # between two collections; Python's own is 700 or 2,000


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """At the usual rate, a fifth of the time of importing scikit-learn or pandas goes to it."""
    usual = gc.get_threshold()
    gc.set_threshold(_NEW_OBJECTS, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def spare_the_last_collections() -> None:
    """For `atexit`. They take up to half a second, to free memory that is about to go anyway.

    They also close the files that a method has left open, so with such a file they stay.
    """
    for file in [each for each in gc.get_objects() if type(each) in _WRITTEN]:
        with suppress(OSError, ValueError):  # it is closed, or in memory
            if file.fileno() > 2:
                return
    gc.freeze()

"""Work shared between runs: arrays on disk, keyed by their inputs and the code that made them.

An entry is written atomically and carries a checksum, so a damaged one is simply recomputed.
It also carries its cost, which is charged again on every reuse (see `aeroexp.clock`).
"""

import hashlib
import json
import os
import shutil
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from aeroexp import clock
from aeroexp.io.files import cache_dir, digest, replacing
from aeroexp.provenance.sources import code_digest

_FORMAT = 1
_elsewhere: Path | None = None


def stages_dir() -> Path:
    return _elsewhere or cache_dir() / "stages"


@contextmanager
def relocated(folder: Path) -> Iterator[None]:
    """Use another cache for a while; an empty one makes everything be computed afresh."""
    global _elsewhere
    previous, _elsewhere = _elsewhere, folder
    try:
        yield
    finally:
        _elsewhere = previous


class Stage:
    """One kind of result, such as `Stage(__name__, "hog", cell, bins)`.

    `module` is the module that computes it: an edit there, or in anything that it imports, starts
    the stage anew. `settings` are the JSON-like values that the result depends on.
    Call a stage from the job's own thread, so that its cost is counted once.
    """

    def __init__(self, module: str, *settings: object) -> None:
        self._folder = stages_dir() / digest(_FORMAT, module, code_digest(module), settings)
        with suppress(OSError):
            os.utime(self._folder)  # pruning goes by last use

    def one(self, key: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
        """The array for `key`, which must name the whole input: a training set, say."""
        return self.each([key], lambda _: [compute()])[0]

    def each(
        self, keys: Sequence[str], compute: Callable[[list[int]], Iterable[np.ndarray]]
    ) -> list[np.ndarray]:
        """An array per key. `compute` gets the positions of the keys that are missing."""
        arrays = {i: array for i, key in enumerate(keys) if (array := self._read(key)) is not None}
        if missing := [i for i in range(len(keys)) if i not in arrays]:
            with clock.Stopwatch() as watch:
                arrays.update(zip(missing, compute(missing), strict=True))
            machine = clock.quiet_machine if watch.comparable else None
            start = time.perf_counter()
            for i in missing:
                self._write(keys[i], arrays[i], watch.seconds / len(missing), machine)
            clock.charge(start - time.perf_counter(), clock.quiet_machine)
        return [arrays[i] for i in range(len(keys))]

    def _entry(self, key: str) -> str:
        """Text, since making a `Path` takes longer than reading a small entry."""
        name = hashlib.blake2b(key.encode(errors="surrogateescape"), digest_size=16).hexdigest()
        return f"{self._folder}/{name}"

    def _read(self, key: str) -> np.ndarray | None:
        start = time.perf_counter()
        try:
            with open(self._entry(key), "rb", buffering=0) as file:  # noqa: PTH123
                content = file.readall()
        except OSError:
            return None
        if len(content) <= 4 or content[:4] != zlib.crc32(memoryview(content)[4:]).to_bytes(4):
            return None
        start_of_array = content.index(b"\n", 4) + 1
        seconds, machine, dtype, shape = json.loads(content[4:start_of_array])
        array = np.frombuffer(content, dtype, offset=start_of_array).reshape(shape).copy()
        clock.charge(seconds - (time.perf_counter() - start), machine)
        return array

    def _write(self, key: str, array: np.ndarray, seconds: float, machine: str | None) -> None:
        header = json.dumps([seconds, machine, array.dtype.str, array.shape])
        body = f"{header}\n".encode() + array.tobytes()
        # A full disk costs the reuse, not the run.
        with suppress(OSError), replacing(Path(self._entry(key))) as partial:
            partial.write_bytes(zlib.crc32(body).to_bytes(4) + body)


def prune(unused_days: float = 30) -> None:
    """Delete the stages that nothing has used lately: each edit to the code leaves some behind."""
    oldest = time.time() - unused_days * 24 * 3600
    with suppress(OSError):
        for folder in stages_dir().iterdir():
            if folder.stat().st_mtime < oldest:
                shutil.rmtree(folder, ignore_errors=True)

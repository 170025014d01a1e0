"""Randomness that depends on names, never on the order of the work.

aeroexp's own code draws from `rng_for`. The rest is for code that draws from the global
generators: Python's, NumPy's, OpenCV's, and torch's once it is imported.
"""

import hashlib
import random
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import cv2
import numpy as np


def rng_for(*names: str | int) -> np.random.Generator:
    """The generator that belongs to, say, `(seed, epoch, item_id)`, in any process."""
    text = "\0".join(map(str, names)).encode(errors="surrogateescape")
    return np.random.default_rng(int.from_bytes(hashlib.blake2b(text, digest_size=16).digest()))


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    cv2.setRNGSeed(seed % 2**31)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def save_generators() -> Callable[[], None]:
    """A function that puts the global generators back as they are now."""
    python = random.getstate()
    numpy: Any = np.random.get_state(legacy=False)  # noqa: NPY002
    if numpy["bit_generator"] == "MT19937":  # which takes a list back ten times faster
        numpy["state"]["key"] = numpy["state"]["key"].tolist()
    # OpenCV's state cannot be read, so it goes on from a seed that it draws now.
    opencv = zlib.crc32(cv2.randu(np.empty(4), np.zeros(1), np.ones(1)).tobytes()) // 2
    torch = sys.modules.get("torch")
    cpu = torch and torch.get_rng_state()
    gpus = torch.cuda.get_rng_state_all() if torch and torch.cuda.is_initialized() else []

    def restore() -> None:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002
        cv2.setRNGSeed(opencv)
        if torch:
            torch.set_rng_state(cpu)
            torch.cuda.set_rng_state_all(gpus)

    return restore


@contextmanager
def preserved() -> Iterator[None]:
    """Nothing that the block draws or seeds reaches the caller's generators."""
    restore = save_generators()
    try:
        yield
    finally:
        restore()


@contextmanager
def seeded(*names: str | int) -> Iterator[None]:
    """Seed the global generators from `names` for the block, then give the caller's back."""
    with preserved():
        _seed_from(names)
        yield


class Stream:
    """Each `with stream:` draws on from where the last one stopped, whatever ran in between.

    To keep a switch cheap, it does not give the caller's states back: use it inside `preserved`.
    """

    def __init__(self, *names: str | int) -> None:
        self._resume: Callable[[], None] = lambda: _seed_from(names)

    def __enter__(self) -> None:
        self._resume()

    def __exit__(self, *_: object) -> None:
        self._resume = save_generators()


def _seed_from(names: tuple[str | int, ...]) -> None:
    seed_everything(int(rng_for(*names).integers(2**32)))

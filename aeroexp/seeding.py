"""Randomness that depends on names, never on the order of the work."""

import hashlib

import numpy as np


def rng_for(*names: str | int) -> np.random.Generator:
    """The generator that belongs to, say, `(seed, epoch, item_id)`, in any process."""
    text = "\0".join(map(str, names)).encode(errors="surrogateescape")
    return np.random.default_rng(int.from_bytes(hashlib.blake2b(text, digest_size=16).digest()))

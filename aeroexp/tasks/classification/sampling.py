"""Drawing training images so that a heap of near-copies does not drown out the rest."""

import zlib
from typing import Any

import numpy as np
import pandas as pd

from aeroexp.seeding import rng_for
from aeroexp.tasks.classification.images import Images

_MOST_HELD = 30_000  # further laps stop here, which bounds memory


class Sampler:
    """Goes round a training set in laps, each the next √n images from every group of n.

    Without groups a lap is the whole set. Each lap is augmented afresh. Whose turn it is depends
    on the group alone, so the folds of a dataset draw the same images and share their features.
    """

    def __init__(self, images: Images, groups: Any, seed: int) -> None:
        self._images, self._seed = images, seed
        codes = _codes(groups, len(images))
        self._sizes = np.bincount(codes)[codes]
        self._quotas = np.ceil(np.sqrt(self._sizes)).astype(int)
        # By a hash, since neighbours by name are the most alike.
        hashes = pd.Series([zlib.crc32(ascii(item.id).encode()) for item in images.items])
        self._turns = hashes.groupby(codes).rank(method="first").to_numpy(int) - 1
        self.lap_length = int((self._turns < self._quotas).sum())

    def lap(self, number: int) -> np.ndarray:
        """(lap_length, 2), shuffled: an image's position, and `number`."""
        rng = rng_for(self._seed, "shuffle", number)
        order = rng.permutation(len(self._images))
        drawn = (self._turns - number * self._quotas) % self._sizes < self._quotas
        rows = rng.permutation(order[drawn[order]])
        return np.column_stack([rows, np.full_like(rows, number)])

    def epoch(self, number: int) -> np.ndarray:
        """As many draws as the set has images, from laps that no other epoch uses."""
        laps = -(-len(self._images) // self.lap_length)
        draws = [self.lap(number * laps + lap) for lap in range(laps)]
        return np.concatenate(draws)[: len(self._images)]

    def images(self, draws: np.ndarray) -> Images:
        items, redraw = self._images.items, self._images.redraw
        pairs = draws.tolist()
        return Images(redraw(items[row], lap) if redraw else items[row] for row, lap in pairs)


def one_pass(images: Images, groups: Any, seed: int, laps: int) -> tuple[Images, np.ndarray]:
    """Augmented laps for a method that holds them all at once, and each image's position."""
    if not images.redraw:
        return images, np.arange(len(images))
    sampler = Sampler(images, groups, seed)
    laps = min(laps, max(_MOST_HELD // sampler.lap_length, 1))
    draws = np.concatenate([sampler.lap(number) for number in range(laps)])
    return sampler.images(draws), draws[:, 0]


def group_weights(groups: Any, count: int) -> np.ndarray:
    """A weight for each of `count` images, such that a group of n weighs √n."""
    codes = _codes(groups, count)
    return 1 / np.sqrt(np.bincount(codes)[codes])


def _codes(groups: Any, count: int) -> np.ndarray:
    return np.arange(count) if groups is None else pd.factorize(np.asarray(groups))[0]

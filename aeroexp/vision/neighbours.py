"""Approximate nearest neighbours in n log n, from a forest of random splits."""

from collections.abc import Iterator

import numpy as np

_LEAF, _TREES = 2048, 6


def nearest_neighbours(vectors: np.ndarray, k: int) -> np.ndarray:
    """(n, at most k): the other rows with the highest inner product. Exact up to 2,048 rows."""
    n, rng = len(vectors), np.random.default_rng(0)
    k = min(k, n - 1)
    others, closeness = np.full((n, k), -1), np.full((n, k), -np.inf, vectors.dtype)
    for _ in range(_TREES if n > _LEAF else 1):
        for leaf in _leaves(vectors, np.arange(n), rng):
            products = vectors[leaf] @ vectors[leaf].T
            np.fill_diagonal(products, -np.inf)
            position = np.full(n + 1, -1)
            position[leaf] = np.arange(len(leaf))
            known = position[others[leaf]]  # those that an earlier tree found
            products[np.nonzero(known >= 0)[0], known[known >= 0]] = -np.inf
            products = np.hstack([products, closeness[leaf]])
            names = np.hstack([np.broadcast_to(leaf, (len(leaf), len(leaf))), others[leaf]])
            best = np.argpartition(products, -k, axis=1)[:, len(leaf) :]
            others[leaf] = np.take_along_axis(names, best, 1)
            closeness[leaf] = np.take_along_axis(products, best, 1)
    return np.take_along_axis(others, np.argsort(-closeness, axis=1, kind="stable"), 1)


def _leaves(
    vectors: np.ndarray, rows: np.ndarray, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Halve the rows along the line through two of them, until few enough are left."""
    if len(rows) <= _LEAF:
        yield rows
        return
    first, second = vectors[rng.choice(rows, 2, replace=False)]
    for half in np.array_split(
        rows[np.argsort(vectors[rows] @ (first - second), kind="stable")], 2
    ):
        yield from _leaves(vectors, half, rng)

"""Approximate nearest neighbours in n log n, from a forest of random splits."""

from collections.abc import Iterator

import numpy as np

_LEAF, _TREES = 2048, 6


def nearest_neighbours(vectors: np.ndarray, k: int) -> np.ndarray:
    """(n, at most k): the other rows with the highest inner product. Exact up to 2,048 rows."""
    n, rng = len(vectors), np.random.default_rng(0)
    k = min(k, n - 1)
    found = []
    for _ in range(_TREES if n > _LEAF else 1):
        others, closeness = np.empty((n, k), int), np.empty((n, k), vectors.dtype)
        for leaf in _leaves(vectors, np.arange(n), rng):
            products = vectors[leaf] @ vectors[leaf].T
            np.fill_diagonal(products, -np.inf)
            best = np.argpartition(products, -k, axis=1)[:, len(leaf) - k :]
            others[leaf], closeness[leaf] = leaf[best], np.take_along_axis(products, best, 1)
        found.append((others, closeness))
    others, closeness = (np.hstack(columns) for columns in zip(*found, strict=True))
    order = np.argsort(others, axis=1, kind="stable")
    others, closeness = (
        np.take_along_axis(others, order, 1),
        np.take_along_axis(closeness, order, 1),
    )
    closeness[:, 1:][others[:, 1:] == others[:, :-1]] = -np.inf  # found by several trees
    return np.take_along_axis(others, np.argsort(-closeness, axis=1, kind="stable")[:, :k], 1)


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

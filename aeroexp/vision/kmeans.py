"""Lloyd's k-means, for any measure of similarity."""

from collections.abc import Callable

import numpy as np


def kmeans(
    points: np.ndarray,
    k: int,
    assign: Callable[[np.ndarray], np.ndarray],
    rng: np.random.Generator,
    rounds: int,
) -> np.ndarray:
    """At most k centroids of the points (n, d), starting from random ones among them.

    `assign(centroids)` gives each point's centroid. One that attracts no point is dropped.
    """
    centroids = points[rng.choice(len(points), min(k, len(points)), replace=False)]
    sums, counts = np.zeros(centroids.shape), np.zeros(len(centroids))
    alive, members = np.arange(len(centroids)), np.full(len(points), -1)
    for _ in range(rounds):
        previous, members = members, alive[assign(centroids)]
        if not len(moved := np.flatnonzero(members != previous)):
            return centroids
        # Soon few points move, so the sums are updated rather than taken anew.
        numbers = np.arange(len(sums))[:, None]
        change = (members[moved] == numbers).astype(points.dtype) - (previous[moved] == numbers)
        sums += change @ points[moved]
        counts += change.sum(axis=1)
        alive = np.flatnonzero(counts)
        centroids = (sums[alive] / counts[alive, None]).astype(points.dtype)
    return centroids[np.unique(assign(centroids))]

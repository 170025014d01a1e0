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
    members = assign(centroids)
    for _ in range(rounds):
        shares = (members == np.unique(members)[:, None]).astype(points.dtype)
        centroids = (shares @ points) / shares.sum(axis=1, keepdims=True)
        previous, members = members, assign(centroids)
        if np.array_equal(previous, members):
            break
    return centroids[np.unique(members)]

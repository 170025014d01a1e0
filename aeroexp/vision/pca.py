"""Principal component analysis."""

import numpy as np


def principal_axes(scatter: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variances, largest first, and the axes as rows, of a covariance matrix (d, d).

    An axis's largest entry is made positive, since its sign otherwise depends on the LAPACK build.
    """
    variances, vectors = np.linalg.eigh(scatter)
    axes = vectors.T[::-1]
    largest = np.take_along_axis(axes, np.abs(axes).argmax(axis=1)[:, None], 1)
    return np.maximum(variances[::-1], 0), axes * np.sign(largest)

"""Global structural similarity (Wang et al., 2004) of flat grey images in the range 0..1."""

import numpy as np

C1, C2 = 0.01**2, 0.03**2


class Ssim:
    """Compares n images (n, pixels) with any others, for the price of one matrix product."""

    def __init__(self, images: np.ndarray) -> None:
        self._mean, self._centred, self._variance = _moments(images)

    def to(self, others: np.ndarray) -> np.ndarray:
        """(2 μx μy + C1)(2 σxy + C2) / ((μx² + μy² + C1)(σx² + σy² + C2)), as (n, others)."""
        mean, centred, variance = _moments(others)
        covariance = self._centred @ centred.T / others.shape[1]
        own_mean, own_variance = self._mean[:, None], self._variance[:, None]
        luminance = (2 * own_mean * mean + C1) / (own_mean**2 + mean**2 + C1)
        return luminance * (2 * covariance + C2) / (own_variance + variance + C2)

    def most_similar(self, others: np.ndarray) -> np.ndarray:
        return self.to(others).argmax(axis=1)


def _moments(images: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    mean = images.mean(axis=1)
    centred = images - mean[:, None]
    return mean, centred, np.vecdot(centred, centred) / images.shape[1]

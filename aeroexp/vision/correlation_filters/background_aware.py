"""A correlation filter no larger than its target, trained against a much larger window.

As in BACF (Galoogahi et al., ICCV 2017), f minimises ‖Σ f ⋆ x̄ − y‖² + λ‖f‖² and is zero outside
the target, so the shifted samples that it rejects are real background. Two things differ. The
variance of the samples about their mean x̄ is added to λ at each frequency, which discounts waves
and glints. And ADMM carries on from frame to frame, one iteration each, instead of starting anew.
"""

import numba
import numpy as np

from aeroexp.vision.correlation_filters.correlation import (
    RunningMean,
    cross_spectrum,
    label_spectrum,
)
from aeroexp.vision.correlation_filters.fourier import Fourier, fourier
from aeroexp.vision.patches import Pair

DETAIL = 2  # points of the response on a cell's side
_GAMMA = 8.0  # ADMM's penalty; like λ, it is per cell, for features of unit mean square
_FIRST_ITERATIONS = 6

_jit = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


class BackgroundAwareFilter:
    """Works on spectra, so that the window that found the target can also train the filter.

    The grid's sides are odd. `target` and `label_sigma` are in cells.
    """

    def __init__(
        self, grid: tuple[int, int], target: Pair, label_sigma: float, regularisation: float
    ) -> None:
        self._windowed, self._penalty = fourier(*grid, True), _GAMMA * grid[0] * grid[1]
        down, across = _coverage(grid[0], target[1]), _coverage(grid[1], target[0])
        self._support = Fourier(grid, np.flatnonzero(down), np.flatnonzero(across))
        shrinkage = _GAMMA / (_GAMMA + regularisation)
        self._mask = (shrinkage * np.outer(down[down > 0], across[across > 0])).astype(np.float32)
        ys, xs = ((np.arange(n * DETAIL) + 0.5) / DETAIL - n / 2 for n in grid)
        self._fine = Fourier(grid, ys, xs)
        self._y = label_spectrum(grid, label_sigma)
        self._x, self._power = RunningMean(), RunningMean()
        self._f = self._dual = np.empty(0, np.complex64)

    def transform(self, features: np.ndarray) -> np.ndarray:
        return self._windowed.forward(features)

    def respond(self, z: np.ndarray) -> np.ndarray:
        """The score of a target centred on each of (rows · DETAIL, columns · DETAIL) points."""
        return self._fine.inverse(cross_spectrum(z, self._f))

    def learn(self, z: np.ndarray, offset: Pair, rate: float) -> None:
        """The target is `offset` cells from the middle of z's window."""
        x = self._windowed.shifted(z, -offset[0], -offset[1])
        self._power.add(cross_spectrum(x, x), rate)
        self._x.add(x, rate)
        first = self._f.size == 0
        if first:
            self._f, self._dual = np.zeros_like(x), np.zeros_like(x)
        for _ in range(_FIRST_ITERATIONS if first else 1):
            self._iterate()

    def _iterate(self) -> None:
        """Fit freely near f − u (Sherman-Morrison), add u, and cut to the target. u is the rest."""
        x = self._x.value
        power = cross_spectrum(x, x).real
        ridge = self._penalty + np.maximum(self._power.value.real - power, 0) / len(x)
        keep, prior = self._penalty / ridge, self._f - self._dual
        gain = (self._y - keep * cross_spectrum(x, prior)) / (power + ridge)
        _accumulate(self._dual, prior, keep, x, gain.conj())
        self._f = self._support.forward(self._support.inverse(self._dual) * self._mask)
        self._dual -= self._f


def _coverage(cells: int, length: float) -> np.ndarray:
    """How much of each cell the central `length` covers; it counts as at least three cells."""
    return np.clip(max(length, 3) / 2 + 0.5 - np.abs(np.arange(cells) - (cells - 1) / 2), 0, 1)


@_jit
def _accumulate(
    total: np.ndarray, a: np.ndarray, a_gain: np.ndarray, b: np.ndarray, b_gain: np.ndarray
) -> None:
    """total += a_gain ⊙ a + b_gain ⊙ b, in one pass. The gains are the same for every channel."""
    first_gain, second_gain = a_gain.reshape(-1), b_gain.reshape(-1)
    for k in range(len(total)):
        target, first, second = total[k].reshape(-1), a[k].reshape(-1), b[k].reshape(-1)
        for i in range(target.size):
            target[i] += first_gain[i] * first[i] + second_gain[i] * second[i]

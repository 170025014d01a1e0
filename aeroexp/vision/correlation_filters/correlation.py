"""Correlation filters over feature maps, all float32 (channels, rows, columns).

A filter is trained so that its response to the maps it learned is a Gaussian with its peak at
index (0, 0); the peak of its response to other maps is their cyclic shift.
"""

from typing import Protocol

import numba
import numpy as np

from aeroexp.vision.correlation_filters.fourier import cyclic_offsets, fourier

_jit = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


class Filter(Protocol):
    def learn(self, features: np.ndarray, rate: float) -> None:
        """Move the model towards `features` by `rate`. The first call sets it."""

    def respond(self, features: np.ndarray) -> np.ndarray:
        """The score of every cyclic shift, (rows, columns)."""


class KernelFilter:
    """Kernel ridge regression over all cyclic shifts, with a Gaussian kernel (Henriques et al.).

    α̂ = ŷ / (k̂ˣˣ + λ), and the response to z is F⁻¹(k̂ˣᶻ ⊙ α̂). `split_update` averages α̂'s
    numerator and denominator apart (Danelljan et al., CVPR 2014) instead of α̂ itself.
    """

    def __init__(
        self,
        grid: tuple[int, int],
        label_sigma: float,
        kernel_sigma: float,
        regularisation: float,
        *,
        windowed: bool = True,
        zero_ends: bool = False,
        split_update: bool = False,
    ) -> None:
        self._plain, self._windowed = fourier(*grid), fourier(*grid, windowed, zero_ends)
        self._y = label_spectrum(grid, label_sigma)
        self._kernel_sigma, self._lambda = kernel_sigma, regularisation
        self._split_update = split_update
        self._x, self._fraction, self._alpha = RunningMean(), RunningMean(), RunningMean()
        self._x_energy = 0.0

    def learn(self, features: np.ndarray, rate: float) -> None:
        x = self._windowed.forward(features)
        products = self._plain.inverse(cross_spectrum(x, x))
        k = self._kernel(products, 2 * float(products[0, 0]), features.size)
        if self._split_update:
            self._fraction.add(np.stack([k * self._y, k * (k + self._lambda)]), rate)
            self._alpha.add(self._fraction.value[0] / (self._fraction.value[1] + 1e-12), 1.0)
        else:
            self._alpha.add(self._y / (k + self._lambda), rate)
        self._x.add(x, rate)
        self._x_energy = _energy(self._x.value, self._plain.weights)

    def respond(self, features: np.ndarray) -> np.ndarray:
        z = self._windowed.forward(features)
        products = self._plain.inverse(cross_spectrum(z, self._x.value))
        energies = self._x_energy + _energy(z, self._plain.weights)
        k = self._kernel(products, energies, features.size)
        return self._plain.inverse(k * self._alpha.value)

    def _kernel(self, products: np.ndarray, energies: float, count: int) -> np.ndarray:
        """k̂, from ‖x‖² + ‖z‖² and the dot products of x with every shift of z."""
        exponent = np.minimum(2 * products - energies, 0) / (count * self._kernel_sigma**2)
        # k is nearly 1 everywhere: transforming k − 1 keeps float32's digits for what varies.
        k = self._plain.forward(np.expm1(exponent))
        k[0, 0] += products.size
        return k


class LinearFilter:
    """The multi-channel MOSSE filter of DSST: the response is F⁻¹(Σ Ā ⊙ Z / (B + λ))."""

    def __init__(self, grid: tuple[int, int], label_sigma: float, regularisation: float) -> None:
        self._fourier = fourier(*grid, True)
        self._y = label_spectrum(grid, label_sigma)
        self._lambda = regularisation
        self._x, self._power = RunningMean(), RunningMean()  # A is Ȳ ⊙ x; B is the power

    def learn(self, features: np.ndarray, rate: float) -> None:
        x = self._fourier.forward(features)
        self._power.add(cross_spectrum(x, x), rate)
        self._x.add(x, rate)

    def respond(self, features: np.ndarray) -> np.ndarray:
        products = cross_spectrum(self._fourier.forward(features), self._x.value)
        return self._fourier.inverse(self._y * products / (self._power.value + self._lambda))


class RunningMean:
    """An exponential average of float32 or complex64 arrays, kept in the first one's memory."""

    def __init__(self) -> None:
        self.value = np.empty(0, np.float32)

    def add(self, sample: np.ndarray, rate: float) -> None:
        if self.value.size == 0 or rate == 1:
            self.value = sample
        else:
            old, new = self.value.view(np.float32), sample.view(np.float32)
            _blend(old.reshape(-1), new.reshape(-1), np.float32(rate))


def label_spectrum(grid: tuple[int, int], sigma: float) -> np.ndarray:
    """ŷ of a Gaussian of `sigma` cells around index (0, 0)."""
    squares = np.add.outer(cyclic_offsets(grid[0]) ** 2, cyclic_offsets(grid[1]) ** 2)
    label = np.exp(np.maximum(-0.5 * squares / sigma**2, -40))  # denormal floats are slow
    return fourier(*grid).forward(label.astype(np.float32))


@_jit
def cross_spectrum(z: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Σ z ⊙ x̄ over the channels of two (channels, rows, half) spectra."""
    channels, rows, half = z.shape
    total = np.zeros(rows * half, np.complex64)
    for k in range(channels):
        first, second = z[k].reshape(-1), x[k].reshape(-1)
        for i in range(rows * half):
            total[i] += first[i] * second[i].conjugate()
    return total.reshape(rows, half)


@_jit
def find_peak(response: np.ndarray) -> tuple[float, float, float]:
    """The shift (dx, dy) of the maximum, refined between cells, and the maximum."""
    rows, columns = response.shape
    r, c = divmod(np.argmax(response), columns)
    peak = response[r, c]
    dx = _vertex(response[r, c - 1], peak, response[r, (c + 1) % columns])
    dy = _vertex(response[r - 1, c], peak, response[(r + 1) % rows, c])
    return (
        dx + (c - columns if 2 * c > columns else c),
        dy + (r - rows if 2 * r > rows else r),
        peak,
    )


@_jit
def _vertex(before: float, peak: float, after: float) -> float:
    """Where the parabola through three neighbours is highest."""
    curvature = 2 * peak - before - after
    return 0.5 * (after - before) / curvature if curvature > 1e-12 else 0.0


@_jit
def _energy(spectra: np.ndarray, weights: np.ndarray) -> float:
    """‖x‖² from the half spectra of its channels."""
    channels, rows, half = spectra.shape
    power = np.zeros(rows * half, np.float32)
    for k in range(channels):
        channel = spectra[k].reshape(-1)
        for i in range(rows * half):
            power[i] += channel[i].real * channel[i].real + channel[i].imag * channel[i].imag
    total = 0.0
    for r in range(rows):
        for c in range(half):
            total += power[r * half + c] * weights[c]
    return total


@_jit
def _blend(old: np.ndarray, new: np.ndarray, rate: float) -> None:
    for i in range(old.size):
        old[i] += rate * (new[i] - old[i])

"""Two-dimensional real DFTs of small feature maps, as two float32 matrix products.

At a tracker's sizes this beats an FFT, costs the same for prime sides, and applies a Hann window
for nothing, as the window is folded into the matrices.
"""

import functools

import numpy as np


class Fourier:
    """`forward` equals `rfft2` of the windowed maps, and `inverse` equals `irfft2`."""

    def __init__(self, rows: int, columns: int, windowed: bool) -> None:
        half = columns // 2 + 1
        down, across = _dft_matrix(rows), _dft_matrix(columns)[:half]
        # A column of the half spectrum stands for its mirror image too, unless it is its own.
        counts = np.where(2 * np.arange(half) % columns == 0, 1, 2)
        self.shape = (rows, columns)
        self.weights = (counts / (rows * columns)).astype(np.float32)  # Parseval's, (half,)
        self._down = (down * (hann(rows) if windowed else 1)).astype(np.complex64)
        self._across = _interleaved((across * (hann(columns) if windowed else 1)).T)
        self._up = down.conj().astype(np.complex64)
        self._back = _interleaved(across.T * self.weights).T.copy()

    def forward(self, maps: np.ndarray) -> np.ndarray:
        """float32 (..., rows, columns) to complex64 (..., rows, columns // 2 + 1)."""
        partial = (maps.reshape(-1, self.shape[1]) @ self._across).view(np.complex64)
        return self._down @ partial.reshape(*maps.shape[:-1], -1)

    def inverse(self, spectra: np.ndarray) -> np.ndarray:
        partial = (self._up @ spectra).view(np.float32)
        maps = partial.reshape(-1, partial.shape[-1]) @ self._back
        return maps.reshape(*spectra.shape[:-1], -1)


@functools.lru_cache(maxsize=256)
def fourier(rows: int, columns: int, windowed: bool = False) -> Fourier:
    """The transform of one size, shared by all who need it."""
    return Fourier(rows, columns, windowed)


def hann(length: int) -> np.ndarray:
    """A Hann window without its two zeros, so that no cell is wasted."""
    return np.hanning(length + 2)[1:-1]


def cyclic_offsets(length: int) -> np.ndarray:
    """The signed shift that each index stands for: 0, 1, 2, …, −2, −1."""
    return (np.arange(length) + length // 2) % length - length // 2


def _dft_matrix(length: int) -> np.ndarray:
    return np.exp(-2j * np.pi * np.outer(np.arange(length), np.arange(length)) / length)


def _interleaved(matrix: np.ndarray) -> np.ndarray:
    """Complex (m, n) as float32 (m, 2n), real and imaginary parts in turn."""
    return np.ascontiguousarray(matrix, np.complex64).view(np.float32)

"""Two-dimensional real DFTs of small feature maps, as two float32 matrix products.

Up to about 40 cells a side this is as fast as an FFT. Unlike one, it costs no more for a prime
side, applies a window for nothing, and can read or write a part of the map, or between its cells.
"""

import functools

import numpy as np


class Fourier:
    """The DFT of a `grid`, from and to its values at rows `ys` and columns `xs`.

    With every row and column, `forward` is `rfft2` and `inverse` is `irfft2`. `forward` takes
    the others as zero. Positions between cells interpolate, if the grid's sides are odd.
    `windowed` applies a Hann window, which with `zero_ends` is the textbook's.
    """

    def __init__(
        self,
        grid: tuple[int, int],
        ys: np.ndarray,
        xs: np.ndarray,
        windowed: bool = False,
        zero_ends: bool = False,
    ) -> None:
        rows, columns = grid
        self._v, self._u = cyclic_offsets(rows) / rows, np.fft.rfftfreq(columns)
        down = np.exp(-2j * np.pi * np.outer(self._v, ys))
        across = np.exp(-2j * np.pi * np.outer(xs, self._u))
        # A column of the half spectrum stands for its mirror image too, unless it is its own.
        counts = np.where(2 * np.arange(len(self._u)) % columns == 0, 1, 2)
        self.weights = (counts / (rows * columns)).astype(np.float32)  # Parseval's, a column
        window = (np.hanning if zero_ends else hann) if windowed else np.ones
        self._down = (down * window(len(ys))).astype(np.complex64)
        self._across = _interleaved(across * window(len(xs))[:, None])
        self._up = np.ascontiguousarray(down.conj().T, np.complex64)
        self._back = _interleaved(across * self.weights).T.copy()

    def forward(self, maps: np.ndarray) -> np.ndarray:
        """float32 (..., len(ys), len(xs)) to complex64 (..., rows, columns // 2 + 1)."""
        partial = (maps.reshape(-1, maps.shape[-1]) @ self._across).view(np.complex64)
        return self._down @ partial.reshape(*maps.shape[:-1], -1)

    def inverse(self, spectra: np.ndarray) -> np.ndarray:
        partial = (self._up @ spectra).view(np.float32)
        maps = partial.reshape(-1, partial.shape[-1]) @ self._back
        return maps.reshape(*partial.shape[:-1], -1)

    def shifted(self, spectra: np.ndarray, dx: float, dy: float) -> np.ndarray:
        """The spectra of the same maps moved by (dx, dy) cells."""
        down, across = np.exp(-2j * np.pi * dy * self._v), np.exp(-2j * np.pi * dx * self._u)
        return spectra * (down[:, None] * across).astype(np.complex64)


@functools.lru_cache(maxsize=256)
def fourier(rows: int, columns: int, windowed: bool = False, zero_ends: bool = False) -> Fourier:
    """The transform of a whole grid, shared by all who need it."""
    return Fourier((rows, columns), np.arange(rows), np.arange(columns), windowed, zero_ends)


def hann(length: int) -> np.ndarray:
    """A Hann window without its two zeros, so that no cell is wasted."""
    return np.hanning(length + 2)[1:-1]


def cyclic_offsets(length: int) -> np.ndarray:
    """The signed shift that each index stands for: 0, 1, 2, …, −2, −1."""
    return (np.arange(length) + length // 2) % length - length // 2


def _interleaved(matrix: np.ndarray) -> np.ndarray:
    """Complex (m, n) as float32 (m, 2n), real and imaginary parts in turn."""
    return np.ascontiguousarray(matrix, np.complex64).view(np.float32)

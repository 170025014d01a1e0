"""Dense RootSIFT (Arandjelović and Zisserman, 2012), pooled into Fisher vectors on a pyramid.

Descriptors lie one cell apart, so neighbours share their cells: an image is kept as its cells,
a sixteenth of the size, and descriptors are gathered from them when needed.
"""

import functools
from dataclasses import dataclass

import numpy as np
from numba import float32, njit

from aeroexp.vision.greyscale import grey
from aeroexp.vision.hog import cell_histograms
from aeroexp.vision.kmeans import kmeans
from aeroexp.vision.pca import principal_axes
from aeroexp.vision.resizing import square

_CELL, _SPAN, _BINS = 4, 4, 8  # pixels in a cell, cells in a descriptor, orientations
LENGTH = _SPAN * _SPAN * _BINS
SMALLEST = _CELL * _SPAN
_FLAT = 2e4  # added to a descriptor's energy, so that the noise of a flat patch stays faint
_ROUNDS = 12


@dataclass(frozen=True)
class Grid:
    """Where descriptors lie in an image that is squeezed to a square of each of the `sizes`."""

    sizes: tuple[int, ...]

    def cells(self, image: np.ndarray) -> np.ndarray:
        """The square roots of all sizes' cell histograms, flat, as `uint8`."""
        level, found = grey(image), []
        for size in self.sizes:
            level = square(level, size)
            found.append(cell_histograms(level, _CELL, _BINS, gamma=1.0, signed=True).ravel())
        return np.minimum(np.sqrt(np.concatenate(found)) * 400 + 0.5, 255).astype(np.uint8)

    def descriptors(self, cells: np.ndarray) -> np.ndarray:
        """(n, 128), each of length just under one."""
        return _gather(cells, np.array(self.sizes) // _CELL)

    @functools.cache  # noqa: B019 - a process sees few grids
    def regions(self, pyramid: tuple[int, ...]) -> np.ndarray:
        """(levels, n): each descriptor's region in grids of, say, 1 × 1 and 3 × 3."""
        sides = np.array(self.sizes) // _CELL
        axes = [(np.arange(side - _SPAN + 1) + _SPAN / 2) / side for side in sides]
        y, x = np.hstack([np.reshape(np.meshgrid(a, a, indexing="ij"), (2, -1)) for a in axes])
        splits = np.array(pyramid)[:, None]
        first = np.cumsum(splits**2, axis=0) - splits**2
        return first + (y * splits).astype(int) * splits + (x * splits).astype(int)


def learn_codebook(
    descriptors: np.ndarray, dimensions: int, words: int, rng: np.random.Generator
) -> np.ndarray:
    """(128 + 2 words, dimensions): whitening axes, then each word's mean μ, then its spread σ."""
    variances, axes = principal_axes(np.cov(descriptors.T))
    axes = (axes.T / np.sqrt(variances + 1e-6))[:, :dimensions].astype(np.float32)
    points = descriptors @ axes
    means = kmeans(points, words, functools.partial(_nearest, points), rng, _ROUNDS)
    nearest = _nearest(points, means)
    spreads = [points[nearest == word].std(axis=0) + 0.1 for word in range(len(means))]
    return np.vstack([axes, means, spreads])


def fisher_vector(
    descriptors: np.ndarray, codebook: np.ndarray, regions: np.ndarray, count: int
) -> np.ndarray:
    """Σ z and Σ (z² − 1) / √2 for each word in each of `count` regions, where z = (x − μ) / σ.

    A descriptor goes to its nearest word alone, weighted by its contrast. Each word's sums, then
    each region's, are normalised, so the whole has unit length.
    """
    means, spreads = np.split(codebook[LENGTH:], 2)
    points, contrast = descriptors @ codebook[:LENGTH], np.vecdot(descriptors, descriptors)
    sums = _pool(points, contrast, _nearest(points, means), means, 1 / spreads, regions, count)
    sums /= np.sqrt(np.vecdot(sums, sums))[..., None] + np.float32(0.1)
    sums = sums.reshape(count, -1)
    return (sums / (np.sqrt(count * np.vecdot(sums, sums))[:, None] + np.float32(1e-9))).ravel()


def _nearest(points: np.ndarray, means: np.ndarray) -> np.ndarray:
    closeness = points @ means.T
    closeness -= np.vecdot(means, means) / 2
    return closeness.argmax(axis=1)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _gather(cells: np.ndarray, sides: np.ndarray) -> np.ndarray:
    count = 0
    for side in sides:
        count += (side - _SPAN + 1) ** 2
    descriptors, values = np.empty((count, LENGTH), np.float32), cells.astype(np.float32)
    run, start, n = _SPAN * _BINS, 0, 0
    for side in sides:
        for row in range(side - _SPAN + 1):
            for column in range(side - _SPAN + 1):
                out, energy = descriptors[n], float32(_FLAT)
                for line in range(_SPAN):
                    source = values[start + ((row + line) * side + column) * _BINS :]
                    for i in range(run):
                        out[line * run + i] = source[i]
                for i in range(LENGTH):
                    energy += out[i] * out[i]
                scale = float32(1) / np.sqrt(energy)
                for i in range(LENGTH):
                    out[i] *= scale
                n += 1
        start += side * side * _BINS
    return descriptors


@njit(cache=True, nogil=True, fastmath=True)
def _pool(
    points: np.ndarray,
    weights: np.ndarray,
    nearest: np.ndarray,
    means: np.ndarray,
    scales: np.ndarray,
    regions: np.ndarray,
    count: int,
) -> np.ndarray:
    words, dimensions = means.shape
    sums = np.zeros((count, words, 2, dimensions), np.float32)
    for level in regions:
        for n in range(len(points)):
            word, weight = nearest[n], weights[n]
            point, mean, scale = points[n], means[word], scales[word]
            first, second = sums[level[n], word, 0], sums[level[n], word, 1]
            for i in range(dimensions):
                z = (point[i] - mean[i]) * scale[i]
                first[i] += weight * z
                second[i] += weight * (z * z - float32(1)) * float32(0.5**0.5)
    return sums.reshape(count, words, 2 * dimensions)

"""DSST's one-dimensional correlation filter over a pyramid of sizes (Danelljan et al., 2014)."""

import functools
import math

import cv2
import numpy as np

from aeroexp.vision.correlation_filters.correlation import RunningMean, find_peak
from aeroexp.vision.correlation_filters.fhog import fhog_stack
from aeroexp.vision.correlation_filters.fourier import cyclic_offsets, hann
from aeroexp.vision.greyscale import grey
from aeroexp.vision.patches import Pair, resized, sample_patch

_CELL = 4
_NOISE = 0.01  # following smaller changes than this lets the size wander
_FINE = 8  # points of the response between two levels


class ScaleFilter:
    """Level n of the pyramid shows the target's width times steps[0]ⁿ and height times steps[1]ⁿ.

    Equal steps measure scale; reciprocal ones measure aspect ratio. `label_sigma` is in levels,
    and each level is resampled to about `area` pixels. `centred` removes what all levels share,
    which in a short pyramid pulls every estimate towards no change.
    """

    def __init__(
        self,
        size: Pair,
        levels: int,
        steps: Pair,
        label_sigma: float,
        *,
        area: float = 512,
        regularisation: float = 1e-2,
        centred: bool = False,
    ) -> None:
        cells, aspect = area / _CELL**2, size[0] / size[1]
        rows = min(max(round(math.sqrt(cells / aspect)), 2), max(int(cells / 2), 2))
        self._shape = (rows * _CELL, max(round(cells / rows), 2) * _CELL)
        self._levels, self._steps, self._lambda = levels, steps, regularisation
        frequencies = 2j * np.pi * cyclic_offsets(levels) / levels
        self._dft = np.exp(-np.outer(frequencies, np.arange(levels))) * hann(levels)
        if centred:
            self._dft -= np.outer(self._dft.sum(axis=1), hann(levels) / hann(levels).sum())
        label = np.fft.fft(np.exp(-0.5 * (cyclic_offsets(levels) / label_sigma) ** 2))
        self._to_response = np.exp(np.outer(np.arange(levels * _FINE) / _FINE, frequencies))
        self._to_response *= label / levels
        self._x, self._power = RunningMean(), RunningMean()

    def learn(
        self, frame: np.ndarray, centre: Pair, size: Pair, rate: float, angle: float = 0.0
    ) -> None:
        self._learn(self._pyramid(frame, centre, size, angle), rate)

    def detect(self, frame: np.ndarray, centre: Pair, size: Pair, angle: float = 0.0) -> Pair:
        """The factors by which the width and the height have changed."""
        return self._factors(self._pyramid(frame, centre, size, angle))

    def follow(
        self,
        frame: np.ndarray,
        centre: Pair,
        size: Pair,
        rate: float,
        angle: float = 0.0,
        trust: float = 1.0,
    ) -> Pair:
        """Detect, and learn at the new size, which takes a share `trust` of the change."""
        pyramid = self._pyramid(frame, centre, size, angle)
        across, down = self._factors(pyramid)
        if abs(across - 1) > _NOISE:
            size = resized(size, (across**trust, down**trust), frame)
            pyramid = self._pyramid(frame, centre, size, angle)
        self._learn(pyramid, rate)
        return size

    def _learn(self, x: np.ndarray, rate: float) -> None:
        self._power.add(self._cross_spectrum(x, x).real.astype(np.float32), rate)
        self._x.add(x, rate)

    def _factors(self, z: np.ndarray) -> Pair:
        products = self._cross_spectrum(z, self._x.value)
        response = (self._to_response @ (products / (self._power.value + self._lambda))).real
        level = find_peak(response.astype(np.float32)[None])[0] / _FINE
        return self._steps[0] ** level, self._steps[1] ** level

    def _cross_spectrum(self, z: np.ndarray, x: np.ndarray) -> np.ndarray:
        """Σ Z ⊙ X̄ over the features. Summing first leaves one small matrix to transform."""
        return ((self._dft @ (z @ x.T)) * self._dft.conj()).sum(axis=1)

    def _pyramid(self, frame: np.ndarray, centre: Pair, size: Pair, angle: float) -> np.ndarray:
        """HOG of every level, (levels, features), all cut from one patch at twice their detail."""
        reach, shape, maps = _pyramid_maps(self._shape, self._levels, self._steps)
        window = (size[0] * reach[0], size[1] * reach[1])
        patch = grey(sample_patch(frame, centre, window, shape, angle))
        stack = cv2.remap(cv2.blur(patch, (3, 3)), *maps, cv2.INTER_LINEAR)
        features = fhog_stack(stack.reshape(-1, *self._shape), _CELL)
        return features.swapaxes(0, 1).reshape(self._levels, -1)


@functools.lru_cache(maxsize=64)
def _pyramid_maps(
    shape: tuple[int, int], levels: int, steps: Pair
) -> tuple[Pair, tuple[int, int], tuple[np.ndarray, np.ndarray]]:
    """The patch's size over the target's, its shape, and where each level's pixels lie in it."""
    exponents = (np.arange(levels) - (levels - 1) / 2)[:, None]
    positions, sides = [], []
    for length, step in zip(shape[::-1], steps, strict=True):
        offsets = 2 * step**exponents * (np.arange(length) - (length - 1) / 2)
        sides.append(2 * math.ceil(offsets.max()) + 2)
        positions.append((offsets + (sides[-1] - 1) / 2).astype(np.float32))
    xs, ys = np.broadcast_arrays(positions[0][:, None, :], positions[1][:, :, None])
    maps = (xs.reshape(-1, shape[1]).copy(), ys.reshape(-1, shape[1]).copy())
    return (sides[0] / (2 * shape[1]), sides[1] / (2 * shape[0])), (sides[1], sides[0]), maps

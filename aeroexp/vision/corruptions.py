"""Ways to spoil a `uint8` image, (H, W, C). Each is `corrupt(image, strength, rng)`, and copies.

What chance decides in each is a function of its own, which whole batches on a GPU use too.
"""

import functools
from typing import Any, NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike

LEVELS = 2**16  # a draw of 16 bits is several times faster than one of a float
_RAMP = np.linspace(0, 1, 256)[:, None]


def hidden_square(shape: Any, side: float, rng: np.random.Generator) -> tuple[int, int, int]:
    """The top, left and side of a square that lies anywhere wholly inside the image."""
    side = round(side)
    top, left = (int(rng.integers(max(extent - side, 0) + 1)) for extent in shape[:2])
    return top, left, side


def occlude(image: np.ndarray, side: float, rng: np.random.Generator) -> np.ndarray:
    top, left, side = hidden_square(image.shape, side, rng)
    covered = image.copy()
    covered[top : top + side, left : left + side] = 0
    return covered


def motion_path(length: float, rng: np.random.Generator) -> np.ndarray:
    """The (y, x) of each pixel on a straight path through (0, 0), in any direction."""
    count, angle = round(length), rng.uniform(0, np.pi)
    path = np.outer(np.arange(count) - (count - 1) / 2, [np.sin(angle), np.cos(angle)])
    return np.floor(path + 0.5).astype(int)


def motion_blur(image: np.ndarray, length: float, rng: np.random.Generator) -> np.ndarray:
    """Average over a path of `length` pixels."""
    count = len(path := motion_path(length, rng))
    margin = count // 2 + 1
    padded = cv2.copyMakeBorder(image, *[margin] * 4, cv2.BORDER_REFLECT_101)
    # Adding shifted copies beats convolving with a large, nearly empty kernel.
    padded = padded.astype(np.min_scalar_type(256 * count))
    total = np.full(image.shape, count // 2, padded.dtype)
    for y, x in path + margin:
        total += padded[y : y + image.shape[0], x : x + image.shape[1]]
    return (total // count).astype(np.uint8)


def gaussian_noise(image: np.ndarray, variance: float, rng: np.random.Generator) -> np.ndarray:
    """Add noise of this `variance`, on a 0..1 scale, to every channel, and clip."""
    noise = normal_quantiles(variance).take(_draw(image.shape, rng))
    return cv2.add(image, noise, dtype=cv2.CV_8U)


def salt_and_pepper(image: np.ndarray, density: float, rng: np.random.Generator) -> np.ndarray:
    """Turn a share `density` of the pixels black or white, half each."""
    draws, half = _draw(image.shape[:2], rng), round(density * LEVELS / 2)
    speckled = image.copy()
    for level, mask in ((0, draws < half), (255, draws >= LEVELS - half)):
        cv2.copyTo(np.full_like(image, level), mask.view(np.uint8), speckled)
    return speckled


class Light(NamedTuple):
    """Another light and camera. The fields and `levels` may be arrays or tensors."""

    gamma: Any
    contrast: Any
    tint: Any  # of red, green and blue
    brightness: Any

    @classmethod
    def random(cls, strength: float, rng: np.random.Generator) -> Self:
        gamma, contrast = 2 ** rng.uniform(-strength, strength, 2)
        tint = 2 ** (0.25 * rng.uniform(-strength, strength, 3))
        return cls(gamma, contrast, tint, 0.15 * rng.uniform(-strength, strength))

    def of(self, levels: Any) -> Any:
        """Levels of 0..1 in this light, as whole numbers of 0..255."""
        changed = ((levels**self.gamma - 0.5) * self.contrast + 0.5 + self.brightness) * self.tint
        return (255 * changed.clip(0, 1)).round()


def recolour(image: np.ndarray, light: Light) -> np.ndarray:
    return cv2.LUT(image, light.of(_RAMP).astype(np.uint8)[None])


def turn(size: int, degrees: float, scale: float = 1.0, shift: ArrayLike = (0, 0)) -> np.ndarray:
    """The matrix that turns a square anticlockwise about its centre, then moves it by (x, y)."""
    matrix = cv2.getRotationMatrix2D(((size - 1) / 2, (size - 1) / 2), degrees, scale)
    matrix[:, 2] += shift
    return matrix


def warp(image: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """The edge fills gaps."""
    return cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def _draw(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    count = int(np.prod(shape))
    return rng.bit_generator.random_raw(-(-count // 4)).view(np.uint16)[:count].reshape(shape)


@functools.lru_cache(maxsize=16)
def normal_quantiles(variance: float) -> np.ndarray:
    from scipy.special import ndtri

    levels = 255 * np.sqrt(variance) * ndtri((np.arange(LEVELS) + 0.5) / LEVELS)
    return np.rint(levels).astype(np.int16)

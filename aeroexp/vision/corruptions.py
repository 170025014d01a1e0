"""Ways to spoil a `uint8` image, (H, W, C). Each is `corrupt(image, strength, rng)`, and copies."""

import functools

import cv2
import numpy as np
from numpy.typing import ArrayLike

_LEVELS = 2**16  # a draw of 16 bits is several times faster than one of a float


def occlude(image: np.ndarray, side: float, rng: np.random.Generator) -> np.ndarray:
    """Black out a square of `side` pixels, anywhere wholly inside the image."""
    side = round(side)
    top, left = (rng.integers(max(extent - side, 0) + 1) for extent in image.shape[:2])
    covered = image.copy()
    covered[top : top + side, left : left + side] = 0
    return covered


def motion_blur(image: np.ndarray, length: float, rng: np.random.Generator) -> np.ndarray:
    """Average over a straight path of `length` pixels, in any direction."""
    count, angle = round(length), rng.uniform(0, np.pi)
    path = np.outer(np.arange(count) - (count - 1) / 2, [np.sin(angle), np.cos(angle)])
    margin = count // 2 + 1
    padded = cv2.copyMakeBorder(image, *[margin] * 4, cv2.BORDER_REFLECT_101)
    # Adding shifted copies beats convolving with a large, nearly empty kernel.
    padded = padded.astype(np.min_scalar_type(256 * count))
    total = np.full(image.shape, count // 2, padded.dtype)
    for y, x in np.floor(path + 0.5).astype(int) + margin:
        total += padded[y : y + image.shape[0], x : x + image.shape[1]]
    return (total // count).astype(np.uint8)


def gaussian_noise(image: np.ndarray, variance: float, rng: np.random.Generator) -> np.ndarray:
    """Add noise of this `variance`, on a 0..1 scale, to every channel, and clip."""
    noise = _normal_quantiles(variance).take(_draw(image.shape, rng))
    return cv2.add(image, noise, dtype=cv2.CV_8U)


def salt_and_pepper(image: np.ndarray, density: float, rng: np.random.Generator) -> np.ndarray:
    """Turn a share `density` of the pixels black or white, half each."""
    draws, half = _draw(image.shape[:2], rng), round(density * _LEVELS / 2)
    speckled = image.copy()
    for level, mask in ((0, draws < half), (255, draws >= _LEVELS - half)):
        cv2.copyTo(np.full_like(image, level), mask.view(np.uint8), speckled)
    return speckled


def recolour(image: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    """Another light and camera: a random gamma, contrast, brightness and tint."""
    gamma, contrast = 2 ** rng.uniform(-strength, strength, 2)
    tint = 2 ** (0.25 * rng.uniform(-strength, strength, image.shape[2]))
    levels = np.linspace(0, 1, 256)[:, None] ** gamma
    levels = ((levels - 0.5) * contrast + 0.5 + 0.15 * rng.uniform(-strength, strength)) * tint
    return cv2.LUT(image, np.rint(255 * levels.clip(0, 1)).astype(np.uint8)[None])


def rotate(
    image: np.ndarray, degrees: float, scale: float = 1.0, shift: ArrayLike = (0, 0)
) -> np.ndarray:
    """Turn anticlockwise about the centre, then move by `shift`, (x, y). The edge fills gaps."""
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, scale)
    matrix[:, 2] += shift
    return cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)


def _draw(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    count = int(np.prod(shape))
    return rng.bit_generator.random_raw(-(-count // 4)).view(np.uint16)[:count].reshape(shape)


@functools.lru_cache(maxsize=16)
def _normal_quantiles(variance: float) -> np.ndarray:
    from scipy.special import ndtri

    levels = 255 * np.sqrt(variance) * ndtri((np.arange(_LEVELS) + 0.5) / _LEVELS)
    return np.rint(levels).astype(np.int16)

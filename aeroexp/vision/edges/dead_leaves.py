"""Dead leaves: overlapping textured shapes, whose statistics are close to photographs'."""

import cv2
import numpy as np


def dead_leaves(side: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A square RGB image, and the number of the shape that each pixel shows."""
    noise = rng.standard_normal((64, 64), np.float32)
    image, segments = _surface(side, noise, rng), np.zeros((side, side), np.uint8)
    for number in range(1, rng.integers(3, 7)):
        covered = _shape(side, rng)
        cv2.copyTo(_surface(side, noise, rng), covered, image)
        segments[covered > 0] = number
    image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.2))
    return np.clip(image, 0, 255).astype(np.uint8), segments


def _shape(side: int, rng: np.random.Generator) -> np.ndarray:
    corners = rng.integers(4, 20)
    angles = np.sort(rng.uniform(0, 2 * np.pi, corners))
    radii = side * rng.uniform(0.1, 0.6, 2) * rng.uniform(0.7, 1, (corners, 1))
    points = rng.uniform(0, side, 2) + radii * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return cv2.fillPoly(np.zeros((side, side), np.uint8), [points.astype(np.int32)], 1)


def _surface(side: int, noise: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A colour, with shading and two textures whose edges are not boundaries."""
    colour = rng.uniform(25, 230) + rng.normal(0, rng.uniform(3, 30), 3)
    relief = _stretched(noise, side, rng.uniform(25, 80), rng) * rng.uniform(0, 15)
    roughness = 45 * rng.random() ** 1.5
    for grain in rng.uniform(1, 3), rng.uniform(3, 9):
        texture = _stretched(noise, side, grain, rng)
        if rng.random() < 0.3:  # spots and stripes
            texture = np.clip(4 * (texture - rng.uniform(-1, 1)), -1, 1)
        relief += texture * (roughness * rng.random())
    return cv2.transform(relief, np.stack([rng.normal(1, 0.08, 3), colour], axis=1))


def _stretched(noise: np.ndarray, side: int, grain: float, rng: np.random.Generator) -> np.ndarray:
    """The noise enlarged to blobs of `grain` pixels, often drawn out in some direction."""
    to_noise = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 180), 1 / grain)
    to_noise[0] /= 1 + 5 * rng.random() ** 3
    to_noise[:, 2] = rng.uniform(0, len(noise), 2)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(noise, to_noise, (side, side), flags=flags, borderMode=cv2.BORDER_WRAP)

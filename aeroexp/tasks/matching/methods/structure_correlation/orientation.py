"""Orientation fields: the direction of edges, whichever side is the brighter.

A field is float32 (H // 2, W // 2, 2), a complex number w·e^(2iθ) for each cell of 2 × 2 pixels.
Doubling the angle θ makes a gradient and its opposite the same. The weight w = m² / (m² + ε²)
levels strong edges and mutes noise: m is the cell's strength, and ε the image's mean strength, so
a field does not depend on brightness or contrast.
"""

import cv2
import numba
import numpy as np

from aeroexp.vision.greyscale import grey

CELL = 2

_jit = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


def orientation_field(image: np.ndarray, chroma: float = 0.0) -> np.ndarray:
    """From the structure tensor of luma and, weighted by `chroma`, of the colour differences."""
    tensor = np.zeros((3, image.shape[0] // CELL, image.shape[1] // CELL), np.float32)
    coloured = image.ndim == 3 and chroma > 0
    planes = cv2.split(cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb)) if coloured else [grey(image)]
    for plane, weight in zip(planes, (1.0, chroma, chroma), strict=False):
        _add_gradients(*cv2.spatialGradient(plane), np.float32(weight**2), tensor)
    return _levelled(tensor)


def turned_upright(field: np.ndarray, degrees: float, margins: tuple[int, int]) -> np.ndarray:
    """Undo a clockwise turn of the image, on a canvas with `margins` (x, y) cells all round."""
    if degrees == 0:
        left, top = margins
        return cv2.copyMakeBorder(field, top, top, left, left, cv2.BORDER_CONSTANT)
    rows, columns = field.shape[:2]
    motion = cv2.getRotationMatrix2D(((columns - 1) / 2, (rows - 1) / 2), degrees, 1.0)
    motion[:, 2] += margins
    moved = cv2.warpAffine(field, motion, (columns + 2 * margins[0], rows + 2 * margins[1]))
    moved.view(np.complex64)[...] *= np.complex64(np.exp(-2j * np.radians(degrees)))
    return moved


@_jit
def _add_gradients(dx: np.ndarray, dy: np.ndarray, weight: float, tensor: np.ndarray) -> None:
    """Add each cell's Σ x², Σ y² and Σ xy."""
    for r in range(tensor.shape[1]):
        xx, yy, xy = tensor[0, r], tensor[1, r], tensor[2, r]
        for row in (2 * r, 2 * r + 1):
            xs, ys = dx[row], dy[row]
            for c in range(len(xx)):
                x0, x1 = np.float32(xs[2 * c]), np.float32(xs[2 * c + 1])
                y0, y1 = np.float32(ys[2 * c]), np.float32(ys[2 * c + 1])
                xx[c] += weight * (x0 * x0 + x1 * x1)
                yy[c] += weight * (y0 * y0 + y1 * y1)
                xy[c] += weight * (x0 * y0 + x1 * y1)


@_jit
def _levelled(tensor: np.ndarray) -> np.ndarray:
    xx, yy, xy = tensor[0].ravel(), tensor[1].ravel(), tensor[2].ravel()
    total = 0.0
    for i in range(len(xx)):
        total += np.sqrt(xx[i] + yy[i])
    floor = np.float32((total / len(xx)) ** 2 + 1e-6)
    field = np.empty(2 * len(xx), np.float32)
    for i in range(len(xx)):
        scale = np.float32(1) / (xx[i] + yy[i] + floor)
        field[2 * i], field[2 * i + 1] = (xx[i] - yy[i]) * scale, (xy[i] + xy[i]) * scale
    return field.reshape(tensor.shape[1], tensor.shape[2], 2)

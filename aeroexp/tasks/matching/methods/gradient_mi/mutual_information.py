"""Mutual information weighted by gradients (Pluim, Maintz and Viergever, 2000)."""

from typing import NamedTuple

import cv2
import numba
import numpy as np


class Prepared(NamedTuple):
    levels: np.ndarray  # uint8 (H, W): each pixel's histogram bin
    strength: np.ndarray  # float32 (H, W): |∇|, in units of the image's mean
    across: np.ndarray  # the unit gradient's x
    down: np.ndarray  # and y


def prepare(image: np.ndarray, bins: int, sigma: float) -> Prepared:
    """From a grey uint8 image. The bins span its own range, and gradients are of scale `sigma`."""
    low, high = int(image.min()), int(image.max())
    table = np.clip((np.arange(256) - low) * bins // (high - low + 1), 0, bins - 1)
    smooth = cv2.GaussianBlur(image.astype(np.float32), (0, 0), sigma)
    dx, dy = cv2.Sobel(smooth, -1, 1, 0, ksize=1), cv2.Sobel(smooth, -1, 0, 1, ksize=1)
    length = cv2.magnitude(dx, dy) + np.float32(1e-6)
    levels = cv2.LUT(image, table.astype(np.uint8))
    return Prepared(levels, length / length.mean(), dx / length, dy / length)


def gradient_mi(
    image: Prepared, patch: Prepared, corners: np.ndarray, bins: int, row_step: int = 1
) -> np.ndarray:
    """I(A, B) · Σ cos²α · min(|∇A|, |∇B|) at each of the (n, 2) corners (x, y), in nats.

    α is the angle between the two gradients. Every `row_step`-th row of the patch is used.
    """
    return _scores(*image, *patch, corners.astype(np.int64), bins, row_step)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _scores(
    levels: np.ndarray,
    strength: np.ndarray,
    across: np.ndarray,
    down: np.ndarray,
    patch_levels: np.ndarray,
    patch_strength: np.ndarray,
    patch_across: np.ndarray,
    patch_down: np.ndarray,
    corners: np.ndarray,
    bins: int,
    row_step: int,
) -> np.ndarray:
    rows, columns = patch_levels.shape
    scores = np.empty(len(corners))
    for index in range(len(corners)):
        left, top = corners[index]
        joint = np.zeros((bins, bins), np.int32)
        agreement = np.float64(0)
        for r in range(0, rows, row_step):
            a, b = levels[top + r, left:], patch_levels[r]
            for c in range(columns):
                joint[a[c], b[c]] += 1
            ax, ay, am = across[top + r, left:], down[top + r, left:], strength[top + r, left:]
            bx, by, bm = patch_across[r], patch_down[r], patch_strength[r]
            total = np.float32(0)
            for c in range(columns):
                cosine = ax[c] * bx[c] + ay[c] * by[c]
                total += cosine * cosine * min(am[c], bm[c])
            agreement += total
        scores[index] = _information(joint) * agreement
    return scores


@numba.njit(cache=True, nogil=True, fastmath=True)
def _information(joint: np.ndarray) -> float:
    bins = len(joint)
    first, second = np.zeros(bins), np.zeros(bins)
    count = 0.0
    for i in range(bins):
        for j in range(bins):
            first[i] += joint[i, j]
            second[j] += joint[i, j]
        count += first[i]
    total = 0.0
    for i in range(bins):
        for j in range(bins):
            if joint[i, j]:
                total += joint[i, j] * np.log(joint[i, j] * count / (first[i] * second[j]))
    return total / count

"""The sea's horizon: a sky and sea mixture fitted by EM, and a line through their boundary."""

import math
from typing import NamedTuple

import cv2
import numba
import numpy as np

from aeroexp.vision.greyscale import grey
from aeroexp.vision.patches import Pair, sample_patch

SIDE = 50  # of the thumbnail that is segmented
_MOST_ITERATIONS = 12
_SETTLED = 0.002  # mean change of the posterior
_STEEPEST = math.tan(math.radians(30))
_FEWEST_INLIERS = 0.4  # share of the thumbnail's columns on the line
# RANSAC's pairs of points, as shares of their number. Drawn once, so that a frame has one answer.
_DRAWS = np.random.default_rng(0).random((128, 2))

_jit = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


class Horizon(NamedTuple):
    """The line y = kx + b, by its point C at mid-width and its angle, atan k."""

    middle: Pair
    angle: float
    steadiness: float = 1.0  # of the step in colour along it, from 0 to 1

    def y(self, x: np.ndarray) -> np.ndarray:
        return self.middle[1] + math.tan(self.angle) * (x - self.middle[0])

    def carry(self, point: Pair, earlier: "Horizon") -> Pair:
        """Where a point has gone since `earlier`: Oₙ = Cₙ + R(α)(Oₙ₋₁ − Cₙ₋₁)."""
        cos, sin = math.cos(self.angle - earlier.angle), math.sin(self.angle - earlier.angle)
        dx, dy = point[0] - earlier.middle[0], point[1] - earlier.middle[1]
        return self.middle[0] + cos * dx - sin * dy, self.middle[1] + sin * dx + cos * dy


def find_horizon(frame: np.ndarray) -> Horizon | None:
    """RANSAC's line through EM's boundary. None unless much of the boundary lies on it."""
    height, width = frame.shape[:2]
    rows = boundary(split_sky_sea(thumbnail(frame))[-1] > 0.5)
    columns = np.flatnonzero(rows)
    x, y = (columns + 0.5) * width / SIDE, rows[columns] * height / SIDE
    k, b, inliers = fit_line(x, y, height / SIDE, _DRAWS)
    if inliers < _FEWEST_INLIERS * SIDE:
        return None
    return Horizon((width / 2, k * width / 2 + b), math.atan(k))


def thumbnail(frame: np.ndarray) -> np.ndarray:
    height, width = frame.shape[:2]
    return sample_patch(frame, (width / 2, height / 2), (width, height), (SIDE, SIDE))


def split_sky_sea(small: np.ndarray) -> np.ndarray:
    """The posterior of sea after each iteration of EM, (iterations, rows, columns)."""
    yuv = cv2.cvtColor(small, cv2.COLOR_RGB2YUV).reshape(-1, 3).T
    pixels = np.concatenate([np.indices(small.shape[:2]).reshape(2, -1), yuv], dtype=np.float32)
    posteriors = _em(np.ascontiguousarray(pixels), pixels[0] >= first_sea_row(small))
    return posteriors.reshape(-1, *small.shape[:2])


def first_sea_row(small: np.ndarray) -> int:
    """Where the rows' brightness falls most."""
    return int(np.diff(grey(small).sum(axis=1, dtype=int)).argmin()) + 1


def boundary(sea: np.ndarray) -> np.ndarray:
    """In each column, the first row of sea under the cut that mislabels least; 0 without one."""
    sky_lead = np.cumsum(np.where(sea, -1, 1), axis=0)
    return np.where(sky_lead.max(axis=0) > 0, (sky_lead.argmax(axis=0) + 1) % len(sea), 0)


@_jit
def _em(pixels: np.ndarray, sea: np.ndarray) -> np.ndarray:
    """Two Gaussians over `pixels`, (row, column, Y, U, V) × n, with independent channels."""
    n = len(sea)
    posteriors = np.empty((_MOST_ITERATIONS, n), np.float32)
    for iteration in range(_MOST_ITERATIONS):
        count = 0
        for i in range(n):
            count += sea[i]
        if count == 0 or count == n:
            return posteriors[:iteration]
        log_odds = np.zeros(n, np.float32)
        for c in range(len(pixels)):
            for is_sea in range(2):  # M, from the hard labels, and then this channel's part of E
                total = squares = 0.0
                for i in range(n):
                    value = pixels[c, i] * (sea[i] == is_sea)
                    total, squares = total + value, squares + value * value
                members, sign = (count, 1.0) if is_sea else (n - count, -1.0)
                mean = total / members
                variance = squares / members - mean * mean + 1.0
                scale, level = -0.5 * sign / variance, -0.5 * sign * np.log(variance)
                for i in range(n):
                    log_odds[i] += scale * (pixels[c, i] - mean) ** 2 + level
        change = 0.0
        for i in range(n):
            sea[i] = log_odds[i] > 0
            certain = abs(log_odds[i]) > 12
            posteriors[iteration, i] = sea[i] if certain else 1 / (1 + np.exp(-log_odds[i]))
            change += abs(
                posteriors[iteration, i] - (posteriors[iteration - 1, i] if iteration else 0.5)
            )
        if change < _SETTLED * n:
            return posteriors[: iteration + 1]
    return posteriors


@_jit
def fit_line(
    x: np.ndarray, y: np.ndarray, tolerance: float, draws: np.ndarray
) -> tuple[float, float, int]:
    """k, b and the number of inliers of y = kx + b, by RANSAC and then least squares."""
    best_k = best_b = best_score = 0.0
    for draw in range(len(draws) if len(x) else 0):
        i, j = int(draws[draw, 0] * len(x)), int(draws[draw, 1] * len(x))
        if abs(y[j] - y[i]) < _STEEPEST * abs(x[j] - x[i]):
            k = (y[j] - y[i]) / (x[j] - x[i])
            b, score = y[i] - k * x[i], 0.0
            for m in range(len(x)):
                score += max(1 - ((y[m] - k * x[m] - b) / tolerance) ** 2, 0.0)
            if score > best_score:
                best_k, best_b, best_score = k, b, score
    count = 0
    for _ in range(2 if best_score else 0):
        count, sum_x, sum_y, sum_xx, sum_xy = 0, 0.0, 0.0, 0.0, 0.0
        for m in range(len(x)):
            if abs(y[m] - best_k * x[m] - best_b) <= tolerance:
                count, sum_x, sum_y = count + 1, sum_x + x[m], sum_y + y[m]
                sum_xx, sum_xy = sum_xx + x[m] * x[m], sum_xy + x[m] * y[m]
        if count > 1:
            best_k = (count * sum_xy - sum_x * sum_y) / (count * sum_xx - sum_x * sum_x)
            best_b = (sum_y - best_k * sum_x) / count
    return best_k, best_b, count

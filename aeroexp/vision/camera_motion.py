"""The camera's shift and roll between two frames, by robust alignment of their thumbnails."""

import math
from typing import NamedTuple

import cv2
import numba
import numpy as np

from aeroexp.vision.greyscale import grey
from aeroexp.vision.patches import Pair, turned

_COARSE_SIDE = 22  # √area of the smallest thumbnail; the others, each twice the last, refine it
_REACH = 0.2  # the largest shift looked for, over the frame's height
_ROLLS = (0.0, -math.radians(4), math.radians(4))  # where the search starts from
_BAND = 0.12  # rows this far from the target's, over the frame's height, count half
_ELSEWHERE = 0.03  # and the farthest this much: enough where there is nothing nearer to go by
_OUTLIER = np.float32(8)  # grey levels of difference beyond which a pixel counts less and less

_jit = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


class Motion(NamedTuple):
    """A turn by `roll` radians about `pivot`, then a shift."""

    pivot: Pair
    shift: Pair
    roll: float

    def moved(self, point: Pair) -> Pair:
        x, y = point[0] - self.pivot[0], point[1] - self.pivot[1]
        dx, dy = turned((x, y), self.roll)
        return self.pivot[0] + dx + self.shift[0], self.pivot[1] + dy + self.shift[1]


class CameraMotion:
    """Along a direction with no texture, such as a bare horizon, the shift stays near zero."""

    def __init__(self, frame: np.ndarray, levels: int = 3) -> None:
        self._levels = levels
        height, width = frame.shape[:2]
        step = math.sqrt(height * width) / _COARSE_SIDE
        self._coarse = (max(round(width / step), 8), max(round(height / step), 8))
        self._previous = self._thumbnails(frame)

    def advance(self, frame: np.ndarray, level_with: float) -> Motion:
        """How the scene has moved since the last frame, above all around its row `level_with`.

        What is level with a target at sea is about as far away; the camera's own deck is not.
        """
        focus = level_with / len(frame)
        before, self._previous = self._previous, self._thumbnails(frame)
        pose = _search(before[0], self._previous[0], focus)
        for level, (old, new) in enumerate(zip(before, self._previous, strict=True)):
            pose[:2] *= 2 if level else 1
            _refine(old, new, focus, pose, 2 * (self._levels - level))
        (height, width), (rows, columns) = frame.shape[:2], before[-1].shape
        dx, dy, roll = pose.tolist()
        return Motion((width / 2, height / 2), (dx * width / columns, dy * height / rows), roll)

    def _thumbnails(self, frame: np.ndarray) -> list[np.ndarray]:
        """Smallest first, less their local mean so that vignetting and exposure do not count."""
        size = (self._coarse[0] << self._levels, self._coarse[1] << self._levels)
        image = grey(cv2.resize(frame, size, interpolation=cv2.INTER_NEAREST_EXACT))
        thumbnails = []
        for _ in range(self._levels):
            image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            smooth = cv2.GaussianBlur(image, (3, 3), 0)
            thumbnails.append(cv2.subtract(smooth, cv2.blur(image, (9, 9)), dtype=cv2.CV_32F))
        return thumbnails[::-1]


def _search(old: np.ndarray, new: np.ndarray, focus: float) -> np.ndarray:
    """The best whole-pixel shift at any of the `_ROLLS`, as (dx, dy, roll)."""
    rows, columns = old.shape
    poses = []
    for roll in _ROLLS:
        turn = cv2.getRotationMatrix2D(((columns - 1) / 2, (rows - 1) / 2), -math.degrees(roll), 1)
        rolled = cv2.warpAffine(old, turn, (columns, rows), borderMode=cv2.BORDER_REPLICATE)
        cost, dx, dy = _best_shift(rolled, new, focus, math.ceil(_REACH * rows))
        poses.append((cost * (1.05 if roll else 1), dx, dy, roll))
    return np.array(min(poses)[1:], np.float64)


@_jit
def _best_shift(
    old: np.ndarray, new: np.ndarray, focus: float, reach: int
) -> tuple[float, int, int]:
    """The least relative difference over the overlap. A sideways shift must earn its place."""
    rows, columns = old.shape
    size = rows * columns
    first, second = np.empty(size, np.float32), np.empty(size, np.float32)
    weights = np.empty(size, np.float32)
    for y in range(rows):
        weights[y * columns : (y + 1) * columns] = _attention(y, rows, focus)
    best = (1e30, 0, 0)
    for dx in range(-reach, reach + 1):
        for y in range(rows):  # lined up and flat, so that each dy is one fast loop
            for x in range(columns):
                shared = 0 <= x + dx < columns
                first[y * columns + x] = old[y, x] if shared else 0
                second[y * columns + x] = new[y, x + dx] if shared else 0
        for dy in range(-reach, reach + 1):
            a, b = first[max(-dy, 0) * columns :], second[max(dy, 0) * columns :]
            w = weights[max(-dy, 0) * columns :]
            difference, total = np.float32(0), np.float32(0)
            for i in range(size - abs(dy) * columns):
                difference += w[i] * abs(a[i] - b[i])
                total += w[i] * (abs(a[i]) + abs(b[i]))
            cost = (difference + 1) / (total + 1) + 0.03 * abs(dx) + 0.003 * abs(dy)
            if cost < best[0]:
                best = (float(cost), dx, dy)
    return best


@_jit
def _refine(
    old: np.ndarray, new: np.ndarray, focus: float, pose: np.ndarray, iterations: int
) -> None:
    """Inverse-compositional Gauss-Newton steps on `pose`, with Cauchy weights."""
    rows, columns = old.shape
    cx, cy = np.float32((columns - 1) / 2), np.float32((rows - 1) / 2)
    warped, seen = np.empty(columns, np.float32), np.empty(columns, np.float32)
    for _ in range(iterations):
        cos, sin = np.float32(math.cos(pose[2])), np.float32(math.sin(pose[2]))
        xx = xy = xr = yy = yr = rr = ex = ey = er = np.float32(0)
        for y in range(1, rows - 1):
            v, attention = np.float32(y) - cy, _attention(y, rows, focus)
            x0 = np.float32(cx + pose[0] - cos * cx - sin * v)
            y0 = np.float32(cy + pose[1] - sin * cx + cos * v)
            _sample_line(new, x0, y0, cos, sin, warped, seen)
            above, middle, below = old[y - 1], old[y], old[y + 1]
            for x in range(columns - 2):
                gx, gy = middle[x + 2] - middle[x], below[x + 1] - above[x + 1]  # twice the slope
                gr = gy * (np.float32(x + 1) - cx) - gx * v
                error = middle[x + 1] - warped[x + 1]
                weight = attention * seen[x + 1] / (_OUTLIER * _OUTLIER + error * error)
                wx, wy, wr = weight * gx, weight * gy, weight * gr
                xx, xy, xr, ex = xx + wx * gx, xy + wx * gy, xr + wx * gr, ex + wx * error
                yy, yr, ey = yy + wy * gy, yr + wy * gr, ey + wy * error
                rr, er = rr + wr * gr, er + wr * error
        damping = 0.03 * (xx + yy) + 1e-3
        dx, dy, roll = _solve(xx + damping, xy, xr, yy + damping, yr, rr + damping * cx, ex, ey, er)
        pose[0] += 2 * dx
        pose[1] += 2 * dy
        pose[2] += 2 * roll
        if abs(dx) + abs(dy) + abs(roll) * cx < 0.02:
            break


@_jit
def _attention(row: int, rows: int, focus: float) -> np.float32:
    distance = ((row + 0.5) / rows - focus) / _BAND
    return np.float32(1 / (1 + distance**4) + _ELSEWHERE)


@_jit
def _sample_line(
    image: np.ndarray,
    x0: float,
    y0: float,
    dx: float,
    dy: float,
    values: np.ndarray,
    seen: np.ndarray,
) -> None:
    """Bilinear samples along a line; `seen` is 0 for those outside the image."""
    rows, columns = image.shape
    one = np.uint32(1)
    for i in range(values.size):
        x, y = x0 + dx * np.float32(i), y0 + dy * np.float32(i)
        if 0 <= x < columns - 1 and 0 <= y < rows - 1:
            c, r = np.uint32(x), np.uint32(y)
            fx, fy = x - np.float32(c), y - np.float32(r)
            upper = image[r, c] + fx * (image[r, c + one] - image[r, c])
            lower = image[r + one, c] + fx * (image[r + one, c + one] - image[r + one, c])
            values[i], seen[i] = upper + fy * (lower - upper), 1
        else:
            values[i], seen[i] = 0, 0


@_jit
def _solve(
    a: float, b: float, c: float, d: float, e: float, f: float, p: float, q: float, r: float
) -> tuple[float, float, float]:
    """x with [[a, b, c], [b, d, e], [c, e, f]] x = (p, q, r), by elimination."""
    d, e, q = d - b * b / a, e - b * c / a, q - b * p / a
    f, r = f - c * c / a - e * e / d, r - c * p / a - e * q / d
    third = r / f
    second = (q - e * third) / d
    return (p - b * second - c * third) / a, second, third

"""The camera's shift and roll between two frames, by robust alignment of their thumbnails."""

import math
from typing import NamedTuple

import cv2
import numba
import numpy as np

from aeroexp.vision.patches import Pair, to_grey, turned

_COARSE_SIDE = 22  # √area of the smallest thumbnail; two more, each twice the last, refine it
_LEVELS = 3
_REACH = 0.2  # the largest shift looked for, over the frame's height
_ROLLS = (0.0, -math.radians(4), math.radians(4))  # where the search starts from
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

    def __init__(self, frame: np.ndarray) -> None:
        height, width = frame.shape[:2]
        step = math.sqrt(height * width) / _COARSE_SIDE
        self._coarse = (max(round(width / step), 8), max(round(height / step), 8))
        self._previous = self._thumbnails(frame)

    def advance(self, frame: np.ndarray) -> Motion:
        """How the scene has moved since the last frame."""
        before, self._previous = self._previous, self._thumbnails(frame)
        pose = _search(before[0], self._previous[0])
        for level, (old, new) in enumerate(zip(before, self._previous, strict=True)):
            pose[:2] *= 2 if level else 1
            _refine(old, new, pose, 2 * (_LEVELS - level))
        (height, width), (rows, columns) = frame.shape[:2], before[-1].shape
        dx, dy, roll = pose.tolist()
        return Motion((width / 2, height / 2), (dx * width / columns, dy * height / rows), roll)

    def _thumbnails(self, frame: np.ndarray) -> list[np.ndarray]:
        """Smallest first, less their local mean so that vignetting and exposure do not count."""
        size = (self._coarse[0] << _LEVELS, self._coarse[1] << _LEVELS)
        image = to_grey(cv2.resize(frame, size, interpolation=cv2.INTER_NEAREST_EXACT))
        thumbnails = []
        for _ in range(_LEVELS):
            image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            smooth = cv2.GaussianBlur(image, (3, 3), 0)
            thumbnails.append(cv2.subtract(smooth, cv2.blur(image, (9, 9)), dtype=cv2.CV_32F))
        return thumbnails[::-1]


def _search(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The best whole-pixel shift at any of the `_ROLLS`, as (dx, dy, roll)."""
    rows, columns = old.shape
    poses = []
    for roll in _ROLLS:
        turn = cv2.getRotationMatrix2D(((columns - 1) / 2, (rows - 1) / 2), -math.degrees(roll), 1)
        rolled = cv2.warpAffine(old, turn, (columns, rows), borderMode=cv2.BORDER_REPLICATE)
        cost, dx, dy = _best_shift(rolled, new, math.ceil(_REACH * rows))
        poses.append((cost * (1.05 if roll else 1), dx, dy, roll))
    return np.array(min(poses)[1:], np.float64)


@_jit
def _best_shift(old: np.ndarray, new: np.ndarray, reach: int) -> tuple[float, int, int]:
    """The least mean absolute difference over the overlap. A near tie goes to the shorter shift."""
    rows, columns = old.shape
    first, second = old.reshape(-1), new.reshape(-1)
    best = (1e30, 0, 0)
    for dy in range(-reach, reach + 1):
        for dx in range(-reach, reach + 1):
            # As flat arrays, in one fast loop: the few pixels that wrap round a side are let in.
            offset = dy * columns + dx
            a, b = first[max(-offset, 0) :], second[max(offset, 0) :]
            difference, total = np.float32(0), np.float32(0)
            for i in range(rows * columns - abs(offset)):
                difference += abs(a[i] - b[i])
                total += abs(a[i]) + abs(b[i])
            cost = (difference + 1) / (total + 1) * (1 + 0.02 * abs(dx) + 0.005 * abs(dy))
            if cost < best[0]:
                best = (cost, dx, dy)
    return best


@_jit
def _refine(old: np.ndarray, new: np.ndarray, pose: np.ndarray, iterations: int) -> None:
    """Inverse-compositional Gauss-Newton steps on `pose`, with Cauchy weights."""
    rows, columns = old.shape
    cx, cy = np.float32((columns - 1) / 2), np.float32((rows - 1) / 2)
    warped, seen = np.empty(columns, np.float32), np.empty(columns, np.float32)
    for _ in range(iterations):
        cos, sin = np.float32(math.cos(pose[2])), np.float32(math.sin(pose[2]))
        xx = xy = xr = yy = yr = rr = ex = ey = er = np.float32(0)
        for y in range(1, rows - 1):
            v = np.float32(y) - cy
            x0 = np.float32(cx + pose[0] - cos * cx - sin * v)
            y0 = np.float32(cy + pose[1] - sin * cx + cos * v)
            _sample_line(new, x0, y0, cos, sin, warped, seen)
            above, middle, below = old[y - 1], old[y], old[y + 1]
            for x in range(columns - 2):
                gx, gy = middle[x + 2] - middle[x], below[x + 1] - above[x + 1]  # twice the slope
                gr = gy * (np.float32(x + 1) - cx) - gx * v
                error = middle[x + 1] - warped[x + 1]
                weight = seen[x + 1] / (_OUTLIER * _OUTLIER + error * error)
                wx, wy, wr = weight * gx, weight * gy, weight * gr
                xx, xy, xr, ex = xx + wx * gx, xy + wx * gy, xr + wx * gr, ex + wx * error
                yy, yr, ey = yy + wy * gy, yr + wy * gr, ey + wy * error
                rr, er = rr + wr * gr, er + wr * error
        damping = 0.01 * (xx + yy) + 1e-3
        dx, dy, roll = _solve(xx + damping, xy, xr, yy + damping, yr, rr + damping * cx, ex, ey, er)
        pose[0] += 2 * dx
        pose[1] += 2 * dy
        pose[2] += 2 * roll
        if abs(dx) + abs(dy) + abs(roll) * cx < 0.02:
            break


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

"""Felzenszwalb's 31-channel HOG (PAMI 2010), the correlation trackers' feature."""

import math

import numba
import numpy as np

CHANNELS = 31
_BINS = 18  # over the full turn
_TAN_10, _TAN_30, _TAN_50, _TAN_70 = (
    np.float32(math.tan(math.radians(a))) for a in (10, 30, 50, 70)
)
_CLIP = np.float32(0.2)
_HALF = np.float32(0.5)
_TEXTURE = np.float32(1 / math.sqrt(_BINS))

_jit = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


def fhog(grey: np.ndarray, cell: int = 4) -> np.ndarray:
    """uint8 (H, W) to float32 (31, H // cell, W // cell); H and W are at least 2.

    The channels are 18 signed orientations, 9 unsigned ones and 4 of gradient energy. A pixel
    votes for its nearest orientation in the four nearest cells.
    """
    return fhog_stack(grey[None], cell)[0]


def fhog_stack(greys: np.ndarray, cell: int = 4) -> np.ndarray:
    """`fhog` of each of (N, H, W) images: (N, 31, H // cell, W // cell)."""
    count, height, width = greys.shape
    features = np.empty((count, CHANNELS, height // cell, width // cell), np.float32)
    _describe(np.ascontiguousarray(greys), cell, features)
    return features


@_jit
def _describe(greys: np.ndarray, cell: int, features: np.ndarray) -> None:
    count, _, rows, columns = features.shape
    for n in range(count):
        votes = _vote(greys[n], cell, rows, columns)
        _normalise(votes, rows, columns, features[n].reshape(CHANNELS, rows * columns))


@_jit
def _vote(grey: np.ndarray, cell: int, rows: int, columns: int) -> np.ndarray:
    """Orientation histograms, (18, rows * columns)."""
    height, width = grey.shape
    used = columns * cell
    # A margin of one cell takes the votes that fall outside. Unsigned indices skip numba's
    # test for negative ones, which would double the time of the scatter.
    stride, one = np.uint32(columns + 2), np.uint32(1)
    plane = np.uint32((rows + 2) * stride)
    padded = np.zeros(_BINS * plane, np.float32)
    left_cell, right_share = np.empty(used, np.uint32), np.empty(used, np.float32)
    for x in range(used):
        position = (x + 0.5) / cell + 0.5
        left_cell[x], right_share[x] = int(position), position - int(position)
    line = np.empty(width + 2, np.float32)
    magnitude, slot = np.empty(used, np.float32), np.empty(used, np.uint32)
    for y in range(rows * cell):
        above, middle, below = grey[max(y - 1, 0)], grey[y], grey[min(y + 1, height - 1)]
        for x in range(width):
            line[x + 1] = middle[x]
        # One-sided differences on the border.
        line[0], line[width + 1] = 2 * line[1] - line[2], 2 * line[width] - line[width - 1]
        gain = np.float32(2 if y == 0 or y == height - 1 else 1)
        position = (y + 0.5) / cell + 0.5
        start, lower_share = np.uint32(int(position) * stride), np.float32(position - int(position))
        for x in range(used):
            dx, dy = line[x + 2] - line[x], (np.float32(below[x]) - np.float32(above[x])) * gain
            run, rise = abs(dx), abs(dy)
            bin_ = (
                np.int32(rise > run * _TAN_10)
                + np.int32(rise > run * _TAN_30)
                + np.int32(rise > run * _TAN_50)
                + np.int32(rise > run * _TAN_70)
            )
            # Straight up and straight down must land half a turn apart.
            bin_ = 9 - bin_ if dx < 0 or (dx == 0 and dy < 0) else bin_
            bin_ = _BINS - bin_ if dy < 0 and bin_ > 0 else bin_
            slot[x] = np.uint32(bin_) * plane + start + left_cell[x]
            magnitude[x] = np.sqrt(dx * dx + dy * dy)
        for x in range(used):
            at, lower = slot[x], magnitude[x] * lower_share
            upper = magnitude[x] - lower
            upper_right, lower_right = upper * right_share[x], lower * right_share[x]
            padded[at] += upper - upper_right
            padded[at + one] += upper_right
            padded[at + stride] += lower - lower_right
            padded[at + stride + one] += lower_right
    votes = np.empty((_BINS, rows * columns), np.float32)
    for o in range(_BINS):
        for r in range(rows):
            source, target = padded[o * plane + (r + 1) * stride + 1 :], votes[o, r * columns :]
            for c in range(columns):
                target[c] = source[c]
    return votes


@_jit
def _normalise(votes: np.ndarray, rows: int, columns: int, features: np.ndarray) -> None:
    """Divide each cell by the energy of its four 2 × 2 blocks, clip, and sum both ways."""
    cells = rows * columns
    unsigned, energy = np.empty((9, cells), np.float32), np.zeros(cells, np.float32)
    for o in range(9):
        for i in range(cells):
            unsigned[o, i] = votes[o, i] + votes[o + 9, i]
            energy[i] += unsigned[o, i] * unsigned[o, i]
    blocks = np.empty((rows + 1, columns + 1), np.float32)
    for r in range(rows + 1):
        upper, lower = energy[max(r - 1, 0) * columns :], energy[min(r, rows - 1) * columns :]
        for c in range(columns + 1):
            left, right = max(c - 1, 0), min(c, columns - 1)
            total = upper[left] + upper[right] + lower[left] + lower[right]
            blocks[r, c] = np.float32(1) / np.sqrt(total + np.float32(1e-4))
    norms = np.empty((4, cells), np.float32)
    for k in range(4):
        for r in range(rows):
            source, target = blocks[r + k // 2, k % 2 :], norms[k, r * columns :]
            for c in range(columns):
                target[c] = source[c]
    n0, n1, n2, n3 = norms[0], norms[1], norms[2], norms[3]
    for o in range(27):
        source, target = votes[o] if o < _BINS else unsigned[o - _BINS], features[o]
        for i in range(cells):
            v = source[i]
            first = min(v * n0[i], _CLIP) + min(v * n1[i], _CLIP)
            target[i] = _HALF * (first + min(v * n2[i], _CLIP) + min(v * n3[i], _CLIP))
    for k in range(4):
        norm, target = norms[k], features[27 + k]
        target[:] = 0
        for o in range(_BINS):
            source = votes[o]
            for i in range(cells):
                target[i] += _TEXTURE * min(source[i] * norm[i], _CLIP)

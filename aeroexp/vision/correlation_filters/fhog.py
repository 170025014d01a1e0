"""Felzenszwalb's 31-channel HOG (PAMI 2010), the correlation trackers' feature."""

import math

import numba
import numpy as np

CHANNELS = 31
_BINS = 18  # over the full turn
_TAN_10, _TAN_30, _TAN_50, _TAN_70 = (
    np.float32(math.tan(math.radians(a))) for a in (10, 30, 50, 70)
)
_CLIP, _EPSILON = np.float32(0.2), np.float32(1e-4)
_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)  # float64 would halve the speed
_TEXTURE = np.float32(1 / math.sqrt(_BINS))

_jit = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


def fhog(grey: np.ndarray, cell: int = 4) -> np.ndarray:
    """uint8 (H, W) to float32 (31, H // cell, W // cell); H and W are at least 2.

    The channels are 18 signed orientations, 9 unsigned ones and 4 of gradient energy. A pixel
    votes for its nearest orientation in the four nearest cells.
    """
    return fhog_stack(grey[None], cell)[:, 0]


def fhog_stack(greys: np.ndarray, cell: int = 4) -> np.ndarray:
    """`fhog` of each of (N, H, W) images: (31, N, H // cell, W // cell).

    Most loops run flat over the whole stack, as a tracker's rows are too short to vectorise.
    """
    count, height, width = greys.shape
    rows, columns = height // cell, width // cell
    magnitudes, bins = _gradients(np.ascontiguousarray(greys))
    votes = _vote(magnitudes, bins, cell, rows, columns)
    return _normalise(votes, rows, columns).reshape(CHANNELS, count, rows, columns)


@_jit
def _gradients(greys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's gradient, as a magnitude and a bin. Differences are one-sided on the border."""
    count, height, width = greys.shape
    pixels = greys.reshape(-1)
    across, down = np.empty(pixels.size, np.int16), np.empty(pixels.size, np.int16)
    for step, slopes in ((1, across), (width, down)):
        ahead, middle = pixels[2 * step :], slopes[step:]
        for i in range(ahead.size):
            middle[i] = np.int16(ahead[i]) - np.int16(pixels[i])
    for first in range(0, pixels.size, width):
        last = first + width - 1
        across[first] = 2 * (np.int16(pixels[first + 1]) - np.int16(pixels[first]))
        across[last] = 2 * (np.int16(pixels[last]) - np.int16(pixels[last - 1]))
    for first in range(0, pixels.size, height * width):
        for i in range(first, first + width):
            j = i + (height - 1) * width
            down[i] = 2 * (np.int16(pixels[i + width]) - np.int16(pixels[i]))
            down[j] = 2 * (np.int16(pixels[j]) - np.int16(pixels[j - width]))
    magnitudes, bins = np.empty(pixels.size, np.float32), np.empty(pixels.size, np.uint8)
    for i in range(pixels.size):
        dx, dy = np.float32(across[i]), np.float32(down[i])
        run, rise = abs(dx), abs(dy)
        bin_ = _ONE if rise > run * _TAN_10 else _ZERO
        bin_ += _ONE if rise > run * _TAN_30 else _ZERO
        bin_ += _ONE if rise > run * _TAN_50 else _ZERO
        bin_ += _ONE if rise > run * _TAN_70 else _ZERO
        # Straight up and straight down must land half a turn apart.
        bin_ = np.float32(9) - bin_ if (dx < 0) | ((dx == 0) & (dy < 0)) else bin_
        bin_ = np.float32(_BINS) - bin_ if (dy < 0) & (bin_ > 0) else bin_
        magnitudes[i], bins[i] = np.sqrt(dx * dx + dy * dy), np.int32(bin_)
    return magnitudes.reshape(count, height, width), bins.reshape(count, height, width)


@_jit
def _vote(
    magnitudes: np.ndarray, bins: np.ndarray, cell: int, rows: int, columns: int
) -> np.ndarray:
    """Orientation histograms, (18, N * rows * columns)."""
    # A margin of one cell takes the votes that fall outside. Unsigned indices skip numba's
    # test for negative ones, which would double the time of the scatter.
    stride, one = np.uint64(columns + 2), np.uint64(1)
    plane = np.uint64(rows + 2) * stride
    padded = np.empty(np.uint64(_BINS) * plane, np.float32)
    longest = max(rows, columns) * cell
    first_cell, next_share = np.empty(longest, np.uint64), np.empty(longest, np.float32)
    for i in range(longest):
        position = (i + 0.5) / cell + 0.5
        first_cell[i], next_share[i] = int(position), position - int(position)
    votes = np.empty((_BINS, len(bins) * rows * columns), np.float32)
    for n in range(len(bins)):
        padded[:] = 0
        for y in range(rows * cell):
            start, lower_share = first_cell[y] * stride, next_share[y]
            for x in range(columns * cell):
                at = np.uint64(bins[n, y, x]) * plane + start + first_cell[x]
                lower, right_share = magnitudes[n, y, x] * lower_share, next_share[x]
                upper = magnitudes[n, y, x] - lower
                padded[at] += upper - upper * right_share
                padded[at + one] += upper * right_share
                padded[at + stride] += lower - lower * right_share
                padded[at + stride + one] += lower * right_share
        for o in range(_BINS):
            for r in range(rows):
                source = np.uint64(o) * plane + np.uint64(r + 1) * stride + one
                target = np.uint64((n * rows + r) * columns)
                for c in range(np.uint64(columns)):
                    votes[o, target + c] = padded[source + c]
    return votes


@_jit
def _normalise(votes: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """Divide each cell by the energy of its four 2 × 2 blocks, clip, and sum both ways."""
    cells = votes.shape[1]
    unsigned, energy = np.empty((9, cells), np.float32), np.zeros(cells, np.float32)
    for o in range(9):
        for i in range(cells):
            unsigned[o, i] = votes[o, i] + votes[o + 9, i]
            energy[i] += unsigned[o, i] * unsigned[o, i]
    norms = np.empty((4, cells), np.float32)
    for row in range(cells // columns):
        here = row * columns
        above = here - columns if row % rows > 0 else here
        below = here + columns if row % rows < rows - 1 else here
        for k, other in enumerate((above, below)):
            previous = energy[here] + energy[other]
            for c in range(columns):
                right = min(c + 1, columns - 1)
                pair = energy[here + c] + energy[other + c]
                norms[2 * k, here + c] = previous + pair
                norms[2 * k + 1, here + c] = pair + energy[here + right] + energy[other + right]
                previous = pair
    for k in range(4):
        for i in range(cells):
            norms[k, i] = _ONE / np.sqrt(norms[k, i] + _EPSILON)
    n0, n1, n2, n3 = norms[0], norms[1], norms[2], norms[3]
    features = np.empty((CHANNELS, cells), np.float32)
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
    return features

"""Histograms of oriented gradients (Dalal and Triggs, 2005)."""

import functools

import cv2
import numpy as np
from numba import float32, njit

from aeroexp.vision.greyscale import grey

_kernel = functools.partial(njit, cache=True, nogil=True, fastmath=True, error_model="numpy")
CELL, BINS, BLOCK, GAMMA = 16, 9, 2, 0.5
CLIP = 0.2  # of L2-Hys


def hog(
    image: np.ndarray, cell: int = CELL, bins: int = BINS, block: int = BLOCK, gamma: float = GAMMA
) -> np.ndarray:
    """The descriptor of a `uint8` image: L2-Hys blocks of `block`² cells, one cell apart.

    It is flat, in the order (block row, block column, cell row, cell column, bin).
    """
    if min(image.shape[:2]) < cell * block:
        raise ValueError(f"An image of {image.shape[:2]} cannot hold one block of {cell * block}.")
    return _blocks(cell_histograms(image, cell, bins, gamma), block).ravel()


def cell_histograms(
    image: np.ndarray,
    cell: int = CELL,
    bins: int = BINS,
    gamma: float = GAMMA,
    signed: bool = False,
) -> np.ndarray:
    """Mean gradient magnitude by cell and orientation: (H // cell, W // cell, bins).

    Bin b is centred on a gradient direction of b / bins of 180° (of 360° if `signed`), clockwise
    from +x. A pixel's vote is shared linearly between neighbouring bins and cells.
    """
    padded = cv2.copyMakeBorder(grey(image), 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    turns = 1 if signed else 2
    return _cells(cv2.LUT(padded, _gamma_table(gamma)), cell, bins, turns)


@functools.cache
def _gamma_table(gamma: float) -> np.ndarray:
    return np.linspace(0, 1, 256, dtype=np.float32) ** np.float32(gamma)


@_kernel(inline="always")
def _direction(dx: float, dy: float) -> float:
    """atan2 in turns, 0 to 1, within 0.02°. Unlike the library's, it vectorises."""
    ax, ay = abs(dx), abs(dy)
    t = min(ax, ay) / (max(ax, ay) + float32(1e-20))
    s = t * t
    high = float32(0.02324) + s * float32(-0.00620)
    turn = t * (float32(0.159030) + s * (float32(-0.05111) + s * high))
    turn = float32(0.25) - turn if ay > ax else turn
    turn = float32(0.5) - turn if dx < 0 else turn
    return float32(1) - turn if dy < 0 else turn


@_kernel()
def _cells(padded: np.ndarray, cell: int, bins: int, turns: int) -> np.ndarray:
    """Votes go to every bin of a whole pixel row at once, so that no loop scatters."""
    rows, columns = (padded.shape[0] - 2) // cell, (padded.shape[1] - 2) // cell
    width, period = columns * cell, float32(bins)
    strips = np.zeros((rows + 2, bins, width), np.float32)  # pooled down, not yet across
    magnitude, position = np.empty(width, np.float32), np.empty(width, np.float32)
    for y in range(rows * cell):
        above, below, left, right = (
            padded[y, 1:],
            padded[y + 2, 1:],
            padded[y + 1],
            padded[y + 1, 2:],
        )
        for x in range(width):
            dx, dy = right[x] - left[x], below[x] - above[x]
            magnitude[x] = np.sqrt(dx * dx + dy * dy)
            angle = _direction(dx, dy) * float32(turns)
            position[x] = (angle - np.floor(angle)) * period
        place = (y + 0.5) / cell + 0.5
        row = int(place)
        down = float32(place - row)
        for b in range(bins):
            upper, lower = strips[row, b], strips[row + 1, b]
            for x in range(width):
                gap = abs(position[x] - float32(b))
                vote = magnitude[x] * max(float32(1) - min(gap, period - gap), float32(0))
                upper[x] += vote - vote * down
                lower[x] += vote * down

    cells = np.zeros((rows, columns + 2, bins), np.float32)
    for x in range(width):
        place = (x + 0.5) / cell + 0.5
        column = int(place)
        to_right, to_left = (
            float32((place - column) / cell**2),
            float32((column + 1 - place) / cell**2),
        )
        for row in range(rows):
            for b in range(bins):
                cells[row, column, b] += strips[row + 1, b, x] * to_left
                cells[row, column + 1, b] += strips[row + 1, b, x] * to_right
    return cells[:, 1:-1].copy()


@_kernel()
def _blocks(cells: np.ndarray, block: int) -> np.ndarray:
    rows, columns, bins = cells.shape
    lines, run = cells.reshape(rows, columns * bins), block * bins
    blocks = np.empty((rows - block + 1, columns - block + 1, block * run), np.float32)
    for row in range(blocks.shape[0]):
        for column in range(blocks.shape[1]):
            values = blocks[row, column]
            for line in range(block):
                source, target = lines[row + line, column * bins :], values[line * run :]
                for i in range(run):
                    target[i] = source[i]
            for ceiling in (float32(CLIP), float32(1)):
                energy = float32(1e-8)
                for i in range(len(values)):
                    energy += values[i] * values[i]
                scale = float32(1) / np.sqrt(energy)
                for i in range(len(values)):
                    values[i] = min(values[i] * scale, ceiling)
    return blocks

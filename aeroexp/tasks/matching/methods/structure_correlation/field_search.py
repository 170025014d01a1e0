"""Correlating complex fields at every position at once, by FFT."""

import cv2
import numba
import numpy as np

_jit = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


class FieldSearch:
    """An image's field, float32 (H, W, 2), ready to be searched for many templates.

    A template covers `window` (rows, columns) and `margins` (x, y) all round it, which may hang
    over the image's border.
    """

    def __init__(
        self, field: np.ndarray, window: tuple[int, int], margins: tuple[int, int]
    ) -> None:
        (height, width), (left, top) = field.shape[:2], margins
        # The transform is cyclic, so one margin of zeros serves both sides.
        rows = _fast_size(max(height + top, window[0] + 2 * top))
        columns = _fast_size(max(width + left, window[1] + 2 * left))
        self._spectrum = np.zeros((rows, columns, 2), np.float32)
        self._spectrum[top : top + height, left : left + width] = field
        _whiten(cv2.dft(self._spectrum, self._spectrum))
        self._work = np.empty_like(self._spectrum)
        self._gain = _gains(cv2.integral(_power(field), sdepth=cv2.CV_64F), *window)

    def scores(self, template: np.ndarray) -> np.ndarray:
        """Re Σ F·T̄, per unit energy of both, for each top-left corner of the window."""
        work, (rows, columns) = self._work, self._gain.shape
        work.fill(0)
        work[: template.shape[0], : template.shape[1]] = template / (cv2.norm(template) + 1e-6)
        cv2.mulSpectrums(self._spectrum, cv2.dft(work, work), 0, work, conjB=True)
        return cv2.idft(work, work)[:rows, :columns, 0] * self._gain


def peak(scores: np.ndarray) -> tuple[float, float]:
    """The (x, y) of the maximum, refined between cells."""
    row, column = np.unravel_index(scores.argmax(), scores.shape)
    return vertex(scores[row], int(column)), vertex(scores[:, column], int(row))


def vertex(values: np.ndarray, index: int) -> float:
    """Where the parabola through a maximum and its two neighbours is highest."""
    if not 0 < index < len(values) - 1:
        return index
    before, top, after = values[index - 1 : index + 2].tolist()
    curvature = 2 * top - before - after
    return index + (0.5 * (after - before) / curvature if curvature > 0 else 0.0)


def _fast_size(length: int) -> int:
    return 16 * cv2.getOptimalDFTSize(-(-length // 16))


def _whiten(spectrum: np.ndarray) -> None:
    """Damp the frequencies that fill the image: long straight edges fit in too many places."""
    wrapped = cv2.copyMakeBorder(_power(spectrum), 1, 1, 1, 1, cv2.BORDER_WRAP)
    power = cv2.GaussianBlur(wrapped, (3, 3), 0)
    _damp(spectrum.reshape(len(spectrum), -1), power, np.float32(cv2.mean(power)[0] + 1e-12))


@_jit
def _damp(spectrum: np.ndarray, wrapped_power: np.ndarray, mean: float) -> None:
    for r in range(len(spectrum)):
        values, power = spectrum[r], wrapped_power[r + 1, 1:-1]
        for c in range(len(power)):
            gain = np.sqrt(mean / (power[c] + mean))
            values[2 * c] *= gain
            values[2 * c + 1] *= gain


@_jit
def _power(field: np.ndarray) -> np.ndarray:
    values = field.ravel()
    power = np.empty(len(values) // 2, np.float32)
    for i in range(len(power)):
        power[i] = values[2 * i] * values[2 * i] + values[2 * i + 1] * values[2 * i + 1]
    return power.reshape(field.shape[0], field.shape[1])


@_jit
def _gains(integral: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """1 / √energy of each window. A floor keeps a blank one from winning."""
    height, width = integral.shape[0] - 1, integral.shape[1] - 1
    floor = 0.005 * integral[-1, -1] * rows * columns / (height * width) + 1e-6
    gains = np.empty((height - rows + 1, width - columns + 1), np.float32)
    for r in range(len(gains)):
        top_left, top_right = integral[r], integral[r, columns:]
        bottom_left, bottom_right = integral[r + rows], integral[r + rows, columns:]
        line = gains[r]
        for c in range(len(line)):
            energy = bottom_right[c] - bottom_left[c] - top_right[c] + top_left[c]
            line[c] = np.float32(1) / np.sqrt(np.float32(energy + floor))
    return gains

"""Our refinement of the horizon, which is not in the paper: a Hough search in the full frame."""

import math

import cv2
import numba
import numpy as np

from aeroexp.tasks.tracking.methods.sea_kcf.horizon import SIDE, Horizon, first_sea_row, thumbnail

_STRIPS = 64  # columns of the frame in which the line is refined
_CLEAR_STEP = np.float32(16)  # levels; a step of this size counts one half
_LEAST_STEADINESS, _MUCH_FAINTER = 0.2, 0.85
_REACH, _TILT = 36, 30  # of the wide search, in 200ths of the height

_jit = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


def refine_horizon(
    frame: np.ndarray, rough: Horizon | None, earlier: Horizon | None = None
) -> Horizon | None:
    """None unless a nearly level, straight boundary crosses much of the frame.

    If the line near `rough` is much fainter than an `earlier` frame's, that one is tried too.
    """
    height, width = frame.shape[:2]
    if rough is None:  # EM has followed foam or a quay
        rough = Horizon((width / 2, first_sea_row(thumbnail(frame)) * height / SIDE), 0.0)
    # Haze and shores move EM's boundary by several of its rows, so the first search is wide.
    pitch = max(height / 200, 1.0)
    line = _search(frame, rough, pitch, _REACH, _TILT)
    if earlier and line.steadiness < _MUCH_FAINTER * earlier.steadiness:
        other = _search(frame, earlier, pitch, _REACH, _TILT)
        line = other if other.steadiness > line.steadiness else line
    if line.steadiness < _LEAST_STEADINESS:
        return None
    if pitch == 1:
        return line
    exact = _search(frame, line, 1.0, reach=math.ceil(pitch) + 1, tilt=math.ceil(pitch))
    return exact._replace(steadiness=line.steadiness)


def _search(frame: np.ndarray, near: Horizon, pitch: float, reach: int, tilt: int) -> Horizon:
    """The line close to `near` along which the colour steps most steadily.

    It may move by `reach` steps of `pitch` pixels, and its ends by `tilt` more.
    """
    width, rows = frame.shape[1], 2 * (reach + tilt + 1)
    k = math.tan(near.angle)
    b = near.middle[1] - k * width / 2
    dx, dy = width / (2 * _STRIPS), pitch / 2  # each cell of the band is the mean of 2 × 2 samples
    top = k * dx / 2 + b + dy * (0.5 - rows)
    to_frame = np.array([[dx, 0, dx / 2 - 0.5], [k * dx, dy, top - 0.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    band = cv2.warpAffine(
        frame, to_frame, (2 * _STRIPS, 2 * rows), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    band = cv2.resize(band, (_STRIPS, rows), interpolation=cv2.INTER_AREA)
    offset, lean, steadiness = _steadiest_line(band, tilt)
    middle = (width / 2, near.middle[1] + offset * pitch)
    return Horizon(middle, math.atan(k + 2 * lean * pitch / width), steadiness)


@_jit
def _steadiest_line(band: np.ndarray, tilt: int) -> tuple[float, int, float]:
    """A Hough search. Steps are saturated and keep their sign, so that length counts for more
    than contrast and the waves' cancel. Gives the rows from the band's middle to the line's, and
    from there to its right end.
    """
    rows, strips = band.shape[0] - 2, band.shape[1]
    steps = np.empty((strips, rows * 3), np.float32)
    for y in range(rows):
        for x in range(strips):
            for c in range(3):
                step = np.float32(band[y + 2, x, c]) - np.float32(band[y, x, c])
                steps[x, 3 * y + c] = step / (abs(step) + _CLEAR_STEP)
    best, best_offset, best_lean = 0.0, 0.0, 0
    total = np.empty(3 * (rows - 2 * tilt), np.float32)
    for lean in range(-tilt, tilt + 1):
        for i in range(len(total)):
            total[i] = 0
        for x in range(strips):
            strip = steps[x, 3 * (tilt + round(lean * (2 * x + 1 - strips) / strips)) :]
            for i in range(len(total)):
                total[i] += strip[i]
        for y in range(len(total) // 3):
            score = abs(total[3 * y]) + abs(total[3 * y + 1]) + abs(total[3 * y + 2])
            if score > best:
                best, best_offset, best_lean = score, y + tilt + 0.5 - rows / 2, lean
    return best_offset, best_lean, best / (3 * strips)

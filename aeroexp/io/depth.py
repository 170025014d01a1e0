"""Bringing images of more than 8 bits down to 8.

A thermal camera fills a sliver of its format's range, and a brightness may be what tells two
images apart. So all the images of a dataset or a sequence get one range, fitted to what they hold.
"""

from collections.abc import Iterable, Mapping

import cv2
import numpy as np

Range = list[float]  # the values that become black and white
Ranges = Mapping[str, Range]  # for each type of pixel, such as "uint16"

_USUAL_TOPS = (1, 255, 4095, 65535)
_BORDER = 2  # rows and columns, which some cameras fill with telemetry


def extent(values: np.ndarray) -> Range | None:
    """An image's lowest and highest values, apart from hot pixels and no-data marks."""
    if not (finite := np.isfinite(values)).any():
        return None
    filled = np.where(finite, values, np.median(values[finite]) if not finite.all() else 0)
    smooth = cv2.medianBlur(np.clip(filled, -1e30, 1e30).astype(np.float32), 3)
    if min(smooth.shape[:2]) > 8 * _BORDER:
        smooth = smooth[_BORDER:-_BORDER, _BORDER:-_BORDER]
    low, high = float(smooth.min()), float(smooth.max())
    between = smooth[(smooth > low) & (smooth < high)]
    if len(between) and (span := float(np.ptp(between))):  # a mark is one value, far from the rest
        low = low if between.min() - low < 2 * span else float(between.min())
        high = high if high - between.max() < 2 * span else float(between.max())
    margin = (high - low) / 2 or np.inf  # what the median took off fine detail
    near = values[finite & (values >= low - margin) & (values <= high + margin)]
    return [float(near.min()), float(near.max())] if len(near) else [low, high]


def ranges_over(extents: Iterable[tuple[str, Range | None]]) -> dict[str, Range]:
    """From each image's type of pixel and its extent."""
    by_type: dict[str, list[Range]] = {}
    for kind, found in extents:
        by_type.setdefault(kind, []).append(found or [np.inf, -np.inf])
    return {
        kind: _widened(min(low for low, _ in each), max(high for _, high in each), kind)
        for kind, each in by_type.items()
    }


def _widened(low: float, high: float, kind: str) -> Range:
    """A usual range such as 0 to 4095, where the data fills it: they then look as saved."""
    slack = 0.03 if kind.startswith("float") else 0
    for top in _USUAL_TOPS:
        if -slack * top <= low and high <= (1 + slack) * top:
            is_8_bit = top == 255 and not slack
            return [0, top] if is_8_bit or not 0 < high - low < top / 3 else [low, high]
    return [low, high]


def to_8_bits(values: np.ndarray, black_and_white: Range) -> np.ndarray:
    """What lies outside the range is clipped, and NaN is black."""
    low, high = black_and_white
    scaled = (np.clip(values.astype(np.float64), low, high) - low) * (255 / (high - low or 1))
    return np.rint(np.nan_to_num(scaled)).astype(np.uint8)


def described(ranges: Ranges) -> str:
    return ", ".join(f"{low:.6g} to {high:.6g} ({kind})" for kind, (low, high) in ranges.items())

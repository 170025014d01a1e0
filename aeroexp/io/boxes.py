"""Box files. On disk a box is `x, y, w, h`, 1-based; in memory it is 0-based, and NaN if absent."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from aeroexp.errors import UserError

ORIGIN = np.array([1.0, 1.0, 0.0, 0.0])  # a box on disk, less the same box in memory
_HEADER = re.compile(r"\W*(x|left)\W+(y|top)\W+(w|width)\W+(h|height)\W*", re.IGNORECASE)
_PADDING = re.compile(r"[ \t]*([,;])[ \t]*")


def read_boxes(path: Path) -> np.ndarray:
    """A box for each line, (N, 4). A polygon of four corners gives the box around it."""
    rows = _read_numbers(path, "x, y, w, h, or the 8 coordinates of a polygon")
    if not (isinstance(rows, np.ndarray) and rows.shape[1] == 4):
        rows = np.array([_as_box(row, path, number) for number, row in enumerate(rows, 1)])
    return from_disk(rows.reshape(-1, 4))


def _as_box(row: Sequence[float], path: Path, number: int) -> Sequence[float]:
    if len(row) == 8:
        xs, ys = row[0::2], row[1::2]
        return np.min(xs), np.min(ys), np.ptp(xs), np.ptp(ys)
    if len(row) == 1 and np.isnan(row[0]):
        return [np.nan] * 4
    if len(row) != 4:
        raise UserError(
            f"{path}, box {number}: found {len(row)} values, where a box has 4 (x, y, w, h) and a "
            "polygon 8. Write a frame without the target as NaN,NaN,NaN,NaN."
        )
    return row


def read_mot(path: Path, frames: int | None = None) -> dict[int, np.ndarray]:
    """Each identity's boxes, (frames, 4), from MOTChallenge's `gt.txt`.

    Rows whose seventh value is 0 are the ones that the format says to ignore.
    """
    form = "frame, id, x, y, w, h, ..."
    rows = _read_numbers(path, form)
    if any(len(row) < 6 for row in rows):
        raise UserError(f"{path} is not in MOT's format: each line must be {form}")
    table = np.array([row[:6] for row in rows if len(row) < 7 or row[6] != 0]).reshape(-1, 6)
    labels = table[:, :2]
    if not np.isfinite(labels).all() or (labels % 1).any() or (labels[:, 0] < 1).any():
        raise UserError(f"{path}: frames and ids must be whole numbers, and frames start at 1.")
    numbers, identities = labels.astype(int).T
    last = numbers.max(initial=0)
    if frames is not None and last > frames:
        raise UserError(f"{path} has a box for frame {last}, but there are {frames} frames.")
    tracks = {}
    for identity in np.unique(identities):
        own = identities == identity
        if len(np.unique(numbers[own])) < own.sum():
            raise UserError(f"{path} has two boxes for id {identity} in one frame.")
        tracks[int(identity)] = np.full((frames or last, 4), np.nan)
        tracks[int(identity)][numbers[own] - 1] = from_disk(table[own, 2:])
    return tracks


def from_disk(boxes: np.ndarray) -> np.ndarray:
    return blank_empty(boxes - ORIGIN)


def blank_empty(boxes: np.ndarray) -> np.ndarray:
    """The boxes, (N, 4), with a row of NaN for each that is not finite or has no area."""
    usable = np.isfinite(boxes).all(axis=1) & (boxes[:, 2] > 0) & (boxes[:, 3] > 0)
    return np.where(usable[:, None], boxes, np.nan)


def format_boxes(boxes: np.ndarray) -> str:
    """The text of an OTB box file."""
    values = np.round(boxes + ORIGIN, 4).ravel().tolist()
    return ("%.10g,%.10g,%.10g,%.10g\n" * len(boxes) % tuple(values)).replace("nan", "NaN")


def _read_numbers(path: Path, form: str) -> np.ndarray | list[list[float]]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    lines = text.replace('"', "").rstrip(",; \t\n").splitlines()
    if lines:
        with suppress(ValueError):  # most files are regular, and are read several times faster
            return np.loadtxt(lines, delimiter="," if "," in text else None, comments=None, ndmin=2)
    rows: list[list[float]] = []
    for number, line in enumerate(lines, 1):
        if not line.strip() or (not rows and _HEADER.fullmatch(line)):
            continue  # if a blank line stood for a frame, the count of boxes will say so
        try:
            rows.append([float(field) for field in _fields(line)])
        except ValueError:
            raise UserError(
                f"{path}, line {number}: cannot read {line[:60]!r}. A line holds {form}, with a "
                "point for decimals; NaN stands for an absent target."
            ) from None
    return rows


def _fields(line: str) -> list[str]:
    """Split at one kind of separator, so that a decimal comma never makes two fields."""
    line = _PADDING.sub(r"\1", line.strip()).rstrip(",;") or "nan"  # pandas writes NaNs as ,,,
    if ";" in line:
        return line.replace(",", ".").split(";")
    return line.split() if " " in line or "\t" in line else line.split(",")

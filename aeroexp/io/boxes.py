"""Box files. On disk a box is `x, y, w, h`, 1-based but for VOT's; in memory it is 0-based, and
NaN if absent.
"""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from aeroexp.errors import UserError
from aeroexp.io.numbers import Rows, parse_numbers, read_text

ORIGIN = np.array([1.0, 1.0, 0.0, 0.0])  # a box on disk, less the same box in memory
_BOX, _POLYGON = "x, y, w, h", "x1, y1, x2, y2, x3, y3, x4, y4"
_MOT = "frame, id, x, y, w, h"
_SYNONYMS = {"left": "x", "top": "y", "width": "w", "height": "h", "confidence": "conf"}
_MASK = re.compile(r"^m(\d+(?:,\d+){4,})$", re.MULTILINE)


def read_boxes(path: Path) -> np.ndarray:
    """A box for each line, (N, 4)."""
    return from_disk(*read_regions(path))


def read_regions(path: Path) -> tuple[np.ndarray, bool]:
    """The box around each line's region, as written, and whether the file has lines that only
    VOT writes: polygons, masks or codes.
    """
    text = read_text(path)
    text, masks = _MASK.subn(_around_mask, text) if "m" in text else (text, 0)
    header, rows = parse_numbers(text, path, f"{_BOX}, or {_POLYGON}, or NaN")
    rows = _in_order(header, rows, path, _BOX, _POLYGON)
    if isinstance(rows, np.ndarray) and rows.shape[1] == 4:
        return rows, masks > 0
    boxes = np.array([_as_box(row, path, number) for number, row in enumerate(rows, 1)])
    is_vot = masks > 0 or any(len(row) != 4 and not np.isnan(row[0]) for row in rows)
    return boxes.reshape(-1, 4), is_vot


def _around_mask(line: re.Match[str]) -> str:
    """A mask is a rectangle, and the lengths of its runs of background and target in turn."""
    x, y, width, _, *runs = map(int, line[1].split(","))
    inside = np.flatnonzero(np.repeat(np.arange(len(runs)) % 2, runs))
    if not (width and len(inside)):
        return "0,0,0,0"
    rows, columns = np.divmod(inside, width)
    return f"{x + columns.min()},{y + rows.min()},{np.ptp(columns) + 1},{np.ptp(rows) + 1}"


def _as_box(row: Sequence[float], path: Path, number: int) -> Sequence[float]:
    if len(row) == 4:
        return row
    if len(row) == 8 and _is_polygon(xs := np.array(row[0::2]), ys := np.array(row[1::2])):
        return xs.min(), ys.min(), np.ptp(xs), np.ptp(ys)
    # VOT's codes: 0 is no answer, 1 a start from the truth, and 2 a failure.
    if len(row) == 1 and (np.isnan(row[0]) or row[0] == 0 or row[0] == number == 1):
        return [np.nan] * 4
    if len(row) == 1 and row[0] in (1, 2):
        raise UserError(
            f"{path}, box {number}: VOT's code {row[0]:g} marks a restart, so this is not one "
            "pass of a tracker. Score the files of VOT's unsupervised experiment."
        )
    raise UserError(
        f"{path}, box {number}: found {len(row)} values, which are neither x, y, w, h nor four "
        "corners in turn. Use a point for decimals and no thousands separators, and write a frame "
        "without the target as NaN,NaN,NaN,NaN."
    )


def _is_polygon(xs: np.ndarray, ys: np.ndarray) -> bool:
    """Convex, or empty. Eight other values, such as four with decimal commas, seldom are."""
    dx, dy = xs - xs[[1, 2, 3, 0]], ys - ys[[1, 2, 3, 0]]
    turns = dx * dy[[1, 2, 3, 0]] - dy * dx[[1, 2, 3, 0]]
    return bool(turns.min() * turns.max() > 0 or np.isnan(turns).any() or not np.any([dx, dy]))


def read_levels(path: Path, highest: int) -> np.ndarray:
    """A whole number from 0 to `highest` for each frame, in one column or one row."""
    form = f"a whole number from 0 to {highest} for each frame"
    _, rows = parse_numbers(read_text(path), path, form)
    levels = np.array([level for row in rows for level in row])
    if len(rows) not in (1, len(levels)) or not np.isin(levels, range(highest + 1)).all():
        raise UserError(f"{path} must hold {form}, in one column or one row.")
    return levels


def read_mot(path: Path, frames: int | None = None) -> dict[int, np.ndarray]:
    """Each identity's boxes, (frames, 4), from MOTChallenge's `gt.txt`.

    Rows whose seventh value is 0 are the ones that the format says to ignore.
    """
    header, rows = parse_numbers(read_text(path), path, f"{_MOT}, ...")
    rows = _in_order(header, rows, path, _MOT, f"{_MOT}, conf, ...")
    rows = [list(row) for row in rows if len(row) > 1 or not np.isnan(row[0])]
    if any(len(row) != max(len(rows[0]), 6) for row in rows):
        raise UserError(
            f"{path} is not in MOT's format: each line must be {_MOT}, ..., with as many values "
            "as the others. Use a point for decimals and no thousands separators."
        )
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


def from_disk(boxes: np.ndarray, zero_based: bool = False) -> np.ndarray:
    return blank_empty(boxes if zero_based else boxes - ORIGIN)


def blank_empty(boxes: np.ndarray) -> np.ndarray:
    """The boxes, (N, 4), with a row of NaN for each that is not finite or has no area."""
    usable = np.isfinite(boxes).all(axis=1) & (boxes[:, 2] > 0) & (boxes[:, 3] > 0)
    return np.where(usable[:, None], boxes, np.nan)


def format_boxes(boxes: np.ndarray) -> str:
    """The text of an OTB box file."""
    values = np.round(boxes + ORIGIN, 4).ravel().tolist()
    text = ("%.10g,%.10g,%.10g,%.10g\n" * len(boxes) % tuple(values)).replace("nan", "NaN")
    return re.sub(r"\b\d\.\d{3}\b", r"\g<0>0", text)  # 1.195 alone could be thousands


def _in_order(header: list[str], rows: Rows, path: Path, *forms: str) -> Rows:
    """The rows, with the leading columns in the order of the form that the header names."""
    if not header:
        return rows
    names = [re.sub(r"^b?box|^bb|[\W_]", "", name.lower()) for name in header]
    names = [_SYNONYMS.get(name, name) for name in names]
    for form in forms:
        wanted = form.removesuffix(", ...").split(", ")
        named = names[: len(wanted)] if form.endswith("...") else names
        if sorted(named) == sorted(wanted) and all(len(r) in (1, len(names)) for r in rows):
            order = [names.index(name) for name in wanted]
            return [[row[i] for i in order] if len(row) > 1 else list(row) for row in rows]
    raise UserError(
        f"{path}, line 1: cannot read the columns {', '.join(header)[:60]!r}. Give every line "
        f"{' or '.join(f'({form})' for form in forms)}, in any order under such a header. x and y "
        "are the top left corner; convert a second corner or a centre."
    )

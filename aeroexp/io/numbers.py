"""Text files of pixel coordinates, with the separators and decimal marks of any locale."""

import csv
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from aeroexp.errors import UserError

Rows = np.ndarray | list[list[float]]

_SIGNS = str.maketrans("\u2212\u2019\u02bc\u066c\u00a0\u202f\u2009\u066b\uff0c", "-''''''.,")
_PADDING = re.compile(r"[ \t]*([,;])[ \t]*")
_CLEAR_DECIMAL = re.compile(r"\.(\d\d?|\d{4,})\b|\d{3}\.")  # a point that cannot mark thousands
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(nan|inf|(?=[{mark}]?\d)(\d*|(?!0)\d{{1,3}}([{other}' ]\d{{3}})+(?!e))"
        rf"([{mark}]\d*)?(e[+-]?\d+)?)",
        re.IGNORECASE,
    )
    for mark, other in (".,", ",.")
}


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as plain text in UTF-8.") from error


def parse_numbers(text: str, path: Path, form: str) -> tuple[list[str], Rows]:
    """The header's names, if there is one, and the rows. `form` says what a line should hold."""
    lines = text.rstrip(",; \t\n").splitlines()
    plain = text.isascii() and not ("\t" in text and " " in text)
    if lines and plain and ("." not in text or _CLEAR_DECIMAL.search(text)):
        with suppress(ValueError):  # most files are regular, and are read several times faster
            delimiter = "," if "," in text else None
            return [], np.loadtxt(lines, delimiter=delimiter, comments=None, ndmin=2)
    # If a blank line stood for a frame, the count of boxes will say so.
    rows = {number: _fields(line) for number, line in enumerate(lines, 1) if line.strip()}
    header = next(iter(rows.values()), [])
    if any(_NUMBER[mark].fullmatch(field) for field in header for mark in ".,"):
        header = []
    elif header:
        del rows[min(rows)]
    marks = ".,"
    for number, fields in rows.items():
        marks = "".join(mark for mark in marks if all(map(_NUMBER[mark].fullmatch, fields)))
        if not marks:
            raise UserError(
                f"{path}, line {number}: cannot read {lines[number - 1][:60]!r}. A line holds "
                f"{form}, with one decimal mark throughout the file."
            )
    mark = marks if len(marks) == 1 else _decimal_mark(rows, path, "," in text)
    digits = str.maketrans(mark, ".", ".,' ".replace(mark, ""))
    return header, [[float(field.translate(digits)) for field in row] for row in rows.values()]


def _fields(line: str) -> list[str]:
    """Split at one kind of separator, so that a mark within a number never makes two fields."""
    line = _PADDING.sub(r"\1", line.strip().translate(_SIGNS))
    line = line.rstrip(",;") or "nan"  # pandas writes NaNs as ,,,
    separator = next((sign for sign in ";\t," if sign in line), " ")
    if separator == " " or (separator == "\t" and not re.search(r"\d \d{3}\b|[a-z] ", line)):
        return line.replace('"', "").split()
    fields = [field.strip() for field in next(csv.reader([line], delimiter=separator))]
    # `10,5 120,5` is not 10, 5 120 and 5: a space makes a field unreadable beside commas.
    return [field.replace(" ", "_") for field in fields] if separator == "," else fields


def _decimal_mark(rows: dict[int, list[str]], path: Path, has_commas: bool) -> str:
    """For a file that reads both ways, as 1.195 does. Only a size beyond any frame settles it."""
    fields = [(number, field) for number, row in rows.items() for field in row]
    marked = [(number, field) for number, field in fields if "." in field or "," in field]
    for mark in ".,":
        own = [field for _, field in marked if mark in field]
        usual = len(own) == len(fields) or (mark == "." and has_commas)
        longest = max((len(field.lstrip("+-").partition(mark)[0]) for field in own), default=0)
        if len(own) == len(marked) and (not own or longest >= (2 if usual else 3)):
            return mark
    number, field = marked[0]
    raise UserError(
        f"{path}, line {number}: {field} may be a decimal or {re.sub('[.,]', '', field)}. Save the "
        "file without thousands separators, or with two or four decimals."
    )

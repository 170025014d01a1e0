"""What makes each video hard, such as occlusion: OTB's list, or a table as people save one."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Sequence
from pathlib import Path

from aeroexp.errors import UserError
from aeroexp.io.video import VIDEO_SUFFIXES
from aeroexp.tasks.tracking.datasets.otb_attributes import OTB_ATTRIBUTES

OTB = "otb"
_YES = {"1", "1.0", "x", "y", "yes", "true", "✓", "✔", "√"}
_NO = {"", "0", "0.0", "-", "n", "no", "false", "none"}
_NAME_HEADING = re.compile(r"((seq|sequence|video|clip|target|folder|file)s?)?[ _]?(names?|id)?")
_LIST_HEADING = re.compile(r"(attr|att\b|tag|challenge).*")

Rows = Sequence[list[str]]


def key_of(name: str) -> str:
    """What a row's name and a sequence's have in common, however each was typed."""
    name = unicodedata.normalize("NFKC", name).casefold().strip()
    return name.removesuffix(Path(name).suffix) if Path(name).suffix in VIDEO_SUFFIXES else name


def read_attributes(source: str, known: Collection[str]) -> dict[str, list[str]]:
    """The attributes of each name in the table, by its `key_of`. `known` has the dataset's keys."""
    text = OTB_ATTRIBUTES if source == OTB else _text_of(Path(source).expanduser())
    try:
        readings = [_rows(text, delimiter) for delimiter in ",;\t|"]
    except csv.Error as error:
        raise UserError(f"dataset.attributes: cannot read {source}: {error}.") from error
    rows = max(readings, key=lambda rows: sum(key_of(r[0]) in known and len(r) > 1 for r in rows))
    found: dict[str, list[str]] = {}
    spellings: dict[str, str] = {}
    for name, attributes in _from_marks(rows, known) or _from_lists(rows, known):
        own = found.setdefault(key_of(name), [])
        for attribute in ("_".join(each.split()) for each in attributes):
            if not re.fullmatch(r"[^\W\d][\w.-]*", attribute) or attribute.casefold() in _YES:
                raise UserError(
                    f"dataset.attributes: in {source}, '{attribute}' of {name} is no attribute's "
                    "name. After a sequence's name, list its attributes, as in boat1,OCC,SV. Or "
                    "give each attribute a column, with only 1 or 0 below its name."
                )
            own.append(spellings.setdefault(attribute.casefold(), attribute))
    return found


def _text_of(path: Path) -> str:
    if not path.is_file():
        raise UserError(
            f"dataset.attributes: there is no file {path}. Give the path of a CSV file from the "
            f"working folder, or {OTB} for that benchmark's."
        )
    try:
        return path.read_text("utf-8-sig")
    except UnicodeError as error:
        raise UserError(
            f"dataset.attributes: {path} is not UTF-8 text. Save the sheet as CSV UTF-8."
        ) from error


def _rows(text: str, delimiter: str) -> Rows:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = ([cell.strip() for cell in row] for row in reader)
    return [row for row in rows if any(row) and not row[0].startswith(("#", "sep="))]


def _from_marks(rows: Rows, known: Collection[str]) -> list[tuple[str, list[str]]]:
    """A column for each attribute. Its header is the last row that holds anything but marks."""
    worded = [i for i, row in enumerate(rows) if {c.casefold() for c in row[1:]} - _YES - _NO]
    if not worded or any(key_of(row[0]) in known for row in rows[: worded[-1] + 1]):
        return []
    header, *body = rows[worded[-1] :]
    header = header + [""] * max(map(len, rows))
    return [
        (row[0], [header[i] for i, cell in enumerate(row) if i and cell.casefold() in _YES])
        for row in body
    ]


def _from_lists(rows: Rows, known: Collection[str]) -> list[tuple[str, list[str]]]:
    """Attributes by name, in one cell or in several. A header is optional."""
    columns = slice(1, None)
    listed: list[tuple[str, list[str]]] = []
    for row in rows:
        if (
            key_of(row[0]) not in known
            and _NAME_HEADING.fullmatch(row[0].casefold())
            and not listed
        ):
            # Other columns, such as notes, are left alone.
            lists = [i for i, cell in enumerate(row) if _LIST_HEADING.fullmatch(cell.casefold())]
            if lists:
                columns = slice(lists[0], lists[-1] + 1 if any(row[lists[-1] + 1 :]) else None)
        elif key_of(row[0]) in known or any(row[1:]):
            pieces = (piece.strip() for cell in row[columns] for piece in re.split("[,;|]", cell))
            listed.append((row[0], [piece for piece in pieces if piece.casefold() not in _NO]))
    alone = {piece for _, pieces in listed for piece in pieces}

    def words(piece: str) -> list[str]:
        """`OCC SV` is two attributes, and `low light` one."""
        return piece.split() if piece.isupper() or alone & set(piece.split()) else [piece]

    return [(name, [word for piece in pieces for word in words(piece)]) for name, pieces in listed]

"""Images listed in a table, as spreadsheets save it."""

import csv
import io
import itertools
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from aeroexp.errors import UserError, suggest
from aeroexp.io.files import files_in
from aeroexp.io.images import IMAGE_SUFFIXES
from aeroexp.tasks.classification.datasets.files import FileDataset
from aeroexp.tasks.classification.datasets.split_folders import PART_NAMES

_DELIMITERS = ",;\t|"
_TITLE_LINES = 20  # that may stand above the header
_ERROR = r"#(N/A|[A-Z/0]+[!?])"  # as #REF! and #DIV/0!
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers"}
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # zip, and the older Office files


@dataclass(kw_only=True, eq=False)
class ImageCsv(FileDataset):
    """`root` is the table, or a folder with one. Paths count from that folder."""

    table_file: str | None = None
    encoding: str = "utf-8-sig"
    path_column: str = "path"
    label_column: str = "label"
    split_column: str | None = "split"
    group_column: str | None = "group"

    @property
    def folder(self) -> Path:
        return self.root.parent if self.root.is_file() else self.root

    def files(self) -> list[Path]:
        return [self._source, *super().files()]

    def listing(self) -> pd.DataFrame:
        rows = self._rows()
        for column in ("item", "label", "part"):
            self._refuse(
                rows, rows.get(column, rows["item"]) == "", f"has no {self._columns[column]}"
            )
        for column in rows.columns.intersection(["label", "group"]):
            self._refuse(rows, rows[column].str.fullmatch(_ERROR), "has a spreadsheet's error")
        rows["item"] = [Path(path.replace("\\", "/")).as_posix() for path in rows["item"]]
        self._refuse(rows, rows["item"].duplicated(), "repeats an earlier path")
        spellings = rows["label"].groupby(_plain(rows["label"])).transform("first")
        self._refuse(
            rows,
            rows["label"] != spellings,
            "has a label that differs from another only in case, spacing or a final .0",
        )
        if "part" in rows:
            parts = _plain(rows["part"]).map(PART_NAMES)
            self._refuse(rows, parts.isna(), "has a split other than train, val or test")
            rows["part"] = parts
        if "group" in rows:
            unknown = _plain(rows["group"]).isin(["nan", "null", "n/a"])
            self._refuse(rows, unknown, "has a missing value as its group; leave the cell empty")
            rows["group"] = _plain(rows["group"]).where(rows["group"] != "")
        # By path, so that sorting the spreadsheet does not change the split.
        return rows.sort_values("item").reset_index(drop=True)

    @cached_property
    def _source(self) -> Path:
        if self.root.is_file():
            return self.root
        if self.table_file:
            return self.root / self.table_file
        tables = files_in(self.root, {".csv", ".tsv"}) or files_in(self.root, _WORKBOOKS)[:1]
        if len(tables) != 1:
            raise UserError(
                f"{self.root} has {len(tables)} CSV files. Name the one that lists the images in "
                "dataset.table_file."
            )
        return tables[0]

    @property
    def _columns(self) -> dict[str, str | None]:
        names = (self.path_column, self.label_column, self.split_column, self.group_column)
        return dict(zip(("item", "label", "part", "group"), names, strict=True))

    def _rows(self) -> pd.DataFrame:
        """The table's own columns under our names, indexed by line number."""
        try:
            if self._source.read_bytes().startswith(_WORKBOOK_STARTS):
                raise UserError(
                    f"{self._source} is a spreadsheet workbook or an archive, not a CSV file. Open "
                    "it, save the sheet as CSV UTF-8, and give that file."
                )
            header, lines = self._parse(self._source.read_text(self.encoding))
        except (OSError, LookupError, csv.Error) as error:
            raise UserError(f"Cannot read {self._source}: {error}.") from error
        except UnicodeError as error:
            raise UserError(
                f"{self._source} is not {self.encoding} text. Save it as CSV UTF-8, or set "
                "dataset.encoding to, say, cp1252, gbk or utf-16."
            ) from error
        if not lines:
            raise UserError(f"{self._source} lists no images.")
        width = max(map(len, [header, *lines.values()]))
        table = pd.DataFrame(
            [row + [""] * (width - len(row)) for row in lines.values()], list(lines)
        )
        found = {}
        for ours, theirs in self._columns.items():
            if theirs and header.count(theirs.casefold()) > 1:
                raise UserError(f"{self._source} has two columns named '{theirs}'.")
            if theirs and theirs.casefold() in header:
                found[ours] = table[header.index(theirs.casefold())]
            elif theirs not in (None, "split", "group"):
                raise UserError(
                    f"{self._source} has no column '{theirs}'. {suggest(theirs, header)}"
                )
        rows = pd.DataFrame(found)
        spilt = (table.iloc[:, len(header) :] != "").any(axis=1)
        self._refuse(rows, spilt, "has more cells than the header; quote any that holds a comma")
        # A quote that is never closed takes the rows below into its cell.
        pattern = rf"(?im)\n.*({'|'.join(map(re.escape, IMAGE_SUFFIXES))})([{_DELIMITERS}]|$)"
        for line, row in lines.items():
            if any(re.search(pattern, cell) for cell in row if "\n" in cell):
                raise UserError(
                    f"{self._source} has a quote that is not closed, in the row that begins with "
                    f"{row[0][:40]!r} and runs to line {line}. Close or remove it."
                )
        return rows

    def _parse(self, text: str) -> tuple[list[str], dict[int, list[str]]]:
        """The delimiter is the one with which some line names the path and label columns."""
        needed = {self.path_column.casefold(), self.label_column.casefold()}
        for delimiter in _DELIMITERS:
            reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            cells = ([cell.strip() for cell in line] for line in reader)
            for line in itertools.islice(cells, _TITLE_LINES):
                if needed <= set(header := [cell.casefold() for cell in line]):
                    numbered = ((reader.line_num, row) for row in cells)
                    return header, {n: row for n, row in numbered if any(row) and row != line}
        raise UserError(
            f"{self._source} has no header with the columns '{self.path_column}' and "
            f"'{self.label_column}'. Add one, or set dataset.path_column and dataset.label_column."
        )

    def _refuse(self, rows: pd.DataFrame, bad: pd.Series, cause: str) -> None:
        if bad.any():
            line = bad.idxmax()
            more = f" So do {bad.sum() - 1} more." if bad.sum() > 1 else ""
            raise UserError(
                f"Line {line} of {self._source} ({', '.join(rows.loc[line])}) {cause}.{more}"
            )


def _plain(cells: pd.Series) -> pd.Series:
    """Without the differences that a reader would not see, or not mean."""
    text = cells.str.normalize("NFKC").str.casefold().str.split().str.join(" ")
    return text.str.replace(r"^(\d+)\.0+$", r"\1", regex=True)

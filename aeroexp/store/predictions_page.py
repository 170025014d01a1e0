"""A run's predictions as one HTML file, since MLflow shows HTML and does not show Parquet."""

import base64
from html import escape

import numpy as np
import pandas as pd

from aeroexp.store.record import PREDICTIONS
from aeroexp.store.view import LabelledRun
from aeroexp.tasks.base import Task
from aeroexp.tasks.listing import listing_of

_MOST_ROWS = 1000
_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Predictions</title>
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { margin: 12px 16px; font: 13px/1.4 system-ui, sans-serif; color: #111; background: #fff }
h1 { margin: 0; font-size: 15px }
table { border-collapse: collapse }
th { position: sticky; top: 0; background: #f0f2f5 }
th, td { padding: 3px 10px; border-bottom: 1px solid #ddd; text-align: left }
td { max-width: 24em; overflow-wrap: break-word }
.number { text-align: right; font-variant-numeric: tabular-nums }
.wrong { background: #fdf1ee }
img { display: block; height: 64px }
</style>"""


def predictions_page(task: Task, run: LabelledRun) -> str:
    listing = listing_of(task, run)
    table = listing.table.head(_MOST_ROWS)
    pictured = bool(listing.pictures)
    marks = [' class="number"' * pd.api.types.is_numeric_dtype(kind) for kind in table.dtypes]
    header = "".join(f"<th{m}>{escape(str(n))}</th>" for m, n in zip(marks, table, strict=True))
    rows = [f"<tr>{'<th>Picture</th>' * pictured}{header}</tr>"]
    for place, (label, *values) in enumerate(table.itertuples(name=None)):
        cells = [f"<td>{_image(listing.pictures.get(label))}</td>"] * pictured
        cells += [f"<td{m}>{_text(value)}</td>" for m, value in zip(marks, values, strict=True)]
        start = '<tr class="wrong">' if place < listing.errors else "<tr>"
        rows.append(f"{start}{''.join(cells)}</tr>")
    cut = f" These are the first {len(table):,} of {len(listing.table):,} rows."
    caption = listing.caption + cut * (len(table) < len(listing.table))
    return "\n".join(
        [
            _HEAD,
            f"<h1>{escape(run.record.summary.name)}</h1>",
            f"<p>{escape(caption)} Every row and column is in {PREDICTIONS}.</p>",
            *("<table>", *rows, "</table></html>"),
        ]
    )


def _image(jpeg: bytes | None) -> str:
    if jpeg is None:
        return ""
    return f'<img alt="" src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}">'


def _text(value: object) -> str:
    if isinstance(value, float | np.floating):
        number = float(value)
        return "" if np.isnan(number) else format(number, ",.0f" if abs(number) >= 100 else ".3g")
    return "" if value is None or value is pd.NA else escape(str(value))

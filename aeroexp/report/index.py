"""`reports/index.html`: every report in the folder, with what it found."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from aeroexp.io.files import replacing
from aeroexp.report.templates import template

_OURS = b'<meta name="generator" content="aeroexp">'


@dataclass
class _Listing:
    name: str
    title: str
    preset: str | None
    sentences: list[str]
    written: datetime


def write(path: Path, results_files: Iterable[Path]) -> None:
    """Each report's page has the index's file name. An index of the user's own is left alone."""
    if path.exists() and _OURS not in path.read_bytes():
        return
    with_pages = (file for file in sorted(results_files) if file.with_name(path.name).exists())
    listings = list(filter(None, map(_listing, with_pages)))
    with replacing(path) as partial:
        text = template("index.html").render(reports=listings, page=path.name)
        partial.write_text(text, encoding="utf-8")


def _listing(file: Path) -> _Listing | None:
    try:
        content = json.loads(file.read_bytes())
        experiment, summary = content["experiment"], content.get("summary")  # not in format 1
        found = summary and [*summary["standings"], summary["verdicts"], *summary["caveats"]]
        return _Listing(
            file.parent.name,
            experiment.get("title") or experiment["name"],
            experiment.get("preset"),
            list(filter(None, found or [])),
            datetime.fromtimestamp(file.stat().st_mtime),
        )
    except (OSError, ValueError, KeyError, TypeError):  # someone else's results.json
        return None

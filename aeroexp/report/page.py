"""A report as one HTML file, which holds its figures and downloads and needs nothing else."""

import base64
import re
import struct
from dataclasses import asdict
from typing import TYPE_CHECKING

from aeroexp.report.data_notes import data_notes
from aeroexp.report.labels import counted
from aeroexp.report.templates import template
from aeroexp.store.record import Summary

if TYPE_CHECKING:
    from aeroexp.report.report import Report

_MEDIA_TYPES = {"csv": "text/csv", "pdf": "application/pdf", "png": "image/png"}
_NUMBERED = re.compile(r"(table|fig)(?:ure)?(\d+)")
_VERDICT_ORDER = ("holds", "fails", "inconclusive")


def render(report: "Report") -> str:
    results, experiment = report.results, report.results.experiment
    drawn = [name for name, picture in report.pictures.items() if picture.png]
    preferred = [experiment.main_figure, *report.plots, *experiment.figures]
    findings = report.claims.values()
    return template("page.html").render(
        report=report,
        experiment=experiment,
        main_figure=next((name for name in preferred if name in drawn), None),
        main_claims=[report.claims[name] for name in report.summary.main_claims],
        judged=[each for verdict in _VERDICT_ORDER for each in findings if each.verdict == verdict],
        not_comparable=[each for each in findings if each.verdict not in _VERDICT_ORDER],
        data=data_notes(results, experiment.pairs()),
        runs=results.by_id,
        files={name: _data_uri(name, content) for name, content in report.downloads().items()},
        mlflow=report.mlflow and asdict(report.mlflow),
        caption=_caption,
        hardware=_hardware,
        size_of=_png_size,
    )


def _data_uri(name: str, content: bytes) -> str:
    media_type = _MEDIA_TYPES.get(name.rpartition(".")[2], "text/plain")
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _caption(name: str, title: str) -> str:
    """`fig9` keeps the number that it has in the paper. Other names mean nothing to a reader."""
    if not (found := _NUMBERED.fullmatch(name)):
        return title
    return f"{'Table' if found[1] == 'table' else 'Figure'} {found[2]}. {title}"


def _hardware(summary: Summary) -> str:
    resources, profile = summary.resources, summary.names["hardware_profile"]
    parts = [str(resources.get("device", "")).upper(), resources.get("precision")]
    parts.append(resources.get("threads") and counted(resources["threads"], "thread"))
    parts.append(profile != "auto" and f"profile {profile}")
    return f"{', '.join(map(str, filter(None, parts)))} ({summary.machine})".strip()


def _png_size(png: bytes) -> tuple[int, ...]:
    return struct.unpack(">II", png[16:24])

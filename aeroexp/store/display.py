"""What a run shows to people: its figures, and a page of its predictions."""

import tempfile
from pathlib import Path
from pkgutil import resolve_name

from aeroexp.store.predictions_page import predictions_page
from aeroexp.store.record import CURVES, EXHIBITS, PREDICTIONS, PREDICTIONS_PAGE, SUMMARY, Record
from aeroexp.store.view import LabelledRun
from aeroexp.tasks.base import Task, companion
from aeroexp.tasks.drawing import NothingToDraw, house_style, rendered


def add_to(files: dict[str, bytes]) -> str | None:
    """Draw from a run's own files, and add to them. Says what could not be drawn."""
    problems = []
    with tempfile.TemporaryDirectory() as folder:
        for name in (SUMMARY, PREDICTIONS, CURVES, EXHIBITS):
            Path(folder, name).write_bytes(files[name])
        record = Record("", Path(folder).joinpath)
        summary = record.summary
        run = LabelledRun(record, summary.names["method"], summary.names["dataset"])
        for what, draw in (("figures", _figures), (PREDICTIONS_PAGE, _page)):
            try:
                files |= draw(resolve_name(summary.task)(), run)
            except NothingToDraw:
                pass
            except Exception as error:  # a picture is not worth the run
                problems.append(f"{summary.name} has no {what}: {error!r}")
    return "\n".join(problems) or None


def _figures(task: Task, run: LabelledRun) -> dict[str, bytes]:
    with house_style():
        figures = companion(task, "figures").run_figures(run)
        return {f"figures/{name}.png": rendered(each, "png", 100) for name, each in figures.items()}


def _page(task: Task, run: LabelledRun) -> dict[str, bytes]:
    return {PREDICTIONS_PAGE: predictions_page(task, run).encode(errors="backslashreplace")}

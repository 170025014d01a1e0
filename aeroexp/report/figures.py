"""Drawing an experiment's figures."""

from dataclasses import asdict, dataclass

import numpy as np
from matplotlib.figure import Figure

from aeroexp.errors import UserError
from aeroexp.io.files import digest
from aeroexp.provenance.cache import Stage
from aeroexp.provenance.sources import code_digest, is_own
from aeroexp.report.cells import Notes
from aeroexp.report.data_notes import data_names, data_notes
from aeroexp.report.labels import text_of
from aeroexp.report.outputs import Output
from aeroexp.report.plot_drawing import figure_of
from aeroexp.report.plots import Plot
from aeroexp.report.results import Results
from aeroexp.report.view import run_ids
from aeroexp.store.record import EXHIBITS
from aeroexp.tasks.base import companion
from aeroexp.tasks.drawing import NothingToDraw, house_style, rendered


@dataclass
class Picture:
    title: str
    datasets: list[str]  # their short names
    data: list[str]  # a sentence on each dataset
    notes: list[str]
    run_ids: list[str]
    png: bytes = b""
    pdf: bytes = b""


def outputs(results: Results) -> dict[str, Output]:
    """The experiment's figures, and the worst cases of its main table."""
    experiment = results.experiment
    main = experiment.main
    runs = results.runs_of(experiment.pairs_of(main))
    if not runs or len({type(run.task) for run in runs}) > 1:
        return experiment.figures
    draw = f"{companion(runs[0].task, 'figures').__name__}.worst_cases"
    worst = Output(title="Worst cases", methods=main.methods, datasets=main.datasets, draw=draw)
    return {**experiment.figures, "worst_cases": experiment.figures.get("worst_cases", worst)}


def draw(output: Output, results: Results, plot: Plot | None) -> Picture:
    pairs = results.experiment.pairs_of(output)
    runs = results.runs_of(pairs)
    ids = run_ids(runs)
    notes = Notes([text_of(output.note)] if output.note else [])
    if plot:
        notes += plot.notes
    else:
        notes.add_developed(results.developed_in(output))
    title = text_of(output.title) or _title(output, plot)
    picture = Picture(title, data_names(results, pairs), data_notes(results, pairs), notes, ids)
    name = output.draw or f"{figure_of.__module__}.{figure_of.__name__}"

    def figure() -> Figure:
        if plot:
            return figure_of(plot, output, results.styles)
        drawn = results.function(name)(runs, **output.options)
        if not isinstance(drawn, Figure):
            raise UserError(f"{name} gave a {type(drawn).__name__}, not a matplotlib Figure.")
        drawn.set_size_inches(
            drawn.get_size_inches() * (output.inches or drawn.get_figwidth()) / drawn.get_figwidth()
        )
        return drawn

    def files(missing: list[int]) -> list[np.ndarray]:
        with house_style():
            drawn = figure()
            both = rendered(drawn, "png"), rendered(drawn, "pdf")
        return [np.frombuffer(both[index], np.uint8) for index in missing]

    # A stored run never changes, so its id stands for its content.
    inputs = [
        (run_ids([r]), r.method, r.dataset, r.style, r.record.path(EXHIBITS).exists()) for r in runs
    ]
    try:
        if not runs:
            raise NothingToDraw("It has no runs.")
        if is_own(name):
            key = digest(
                name,
                code_digest(name),
                output.model_dump(),
                inputs,
                plot and [asdict(plot), results.styles],
            )
            png, pdf = Stage(__name__).each([f"{key}.png", f"{key}.pdf"], files)
        else:  # the user's function may read files of its own
            png, pdf = files([0, 1])
        picture.png, picture.pdf = png.tobytes(), pdf.tobytes()
    except NothingToDraw as reason:
        picture.notes.append(f"Not drawn. {reason}")
    return picture


def _title(output: Output, plot: Plot | None) -> str:
    if not plot or not plot.panels:
        return str(output.draw or output.plot).rpartition(".")[2].replace("_", " ").capitalize()
    ys = " and ".join(dict.fromkeys(panel.y_label for panel in plot.panels))
    xs = " and ".join(dict.fromkeys(panel.x_label or output.xs[0] for panel in plot.panels))
    return f"{ys} by {xs}"

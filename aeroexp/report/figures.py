"""Drawing an experiment's figures."""

from dataclasses import dataclass

import numpy as np

from aeroexp.io.files import digest
from aeroexp.provenance.cache import Stage
from aeroexp.provenance.sources import code_digest, is_own
from aeroexp.report.experiment import Output
from aeroexp.report.results import Results
from aeroexp.report.view import run_ids
from aeroexp.store.record import EXHIBITS
from aeroexp.tasks.base import companion
from aeroexp.tasks.drawing import NothingToDraw, house_style, rendered


@dataclass
class Picture:
    title: str
    data: list[str]  # a sentence on each dataset
    notes: list[str]
    run_ids: list[str]
    png: bytes = b""
    pdf: bytes = b""


def outputs(results: Results) -> dict[str, Output]:
    """The experiment's figures, and the worst cases of its main table."""
    experiment = results.experiment
    main = experiment.tables[str(experiment.main_table)]
    runs = results.runs_of(experiment.pairs_of(main))
    if not runs or len({type(run.task) for run in runs}) > 1:
        return experiment.figures
    draw = f"{companion(runs[0].task, 'figures').__name__}.worst_cases"
    worst = Output(title="Worst cases", methods=main.methods, datasets=main.datasets, draw=draw)
    return {**experiment.figures, "worst_cases": experiment.figures.get("worst_cases", worst)}


def draw(output: Output, results: Results) -> Picture:
    pairs = results.experiment.pairs_of(output)
    runs = results.runs_of(pairs)
    ids = run_ids(runs)
    notes = [output.note] if output.note else []
    picture = Picture(output.title, results.data_notes(pairs), notes, ids)
    name = str(output.draw)

    def files(missing: list[int]) -> list[np.ndarray]:
        with house_style():
            figure = results.function(name)(runs, **output.options)
            both = rendered(figure, "png"), rendered(figure, "pdf")
        return [np.frombuffer(both[index], np.uint8) for index in missing]

    # A stored run never changes, so its id stands for its content.
    inputs = [(run_ids([r]), r.method, r.dataset, r.record.path(EXHIBITS).exists()) for r in runs]
    try:
        if not runs:
            raise NothingToDraw("It has no runs.")
        if is_own(name):
            key = digest(name, code_digest(name), output.options, inputs)
            png, pdf = Stage(__name__).each([f"{key}.png", f"{key}.pdf"], files)
        else:  # the user's function may read files of its own
            png, pdf = files([0, 1])
        picture.png, picture.pdf = png.tobytes(), pdf.tobytes()
    except NothingToDraw as reason:
        picture.notes.append(f"Not drawn. {reason}")
    return picture

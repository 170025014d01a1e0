"""Using a finished run's method: `load`, `aeroexp predict` and `aeroexp export`."""

import inspect
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aeroexp.commands.served import Served
from aeroexp.commands.verify import recipe_of
from aeroexp.config.build import targets
from aeroexp.config.components import open_dataset
from aeroexp.errors import UserError, suggest
from aeroexp.io.files import as_text
from aeroexp.provenance.sources import code_of
from aeroexp.runner.handover import open_store
from aeroexp.runner.hardware import Profile, limited
from aeroexp.runner.restore import method_of, task_of
from aeroexp.store.export import write_model
from aeroexp.tasks.base import companion


def load(run_id: str, *, trust: bool = False) -> Any:
    """The run's fitted method. Code that came with someone else's run needs `trust=True`."""
    return method_of(open_store().get(run_id), trust=trust)


def predict(
    run_id: str,
    source: Path,
    options: Sequence[str] = (),
    output: Path | None = None,
    *,
    trust: bool = False,
) -> list[Path]:
    """Apply the method to files, and return the files written."""
    record = open_store().get(run_id)
    if not source.exists():
        raise UserError(f"{source} does not exist.")
    if output and output.is_file() and output.suffix.lower() != ".csv":
        raise UserError(f"{output} is a file. Name a folder with --output.")
    task = task_of(record, trust=trust)
    function = companion(task, "usage").predict
    parameters = inspect.signature(function).parameters.values()
    known = {p.name: p for p in parameters if p.kind is p.KEYWORD_ONLY}
    given = dict(option.partition("=")[::2] for option in options)
    for name in given.keys() - known.keys():
        hint = suggest(name, known) if known else "It has none."
        raise UserError(f"'{name}' is not an option of a {task.name} run. {hint}")
    for name in known.keys() - given.keys():
        if known[name].default is inspect.Parameter.empty:
            raise UserError(f"A {task.name} run needs {name}=...: see `aeroexp predict --help`.")

    served = Served(record, trust=trust)
    output = output or _unused(
        Path("predictions", f"{as_text(source.resolve().stem)}-{record.run_id[:8]}")
    )
    uses_torch = "torch" in code_of(targets(record.summary.config["method"])).versions
    with limited(Profile().resolve(uses_torch)):
        return function(served.method, source, output, **given, **served.scaling)


def _unused(path: Path) -> Path:
    numbered = (path.with_name(f"{path.name}-{number}") for number in itertools.count(2))
    return next(each for each in itertools.chain([path], numbered) if not each.exists())


def export(
    run_id: str, overrides: Sequence[str] = (), output: Path | None = None, *, trust: bool = False
) -> Path:
    """Write an MLflow model, checked on some of the run's data to answer as the run does."""
    record = open_store().get(run_id)
    output = output or Path("models", record.run_id)
    if output.exists() and (output.is_file() or any(output.iterdir())):
        raise UserError(f"{output} exists already. Name a new folder with --output.")
    served = Served(record, trust=trust)
    inputs = served.usage.example_inputs(open_dataset(recipe_of(record, overrides, trust=trust)))
    write_model(record, output, inputs, served.predict(inputs))
    return output

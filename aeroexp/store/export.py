"""Writing a run as an MLflow model."""

import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd

import aeroexp
from aeroexp.errors import UserError
from aeroexp.store.environment import dependencies, pins
from aeroexp.store.record import SUMMARY, Record


def write_model(record: Record, output: Path, inputs: pd.DataFrame, expected: pd.DataFrame) -> None:
    """The model carries aeroexp's source, and is kept only if it gives `expected` for `inputs`."""
    import mlflow.pyfunc

    summary = record.summary
    with tempfile.TemporaryDirectory() as temporary:
        run, model, package = (Path(temporary, name) for name in ("run", "model", "aeroexp"))
        for name in filter(None, [SUMMARY, summary.method_file, *summary.sources.values()]):
            (run / name).parent.mkdir(parents=True, exist_ok=True)
            (run / name).write_bytes(record.read(name))
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(Path(aeroexp.__file__).parent, package, ignore=ignored)
        mlflow.pyfunc.save_model(
            str(model),
            loader_module="aeroexp",
            data_path=str(run),
            code_paths=[str(package)],
            pip_requirements=pins(dependencies() | summary.versions),
            metadata={"aeroexp_run_id": record.run_id},
        )
        search_path = sys.path.copy()
        try:
            answer = mlflow.pyfunc.load_model(str(model)).predict(inputs)
        finally:
            sys.path[:] = search_path  # MLflow puts the model's code first
        if not expected.equals(answer):
            raise UserError("The exported model does not answer as the run's method does.")
        shutil.copytree(model, output, dirs_exist_ok=True)

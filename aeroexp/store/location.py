"""Where the store is. This imports little, so that a command can ask before all else."""

import os
from pathlib import Path

from aeroexp.store import writer


def chosen_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or "sqlite:///mlruns/mlflow.db"


def sqlite_file(uri: str) -> Path | None:
    return Path(uri.removeprefix("sqlite:///")).absolute() if uri.startswith("sqlite:///") else None


def prepare_if_new() -> None:
    """A store that does not exist yet has nothing to reuse, and takes longest to make ready."""
    if (file := sqlite_file(chosen_uri())) and not file.exists():
        writer.start(f"{__package__}.store:load_mlflow_and_its_schema")

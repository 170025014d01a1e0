"""What MLflow calls to load an exported model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from aeroexp.store import saved
from aeroexp.store.record import Record
from aeroexp.tasks.base import companion


@dataclass
class Served:
    usage: Any
    method: Any
    scaling: dict[str, Any]

    def predict(self, model_input: pd.DataFrame, params: object = None) -> pd.DataFrame:
        return self.usage.serve(self.method, model_input, **self.scaling)


def scaling_of(record: Record) -> dict[str, Any]:
    """The argument by which `predict` and `serve` scale deep images as the run did."""
    return {"ranges": ranges} if (ranges := record.summary.pixel_ranges) else {}


def _load_pyfunc(path: str) -> Served:
    """Any MLflow model runs its author's code, so loading one is already trusting it."""
    record = Record("exported", Path(path).joinpath)
    method = saved.load(record, trust=True)
    return Served(companion(saved.task_of(record, trust=True), "usage"), method, scaling_of(record))

"""A run's method at work on new inputs, for `predict`, `export` and MLflow's exported models."""

from pathlib import Path

import pandas as pd

from aeroexp.runner.restore import method_of, task_of
from aeroexp.store.record import Record
from aeroexp.tasks.base import companion


class Served:
    def __init__(self, record: Record, *, trust: bool) -> None:
        method, task = method_of(record, trust=trust), task_of(record, trust=trust)
        self.method, self.usage = task.check_method(method), companion(task, "usage")
        # The argument by which deep images are scaled as the run scaled them.
        self.scaling = {"ranges": ranges} if (ranges := record.summary.pixel_ranges) else {}

    def predict(self, model_input: pd.DataFrame, params: object = None) -> pd.DataFrame:
        return self.usage.serve(self.method, model_input, **self.scaling)


def _load_pyfunc(path: str) -> Served:
    """Any MLflow model runs its author's code, so loading one is already trusting it."""
    return Served(Record("exported", Path(path).joinpath), trust=True)

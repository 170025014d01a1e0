"""A run as figures and tables see it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from aeroexp.provenance.identity import test_set_digest
from aeroexp.store.record import CURVES, EXHIBITS, SPLITS, VAL_PREDICTIONS, Record
from aeroexp.tasks.base import Task
from aeroexp.tasks.drawing import NothingToDraw
from aeroexp.tasks.metrics import Metric, Weigh, unweighted
from aeroexp.tasks.scoring import Conditions, by_condition, metric_named, score


@dataclass
class Run:
    """A stored run under an experiment's labels. It is a `tasks.drawing.RunView`."""

    record: Record
    task: Task
    method: str
    dataset: str

    @property
    def seed(self) -> int:
        return self.config["seed"]

    @property
    def config(self) -> Mapping[str, Any]:
        return self.record.summary.config

    @property
    def metrics(self) -> Mapping[str, float]:
        return self.record.summary.metrics

    @property
    def predictions(self) -> pd.DataFrame:
        return self.record.predictions

    @cached_property
    def curves(self) -> pd.DataFrame:
        return self.record.table(CURVES)

    @cached_property
    def exhibits(self) -> Mapping[str, np.ndarray]:
        if not self.record.path(EXHIBITS).exists():
            raise NothingToDraw("It is made from the images, which were left out.")
        with np.load(self.record.path(EXHIBITS), allow_pickle=False) as arrays:
            return dict(arrays)

    @cached_property
    def data(self) -> str:
        """Names its data, whatever the split: files by their content, a generator by its name."""
        summary = self.record.summary
        return summary.data_hash if self.record.data_hashes else summary.names["dataset"]

    @cached_property
    def test_set(self) -> str:
        settings, data = self.record.summary.settings, self.record.data_hashes
        return test_set_digest(self.task, settings, data, self.record.table(SPLITS))

    def units(self, *, validation: bool) -> set[str]:
        parts = (self._val if validation else self._test).values()
        return {unit for rows in parts for unit in rows["unit"].unique()}

    @cached_property
    def _test(self) -> Conditions:
        return by_condition(self.predictions)

    @cached_property
    def _val(self) -> Conditions:
        rows = self.record.table(VAL_PREDICTIONS)
        return {} if rows.empty else by_condition(rows)

    def metric(self, name: str) -> Metric:
        return metric_named(self.task, name.removeprefix("val/"), self.predictions)

    def value(self, name: str, condition: str | None, weigh: Weigh = unweighted) -> np.ndarray:
        """A value for each draw, from the predictions wherever they hold it; NaN if undefined."""
        metric = self.metric(name)
        if metric.compute is None:
            logged = self.metrics.get(f"{name}/{condition}" if condition else name, np.nan)
            return np.full(1, logged)
        return score(metric, self._val if name.startswith("val/") else self._test, condition, weigh)

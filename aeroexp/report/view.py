"""A run as tables and claims see it: its values, under any weights of its units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aeroexp.provenance.identity import test_set_digest
from aeroexp.store.record import SPLITS, VAL_PREDICTIONS
from aeroexp.store.view import LabelledRun
from aeroexp.tasks.base import Task
from aeroexp.tasks.metrics import Metric, Weigh, unweighted
from aeroexp.tasks.scoring import Conditions, by_condition, metric_named, score


@dataclass
class Run(LabelledRun):
    task: Task

    @cached_property
    def data(self) -> str:
        """Names its data, whatever the split: files by their content, a generator by its name."""
        summary = self.record.summary
        return summary.data_hash if self.record.data_hashes else summary.names["dataset"]

    @cached_property
    def test_set(self) -> str:
        settings, data = self.record.summary.settings, self.record.data_hashes
        return test_set_digest(self.task.test_settings, settings, data, self.record.table(SPLITS))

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

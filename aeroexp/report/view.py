"""A run as tables and claims see it: its values, under any weights of its units."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from aeroexp.io.files import digest
from aeroexp.provenance.identity import test_set_digest
from aeroexp.store.record import SPLITS, VAL_PREDICTIONS
from aeroexp.store.view import LabelledRun
from aeroexp.tasks.base import Task
from aeroexp.tasks.metrics import Metric, Weigh, unweighted
from aeroexp.tasks.scoring import Conditions, all_scores, by_condition, metric_named, score
from aeroexp.tasks.vocabulary import Condition, Vocabulary, vocabulary_of


@dataclass
class Run(LabelledRun):
    task: Task

    @property
    def parts(self) -> Sequence["Run"]:
        """The stored runs that it is made of."""
        return [self]

    def trainings(self, name: str, condition: str | None) -> Callable[[Weigh], np.ndarray]:
        """A row of values for each independent training. Their mean is `value`."""
        return partial(self.value, name, condition)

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
        name = name.removeprefix("val/")
        return self.vocabulary.described(name, metric_named(self.task, name, self.predictions))

    def condition(self, name: str) -> Condition:
        return self.vocabulary.condition(name, self.config)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return vocabulary_of(self.task)

    def value(self, name: str, condition: str | None, weigh: Weigh = unweighted) -> np.ndarray:
        """A value for each draw, from the predictions wherever they hold it; NaN if undefined."""
        metric = self.metric(name)
        if metric.compute is None:
            logged = self.metrics.get(f"{name}/{condition}" if condition else name, np.nan)
            return np.full(1, logged)
        return score(metric, self._val if name.startswith("val/") else self._test, condition, weigh)


@dataclass
class Folds(Run):
    """The k runs of a cross-validation as one, in which every item is tested once.

    Its `record`, and so its curves and exhibits, are the first fold's.
    """

    folds: Sequence[Run]

    @property
    def parts(self) -> Sequence[Run]:
        return self.folds

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return pd.concat([fold.predictions for fold in self.folds], ignore_index=True)

    @cached_property
    def metrics(self) -> Mapping[str, float]:
        means = pd.DataFrame([fold.metrics for fold in self.folds]).mean().to_dict()
        pooled = all_scores(self.task, self.predictions)
        return means | {name: v for name, v in pooled.items() if self._pools(name.split("/")[0])}

    @cached_property
    def test_set(self) -> str:
        return digest([fold.test_set for fold in self.folds])

    def units(self, *, validation: bool) -> set[str]:
        return {unit for fold in self.folds for unit in fold.units(validation=validation)}

    def value(self, name: str, condition: str | None, weigh: Weigh = unweighted) -> np.ndarray:
        if self._pools(name):
            return super().value(name, condition, weigh)
        return self.trainings(name, condition)(weigh).mean(axis=0)

    def trainings(self, name: str, condition: str | None) -> Callable[[Weigh], np.ndarray]:
        """For a pooled value, the jackknife's pseudo-values: what each fold adds to the others."""

        def values(weigh: Weigh) -> np.ndarray:
            runs = self._leaving_one_out if self._pools(name) else self.folds
            each = np.array(np.broadcast_arrays(*(r.value(name, condition, weigh) for r in runs)))
            if not self._pools(name):
                return each
            return self.value(name, condition, weigh) + (len(runs) - 1) * (each.mean(axis=0) - each)

        return values

    @cached_property
    def _leaving_one_out(self) -> list["Folds"]:
        return [replace(self, folds=[f for f in self.folds if f is not out]) for out in self.folds]

    def _pools(self, name: str) -> bool:
        """A ranking is averaged instead, since two models' scores are not on one scale."""
        metric = self.metric(name)
        return bool(metric.compute) and not (metric.needs_all_items or name.startswith("val/"))


def run_ids(runs: Iterable[Run]) -> list[str]:
    return list(dict.fromkeys(part.record.run_id for run in runs for part in run.parts))

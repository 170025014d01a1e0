"""Single-target tracking, scored as the OTB benchmark does."""

import random
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from aeroexp.errors import UserError
from aeroexp.io.boxes import format_boxes
from aeroexp.seeding import preserved, seeded
from aeroexp.tasks.base import CLEAN, Attachments, Part, Task
from aeroexp.tasks.tracking import trackers
from aeroexp.tasks.tracking.evaluator import track
from aeroexp.tasks.tracking.exhibits import Collector
from aeroexp.tasks.tracking.metrics import BOX, METRICS, TRUE_BOX, frame_rows
from aeroexp.tasks.tracking.sequences import Sequence

_NO_ROWS = ["item", "unit", "condition", "latency_ms"]


class Tracking(Task):
    """A method is a tracker, or has `recorded(targets, protocols)` and gives finished trials."""

    name = "tracking"
    metrics = METRICS
    augmentation_interface = ("apply(sequence, condition)",)
    test_settings = ("frame_ranges", "otb_rules")

    def __init__(self) -> None:
        # Handed from `evaluate` to `attachments`, which would else have to decode every video.
        self._exhibits: dict[str, np.ndarray] = {}

    def adopt(self, method: Any) -> Any:
        return method if hasattr(method, "recorded") else trackers.adopt(method)

    @preserved()
    def evaluate(self, method: Any, dataset: Any, augmentation: Any, part: Part) -> pd.DataFrame:
        # The runner has seeded the generators. They are preserved, so both parts draw one seed.
        seed = random.getrandbits(64)
        sequences = dataset.part(part)
        if not sequences:
            return pd.DataFrame(columns=_NO_ROWS)
        names = Counter(target.name for sequence in sequences for target in sequence.targets)
        if twice := [name for name, count in names.items() if count > 1]:
            raise UserError(f"Two targets called {twice[0]} would be scored as one. Rename one.")
        collector = Collector(method)
        if hasattr(method, "recorded"):
            tables = [_replayed(method, sequences, dataset.protocols, augmentation)]
        else:
            tables = list(_tracked(method, sequences, dataset, augmentation, collector, seed))
        if part == "test":
            self._exhibits = collector.exhibits
        return pd.concat(tables, ignore_index=True)

    def attachments(
        self, method: Any, dataset: Any, augmentation: Any, predictions: pd.DataFrame
    ) -> Attachments:
        exhibits, self._exhibits = self._exhibits, {}
        return Attachments(exhibits=exhibits, files=dict(_box_files(predictions)))


def _tracked(
    method: Any,
    sequences: list[Sequence],
    dataset: Any,
    augmentation: Any,
    collector: Collector,
    seed: int,
) -> Iterator[pd.DataFrame]:
    for condition in augmentation.conditions if augmentation else [CLEAN]:
        for sequence in sequences:
            with seeded(seed, condition, sequence.name):
                shown = sequence if condition == CLEAN else augmentation.apply(sequence, condition)
            collector.begin(shown, condition)
            trials = track(
                method,
                shown,
                dataset.protocols,
                dataset.tre_starts,
                collector,
                f"{seed} {condition}",
            )
            rows = frame_rows(trials)
            if collector.measurements:
                measured = pd.DataFrame(collector.measurements).assign(protocol="ope")
                rows = rows.merge(measured, how="left", on=["item", "protocol", "frame"])
            yield rows.assign(unit=sequence.name, condition=condition)


def _replayed(
    method: Any, sequences: list[Sequence], protocols: Any, augmentation: Any
) -> pd.DataFrame:
    if augmentation:
        raise UserError("Recorded boxes cannot follow altered frames. Use augmentation=none.")
    videos = {target.name: sequence.name for sequence in sequences for target in sequence.targets}
    targets = [target for sequence in sequences for target in sequence.targets]
    rows = frame_rows(method.recorded(targets, protocols))
    return rows.assign(unit=rows["item"].map(videos), condition=CLEAN)


def _box_files(predictions: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """OTB text files, laid out as `aeroexp score` reads them."""
    trials = predictions.groupby(["condition", "protocol", "item", "trial"], sort=False)
    for (condition, protocol, item, trial), rows in trials:
        suffix = "" if condition == CLEAN else f"_{condition}"
        before = np.full((0 if protocol == "tre" else rows["frame"].iloc[0], 4), np.nan)
        name = item if protocol == "ope" else f"{protocol}/{item}/{trial}"
        yield f"boxes{suffix}/{name}.txt", format_boxes(np.vstack([before, rows[BOX]]))
        if suffix and protocol == "ope":
            yield (
                f"groundtruth{suffix}/{item}.txt",
                format_boxes(np.vstack([before, rows[TRUE_BOX]])),
            )

"""Single-target tracking, scored as the OTB benchmark does."""

import itertools
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from aeroexp.errors import UserError
from aeroexp.io.boxes import format_boxes
from aeroexp.seeding import preserved, seeded
from aeroexp.tasks.base import CLEAN, Attachments, Part, Task, conditions_of
from aeroexp.tasks.contracts import adapt
from aeroexp.tasks.corruption import CustomCorruption
from aeroexp.tasks.scoring import with_attributes
from aeroexp.tasks.tracking import trackers
from aeroexp.tasks.tracking.altered import CorruptedFrames, FewerTargets
from aeroexp.tasks.tracking.evaluator import track
from aeroexp.tasks.tracking.exhibits import Collector
from aeroexp.tasks.tracking.metrics import BOX, METRICS, TRUE_BOX, frame_rows
from aeroexp.tasks.tracking.protocols import Augmentation, Dataset, Tracker
from aeroexp.tasks.tracking.sequences import Sequence

_NO_ROWS = ["item", "unit", "condition", "latency_ms"]


class Tracking(Task[Tracker, Dataset, Augmentation]):
    name = "tracking"
    metrics = METRICS
    protocols = Tracker, Dataset, Augmentation
    test_settings = ("frame_ranges", "otb_rules")
    subset = FewerTargets

    def __init__(self) -> None:
        # Handed from `evaluate` to `attachments`, which would else have to decode every video.
        self._exhibits: dict[str, np.ndarray] = {}

    def adopt(self, method: object) -> object:
        return trackers.adopt(method)

    def corrupting(self, corruption: CustomCorruption) -> object:
        return CorruptedFrames(corruption)

    def check_method(self, method: object) -> Tracker:
        if hasattr(method, "recorded"):
            return adapt(method, Tracker, "a recording", replays=True, init=None, update=None)
        tracker = adapt(method, Tracker, "a tracker", replays=False)
        trackers.fresh(tracker)
        return tracker

    @preserved()
    def evaluate(
        self, method: Tracker, dataset: Dataset, augmentation: Augmentation | None, part: Part
    ) -> pd.DataFrame:
        # The runner has seeded the generators. They are preserved, so both parts draw one seed.
        seed = random.getrandbits(64)
        sequences = dataset.part(part)
        if not sequences:
            return pd.DataFrame(columns=_NO_ROWS)
        names = Counter(target.name for sequence in sequences for target in sequence.targets)
        if twice := [name for name, count in names.items() if count > 1]:
            raise UserError(f"Two targets called {twice[0]} would be scored as one. Rename one.")
        attributes = {t.name: t.attributes for sequence in sequences for t in sequence.targets}
        if both := {CLEAN, *conditions_of(augmentation)} & set().union(*attributes.values()):
            raise UserError(f"'{min(both)}' is an attribute and a condition. Rename the attribute.")
        if method.replays:
            if augmentation:
                raise UserError(
                    "Recorded boxes cannot follow altered frames. Use augmentation=none."
                )
            return with_attributes(_replayed(method, sequences, dataset), attributes)
        collector, tables = Collector(method), []
        for condition, sequence in itertools.product(conditions_of(augmentation), sequences):
            if augmentation and condition != CLEAN:
                with seeded(seed, condition, sequence.name):
                    sequence = replace(augmentation.apply(sequence, condition), name=sequence.name)
            collector.begin(sequence, condition)
            settings = dataset.protocols, dataset.tre_starts, collector, f"{seed} {condition}"
            rows = frame_rows(track(method, sequence, *settings))
            if collector.measurements:
                measured = pd.DataFrame(collector.measurements).assign(protocol="ope")
                rows = rows.merge(measured, how="left", on=["item", "protocol", "frame"])
            tables.append(rows.assign(unit=sequence.name, condition=condition))
        if part == "test":
            self._exhibits = collector.exhibits
        return with_attributes(pd.concat(tables, ignore_index=True), attributes)

    def attachments(
        self,
        method: Tracker,
        dataset: Dataset,
        augmentation: Augmentation | None,
        predictions: pd.DataFrame,
    ) -> Attachments:
        exhibits, self._exhibits = self._exhibits, {}
        return Attachments(exhibits=exhibits, files=dict(_box_files(predictions)))


def _replayed(method: Tracker, sequences: list[Sequence], dataset: Dataset) -> pd.DataFrame:
    videos = {target.name: sequence.name for sequence in sequences for target in sequence.targets}
    targets = [target for sequence in sequences for target in sequence.targets]
    rows = frame_rows(method.recorded(targets, dataset.protocols))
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

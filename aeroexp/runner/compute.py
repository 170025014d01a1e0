"""Fitting and scoring: the part of the runner that can change a result."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from aeroexp import clock
from aeroexp.config.components import Components
from aeroexp.errors import UserError
from aeroexp.runner.memory import PeakMemory
from aeroexp.seeding import seed_everything
from aeroexp.tasks.base import Attachments, set_apart
from aeroexp.tasks.metrics import SHARED_METRICS
from aeroexp.tasks.scoring import all_scores
from aeroexp.trainers.trainer import CurveLogger, Trainer


@dataclass
class Fit:
    """A finished fit with what it cost, which a later run can reuse and is charged for."""

    seconds: float
    timed_on: str | None
    peak_memory_mb: float
    curves: list[tuple[str, int, float]]
    learned: bool
    files: dict[str, bytes]  # what the training left for the run
    file: tuple[str, bytes] | None = None
    inputs: dict[str, str | None] = field(default_factory=dict)


@dataclass
class Evaluation:
    test: pd.DataFrame
    val: pd.DataFrame
    metrics: dict[str, float]
    attachments: Attachments
    timed_on: str | None


def train(run: Components, seed: int, checkpoints: Path, live: CurveLogger | None) -> Fit:
    curves: list[tuple[str, int, float]] = []

    def record_curves(values: Mapping[str, float], step: int) -> None:
        curves.extend((name, int(step), float(value)) for name, value in values.items())
        if live:
            with clock.paused():
                live(values, step)

    trainer = Trainer(seed, record_curves, checkpoints)
    with PeakMemory() as memory, clock.Stopwatch() as watch:
        learned = run.task.fit(run.method, run.dataset, run.augmentation, trainer)
    timed_on = clock.quiet_machine if watch.comparable else None
    left = [path for path in trainer.files.rglob("*") if path.is_file()] if trainer.files else []
    files = {
        f"training/{p.relative_to(str(trainer.files)).as_posix()}": p.read_bytes() for p in left
    }
    return Fit(watch.seconds, timed_on, memory.megabytes, curves, learned, files)


def evaluate(run: Components, seed: int, fit: Fit) -> Evaluation:
    task, parts = run.task, (run.method, run.dataset, run.augmentation)
    seed_everything(seed)  # so that a reused fit is evaluated alike
    with PeakMemory() as memory:
        val, test = task.evaluate(*parts, "val"), task.evaluate(*parts, "test")
    timed_on = clock.quiet_machine
    if test.empty:
        raise UserError("The dataset has nothing to test on.")
    attachments = task.attachments(*parts, test)
    scalars = set_apart(attachments.scalars, {*task.metrics, *SHARED_METRICS, *test, "val"})
    metrics = {
        **all_scores(task, test),
        **{f"val/{name}": value for name, value in all_scores(task, val).items()},
        **{name: float(value) for name, value in scalars.items() if np.isfinite(value)},
        "fit_seconds": fit.seconds,
        "peak_memory_mb": max(fit.peak_memory_mb, memory.megabytes),
    }
    return Evaluation(test, val, metrics, attachments, timed_on)

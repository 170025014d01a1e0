"""Executing one job: fit, evaluate, and hand back the files. It knows nothing of the store."""

import hashlib
import importlib.metadata
import logging
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from aeroexp import clock
from aeroexp.config.build import targets
from aeroexp.errors import UserError
from aeroexp.io.files import data_dir, digest
from aeroexp.provenance import inputs, project
from aeroexp.provenance.cache import stages_dir
from aeroexp.provenance.identity import versions
from aeroexp.provenance.sources import code_of
from aeroexp.runner.contention import watching
from aeroexp.runner.hardware import PeakMemory, limited, machine
from aeroexp.runner.plan import ALWAYS_USED, Job, data_hashes, profile_of
from aeroexp.runner.preflight import assemble
from aeroexp.seeding import seed_everything
from aeroexp.store import probes, record, saved
from aeroexp.store.record import Outcome, Summary
from aeroexp.tasks.base import Task, is_deterministic, set_apart
from aeroexp.tasks.metrics import SHARED_METRICS
from aeroexp.tasks.scoring import all_scores
from aeroexp.trainers.trainer import CurveLogger, Trainer

log = logging.getLogger("aeroexp")


@dataclass
class Fit:
    """A finished fit with what it cost, which a later run can reuse and is charged for."""

    seconds: float
    timed_on: str | None
    peak_memory_mb: float
    curves: list[tuple[str, int, float]]
    learned: bool
    file: tuple[str, bytes] | None = None
    inputs: dict[str, str | None] = field(default_factory=dict)


def execute(
    job: Job, *, fit: Fit | None = None, live: CurveLogger | None = None, alone: bool = True
) -> Outcome:
    project.import_from(job.folder)
    project.refresh(targets(job.config))
    recording = inputs.Recording(job.code.user_files.values())
    with watching(alone), project.only_importing(job.code):
        seed_everything(job.config["seed"])
        dataset, method, augmentation = assemble(job.recipe)
        task: Task = dataset.task
        if fit and fit.file:
            method = saved.deserialise(*fit.file)
        with limited(job.resources):
            splits = dataset.splits()
            with _checkpoints(job) as checkpoints:
                fit = fit or _fit(job, (method, dataset, augmentation), checkpoints, live)
                seed_everything(job.config["seed"])  # so that a reused fit is evaluated alike
                with PeakMemory() as memory:
                    val = task.evaluate(method, dataset, augmentation, "val")
                    test = task.evaluate(method, dataset, augmentation, "test")
                timed_on = clock.quiet_machine
                if test.empty:
                    raise UserError(f"{job.recipe.names['dataset']} has nothing to test on.")
                attachments = task.attachments(method, dataset, augmentation, test)
            deterministic = is_deterministic(method) and (
                not fit.learned
                or not hasattr(augmentation, "train")
                or is_deterministic(augmentation)
            )
            answers = probes.take(task, method, dataset, repeats=not job.code.user_files)
            taken = {*task.metrics, *SHARED_METRICS, *test.columns, "val"}
            scalars = set_apart(attachments.scalars, taken)
            metrics = {
                **all_scores(task, test),
                **{f"val/{name}": value for name, value in all_scores(task, val).items()},
                **{name: float(v) for name, v in scalars.items() if np.isfinite(v)},
                "fit_seconds": fit.seconds,
                "peak_memory_mb": max(fit.peak_memory_mb, memory.megabytes),
            }
    sources = {name: project.source_path(name, path) for name, path in job.code.user_files.items()}
    read = recording.finish((method, dataset, augmentation), dataset.files(), job.root)
    summary = _summary(
        job,
        dataset,
        fit,
        metrics,
        sources=sources,
        inputs=read | fit.inputs,
        pixel_ranges=attachments.pixel_ranges,
        conditions=list(dict.fromkeys(test["condition"])),
        evaluation_timed_on=timed_on,
        deterministic=deterministic,
    )
    outcome = Outcome(summary, fit.curves)
    outcome.files |= {f"files/{name}": text.encode() for name, text in attachments.files.items()}
    outcome.files |= {
        sources[name]: path.read_bytes() for name, path in job.code.user_files.items()
    }
    outcome.files |= dict([fit.file] if fit.file else [])
    outcome.add_table(record.PREDICTIONS, test)
    outcome.add_table(record.VAL_PREDICTIONS, val)
    outcome.add_table(record.SPLITS, splits)
    if answers is not None:
        outcome.add_table(record.PROBES, answers)
    outcome.add_exhibits(attachments.exhibits)
    outcome.add_summary(job.identity.data)
    _require_as_planned(job, dataset)
    return outcome


@contextmanager
def _checkpoints(job: Job) -> Iterator[Path]:
    """A folder that survives an interruption, and goes once the work is done."""
    folder = stages_dir() / f"checkpoints-{job.identity.fingerprint}"
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


def _fit(job: Job, parts: tuple[Any, Any, Any], checkpoints: Path, live: CurveLogger | None) -> Fit:
    method, dataset, augmentation = parts
    curves: list[tuple[str, int, float]] = []

    def record_curves(values: Mapping[str, float], step: int) -> None:
        curves.extend((name, int(step), float(value)) for name, value in values.items())
        if live:
            with clock.paused():
                live(values, step)

    trainer = Trainer(job.config["seed"], record_curves, checkpoints)
    with PeakMemory() as memory, clock.Stopwatch() as watch:
        learned = dataset.task.fit(method, dataset, augmentation, trainer)
    timed_on = clock.quiet_machine if watch.comparable else None
    fit = Fit(watch.seconds, timed_on, memory.megabytes, curves, learned)
    try:
        fit.file = saved.serialise(method, job.config["method"]) if learned else None
    except Exception as error:  # a user's method can hold anything; its scores still count
        log.warning("%s cannot be saved, so it cannot be loaded later: %s", job.name, error)
    return fit


def _require_as_planned(job: Job, dataset: Any) -> None:
    """Files can change during a sweep, and a worker can have another install than the planner."""
    code = code_of([*targets(job.config), *ALWAYS_USED])
    now = replace(
        job.identity,
        data=data_hashes(dataset, job.config),
        code=job.identity.code | code.digests,
        versions=versions(code),
    )
    if changes := now.changes_since(job.identity):
        raise UserError(f"This is no longer what was planned ({'; '.join(changes)}). Run it again.")


def _summary(job: Job, dataset: Any, fit: Fit, metrics: dict[str, float], **found: Any) -> Summary:
    identity, task = job.identity, type(dataset.task)
    generator = {k: v for k, v in identity.settings.items() if k.startswith("dataset.")}
    return Summary(
        name=job.name,
        names=job.recipe.names,
        task=f"{task.__module__}.{task.__name__}",
        config=job.config,
        seeded=job.recipe.seeded,
        about=job.recipe.about,
        description=dataset.describe(),
        data_dir=str(data_dir()),
        settings=identity.settings,
        data_hash=identity.data_hash if identity.data else digest(generator),
        code=identity.code,
        versions=identity.versions,
        aeroexp_version=importlib.metadata.version("aeroexp"),
        machine=machine(),
        metrics=metrics,
        budgets=profile_of(job.config).budgets(metrics),
        fit_timed_on=fit.timed_on,
        fitted=fit.learned,
        method_file=fit.file[0] if fit.file else None,
        method_hash=hashlib.sha256(fit.file[1]).hexdigest() if fit.file else None,
        **found,
    )

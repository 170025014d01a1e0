"""Executing one job, and handing back its files. It knows nothing of MLflow."""

import hashlib
import importlib.metadata
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from aeroexp.config.build import targets
from aeroexp.config.components import Components, assemble
from aeroexp.errors import UserError
from aeroexp.io.files import data_dir, digest, file_digest
from aeroexp.provenance import inputs, project
from aeroexp.provenance.cache import stages_dir
from aeroexp.provenance.identity import versions
from aeroexp.provenance.sources import code_of, is_own
from aeroexp.resources import Resources
from aeroexp.runner.compute import Evaluation, Fit, evaluate, train
from aeroexp.runner.contention import watching
from aeroexp.runner.hardware import gpu_use, limited, machine, require_hardware
from aeroexp.runner.plan import ALWAYS_USED, Job, data_hashes
from aeroexp.seeding import seed_everything
from aeroexp.store import probes, record, saved
from aeroexp.store.names import path_of
from aeroexp.store.record import Outcome, Summary
from aeroexp.tasks.base import Dataset
from aeroexp.tasks.contracts import depends_on_seed, original
from aeroexp.tasks.subsets import Subset
from aeroexp.trainers.trainer import CurveLogger

log = logging.getLogger("aeroexp")


def execute(
    job: Job,
    resources: Resources,
    *,
    fit: Fit | None = None,
    live: CurveLogger | None = None,
    alone: bool = True,
    shared: Path | None = None,
    dataset: Dataset | None = None,
) -> Outcome:
    """`shared` is a folder for checkpoints that all of a cluster's nodes see.

    `dataset` is the job's, if that is open already.
    """
    require_hardware(resources)
    if job.recipe.output:
        job.recipe.output.folder.mkdir(parents=True, exist_ok=True)
    project.import_from(job.folder)
    project.refresh(targets(job.config))
    recording, seed = (
        inputs.Recording(job.code.user_files.values(), weights=job.uses_torch),
        job.config["seed"],
    )
    if dataset and data_hashes(dataset, job.config) != job.identity.data:
        dataset = None  # it would cache what it now reads under the files' old hashes
    checkpoints = (shared or stages_dir()) / f"checkpoints-{job.identity.fingerprint}"
    with (
        watching(alone, resources.threads) as watch,
        _environment(job.recipe.environment),
        project.only_importing(job.code),
    ):
        seed_everything(seed)
        run = assemble(job.recipe, dataset)
        if fit and fit.file:
            run.method = run.task.check_method(saved.deserialise(*fit.file))
        with limited(resources), gpu_use(resources) as gpu:
            splits = run.dataset.splits()
            if not fit:
                watch.restart()
                fit = train(run, seed, checkpoints, live)
                fit.file = _serialised(original(run.method), job) if fit.learned else None
            watch.restart()
            scored = evaluate(run, seed, fit)
            shutil.rmtree(checkpoints, ignore_errors=True)  # they outlive only an interruption
            answers = probes.take(
                run.task, run.method, run.dataset, repeats=not job.code.user_files
            )
    holders = [original(each) for each in (run.method, run.dataset, run.augmentation)]
    read = recording.finish(holders, run.dataset.files(), job.root)
    # A wrapper around the user's model is chosen only once that is built.
    if is_own(wrapper := type(holders[0]).__module__) and wrapper not in job.code.files:
        read |= inputs.module(wrapper)

    outcome = Outcome(_summary(job, run, fit, scored, read, resources), fit.curves)
    outcome.summary.resources |= gpu
    texts, sources = scored.attachments.files, outcome.summary.sources
    outcome.files |= {f"files/{name}": text.encode() for name, text in texts.items()}
    outcome.files |= {sources[name]: p.read_bytes() for name, p in job.code.user_files.items()}
    outcome.files |= fit.files | dict([fit.file] if fit.file else [])
    outcome.add_table(record.PREDICTIONS, scored.test)
    outcome.add_table(record.VAL_PREDICTIONS, scored.val)
    outcome.add_table(record.SPLITS, splits)
    if answers is not None:
        outcome.add_table(record.PROBES, answers)
    outcome.add_exhibits(scored.attachments.exhibits)
    outcome.add_summary(job.identity.data)
    _require_as_planned(job, run)
    return outcome


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables.keys() & os.environ.keys()}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)


def _serialised(method: object, job: Job) -> tuple[str, bytes] | None:
    try:
        return saved.serialise(method)
    except Exception as error:  # a user's method can hold anything; its scores still count
        log.warning("%s cannot be saved, so it cannot be loaded later: %s", job.name, error)
        return None


def _require_as_planned(job: Job, run: Components) -> None:
    """Files can change during a sweep, and a worker can have another install than the planner."""
    code = code_of([*targets(job.config), *ALWAYS_USED])
    now = replace(
        job.identity,
        data=data_hashes(run.dataset, job.config),
        code=job.identity.code | code.digests,
        versions=versions(code),
    )
    if changes := now.changes_since(job.identity):
        raise UserError(f"This is no longer what was planned ({'; '.join(changes)}). Run it again.")


def _summary(
    job: Job,
    run: Components,
    fit: Fit,
    scored: Evaluation,
    read: inputs.Inputs,
    resources: Resources,
) -> Summary:
    identity, user_files = job.identity, job.code.user_files
    generator = {k: v for k, v in identity.settings.items() if k.startswith("dataset.")}
    drawn = isinstance(run.dataset, Subset) and run.dataset.follows_seed
    return Summary(
        name=job.name,
        names=job.recipe.names,
        task=path_of(type(run.task)),
        config=job.config,
        seeded=job.recipe.seeded,
        about=job.recipe.about,
        description=run.dataset.describe(),
        data_dir=str(data_dir()),
        settings=identity.settings,
        data_hash=identity.data_hash if identity.data else digest(generator),
        pixel_ranges=scored.attachments.pixel_ranges,
        inputs=read | fit.inputs,
        code=identity.code,
        sources={name: project.source_path(name, path) for name, path in user_files.items()},
        source_hashes={name: file_digest(path) for name, path in user_files.items()},
        versions=identity.versions,
        aeroexp_version=importlib.metadata.version("aeroexp"),
        machine=machine(),
        resources={
            "device": resources.device,
            "precision": resources.precision,
            "threads": resources.threads,
        },
        conditions=list(dict.fromkeys(scored.test["condition"])),
        metrics=scored.metrics,
        budgets=job.profile.budgets(scored.metrics),
        fit_timed_on=fit.timed_on,
        evaluation_timed_on=scored.timed_on,
        fitted=fit.learned,
        deterministic=not drawn
        and not depends_on_seed(run.method, run.augmentation, learned=fit.learned),
        method_file=fit.file[0] if fit.file else None,
        method_hash=hashlib.sha256(fit.file[1]).hexdigest() if fit.file else None,
    )

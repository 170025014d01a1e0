"""`aeroexp verify RUN_ID`: rerun from the stored config, and compare the predictions."""

import io
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from aeroexp.commands.redaction import Rewrite, throughout
from aeroexp.config.build import targets
from aeroexp.config.compose import Recipe, overridden
from aeroexp.config.hydra_adapter import Catalogue
from aeroexp.errors import UserError
from aeroexp.io.files import data_dir
from aeroexp.provenance import cache
from aeroexp.provenance.identity import ROOTS, some
from aeroexp.runner.execute import execute
from aeroexp.runner.executor import changes_since
from aeroexp.runner.failures import cause_of
from aeroexp.runner.handover import open_store
from aeroexp.runner.plan import Job, Planner
from aeroexp.runner.preflight import check
from aeroexp.runner.restore import require_trust
from aeroexp.store.record import PREDICTIONS, Record


def verify(
    run_id: str, overrides: Sequence[str] = (), *, trust: bool = False
) -> tuple[bool, list[str]]:
    """Whether all is identical, and the lines that say so or say what is not."""
    record = open_store().get(run_id)
    job = Planner().plan(recipe_of(record, overrides, trust=trust))
    changes, repeated = rerun(record, job, overrides)
    numbers = repeated if isinstance(repeated, str) else difference(record.predictions, repeated)
    if not changes and not numbers:
        return True, [f"identical: {len(repeated)} predictions of {record.summary.name}"]
    changes.append(f"numbers: {numbers}" if numbers else "The predictions are the same even so.")
    return False, [f"{record.summary.name} differs", *(f"  {line}" for line in changes)]


def rerun(
    record: Record, job: Job, overrides: Sequence[str]
) -> tuple[list[str], pd.DataFrame | str]:
    """What has changed since the run, and the job's predictions or the reason that it has none."""
    changes = changes_since(record, job)
    # Where this machine can, `auto` comes to what it came to then.
    then, resources = record.summary.resources, job.resources
    if not any("hardware_profile" in word for word in overrides) and (
        then["device"] == "cpu" or resources.device == "cuda"
    ):
        resources = replace(resources, **{k: v for k, v in then.items() if k in vars(resources)})
    elif then["device"] != resources.device:
        changes.append(f"device: {then['device']} -> {resources.device}")
    try:
        # An empty cache, or the rerun would only read back what the first run computed.
        with tempfile.TemporaryDirectory() as folder, cache.relocated(Path(folder)):
            check([job])
            files = execute(job, resources).files
    except Exception as error:  # what changed is still worth telling, and may be the cause
        return changes, f"the rerun failed: {cause_of(error)}"
    return changes, pd.read_parquet(io.BytesIO(files[PREDICTIONS]))


def recipe_of(
    record: Record, overrides: Sequence[str], *, trust: bool, move: Rewrite = str
) -> Recipe:
    """A stored run's recipe, with its data looked for under today's `AEROEXP_DATA` if need be.

    `move` gives the place that each of its paths has here.
    """
    summary = record.summary
    require_trust(record, targets(summary.config), trust)
    config = throughout(summary.config, move)
    for key in ROOTS:
        root = Path(config["dataset"].get(key) or "")
        if not root.exists() and root.is_relative_to(summary.data_dir):
            config["dataset"][key] = str(data_dir() / root.relative_to(summary.data_dir))
    changes = Catalogue().parse(overrides)
    if groups := [key for key in changes if key in summary.names]:
        raise UserError(
            f"A stored run keeps its {groups[0]}. Override only paths, as dataset.root."
        )
    return Recipe(overridden(config, changes), summary.names, summary.about, [], summary.seeded)


def difference(stored: pd.DataFrame, repeated: pd.DataFrame) -> str:
    stored, repeated = (frame.drop(columns="latency_ms") for frame in (stored, repeated))
    if stored.shape != repeated.shape or list(stored) != list(repeated):
        return f"the table of predictions was {stored.shape} and is now {repeated.shape}"
    differs = (stored != repeated) & ~(stored.isna() & repeated.isna())
    if not differs.any(axis=None):
        return ""
    rows, columns = differs.any(axis=1), list(differs.columns[differs.any()])
    first = stored["item"][rows].iloc[0]
    return f"{rows.sum()} of {len(rows)} predictions differ in {some(columns)}, first at {first}"

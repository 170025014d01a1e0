"""Opening a job's run in the store, and finishing it with what the job hands back."""

from pathlib import Path

from aeroexp.config.compose import flatten
from aeroexp.io.files import digest
from aeroexp.provenance import project
from aeroexp.runner.plan import Job
from aeroexp.store import record, signing
from aeroexp.store.record import Outcome
from aeroexp.store.store import Store
from aeroexp.store.tags import COMPLETE, FINGERPRINT, FIT, REPEAT


def repeat_key(job: Job) -> str:
    """The same for all runs with the job's choices and seed, whatever their other settings."""
    return digest(job.recipe.names, job.config["seed"])


def open_run(store: Store, job: Job) -> str:
    identity = job.identity
    params = {k: v for k, v in flatten(job.config).items() if v != {}} | job.recipe.names
    del params["force"], params["experiment"]
    tags = {FINGERPRINT: identity.fingerprint, FIT: identity.fit_fingerprint}
    return store.start(job.config["experiment"], job.name, params, tags | {REPEAT: repeat_key(job)})


def finish_run(
    store: Store, run_id: str, fingerprint: str, folder: Path, outcome: Outcome, points_sent: int
) -> None:
    summary = outcome.summary
    # MLflow shows a metric's last step, so a final value goes after a curve of its name.
    after = {name: step + 1 for name, step, _ in outcome.curves}
    finals = [(name, after.get(name, 0), value) for name, value in summary.metrics.items()]
    store.log(run_id, [*outcome.curves[points_sent:], *finals])
    store.name_dataset(run_id, summary.names["dataset"], summary.data_hash)
    tags = {
        "data_hash": summary.data_hash,
        "code_hash": digest(summary.code),
        "machine": summary.machine,
        "version.aeroexp": summary.aeroexp_version,
        **project.git_tags(folder),
        "timing": "alone" if summary.fit_timed_on and summary.evaluation_timed_on else "shared",
        **{f"resources.{name}": str(value) for name, value in summary.resources.items()},
        **{f"budget.{name}": verdict for name, verdict in summary.budgets.items()},
        **{f"version.{name}": version for name, version in summary.versions.items()},
    }
    signature = {record.SIGNATURE: signing.signature(outcome.files[record.SUMMARY])}
    store.finish(run_id, outcome.files | signature, tags, (COMPLETE, fingerprint))

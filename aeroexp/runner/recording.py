"""Opening a job's run in the store, and finishing it with what the job hands back."""

import re
from pathlib import Path

from aeroexp.config.compose import flatten
from aeroexp.io.files import digest
from aeroexp.provenance import project
from aeroexp.runner.plan import Job
from aeroexp.store import record, signing
from aeroexp.store.completion import CURVES_SECTION, Completion, as_charted
from aeroexp.store.record import Outcome
from aeroexp.store.store import Store
from aeroexp.store.tags import DESCRIPTION, FINGERPRINT, FIT, NAME, REPEAT, SWEEP


def repeat_key(job: Job) -> str:
    """The same for all runs with the job's choices and seed, whatever their other settings."""
    return digest(job.recipe.names, job.config["seed"])


def open_run(store: Store, job: Job, short_name: str, sweep: str | None) -> str:
    identity = job.identity
    params = {k: v for k, v in flatten(job.config).items() if v != {}} | job.recipe.names
    del params["force"], params["experiment"]
    tags = {FINGERPRINT: identity.fingerprint, FIT: identity.fit_fingerprint}
    tags |= {REPEAT: repeat_key(job), NAME: job.name[:5000]} | ({SWEEP: sweep} if sweep else {})
    params = {key: str(value) for key, value in params.items()}
    return store.start(job.config["experiment"], short_name, params, tags)


def completion_of(
    run_id: str, fingerprint: str, folder: Path, outcome: Outcome, points_sent: int
) -> Completion:
    summary = outcome.summary
    finals = [(name, 0, value) for name, value in summary.metrics.items()]
    tags = {
        DESCRIPTION: _description(outcome),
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
    return Completion(
        run_id,
        fingerprint,
        [*as_charted(outcome.curves[points_sent:]), *finals],
        (summary.names["dataset"], summary.data_hash),
        tags,
        outcome.files | signature,
    )


def _description(outcome: Outcome) -> str:
    """Markdown for the top of the run's page: what it is, and where to look."""
    summary = outcome.summary
    guide = ["Metrics are of the test part."]
    if any(name.startswith("val/") for name in summary.metrics):
        guide = ["Metrics are of the test part, and `val/…` of the validation part."]
    if outcome.curves:
        guide += [f"Training is under **Model metrics**, in *{CURVES_SECTION}*."]
    guide += [f"**Artifacts** has `{record.PREDICTIONS_PAGE}`, `{record.CONFIG}` and the figures."]
    lines = [_literal(summary.name[:1000]), " ".join(guide), _literal(summary.description[:1000])]
    return "\n\n".join(lines)


def _literal(text: str) -> str:
    """As Markdown's inline code, the one form that MLflow's renderer leaves wholly alone."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {' '.join(text.split())} {fence}"

"""`aeroexp runs list`, `show`, `rm` and `tag`."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from aeroexp.commands.results import finished, in_experiment, settings_of, superseded
from aeroexp.commands.show import aligned
from aeroexp.errors import UserError
from aeroexp.runner.handover import Handover, open_store
from aeroexp.store.inventory import Listed, all_runs, erase, named
from aeroexp.store.store import local_folder
from aeroexp.store.tags import is_reserved

_TAG = re.compile(r"(\w[\w-]*(?:[./]\w[\w-]*)*)=(.*)", re.DOTALL)
_LONGEST_KEY, _LONGEST_VALUE = 250, 5000  # what every MLflow server takes


def listing(experiment: str | None = None) -> str:
    store = open_store()
    runs = all_runs(store)
    results = finished(runs)
    replaced = superseded(results)
    scores = {run.run_id: next(iter(run.record.summary.metrics.items())) for run in results}
    rows = [
        (
            *(run.run_id, _time(run), _state(run, replaced), run.name),
            "{} {:.3f}".format(*scores[run.run_id]) if run.run_id in scores else "",
            " ".join(map("=".join, run.users_tags.items())),
        )
        for run in in_experiment(runs, experiment)
        if not run.deleted
    ]
    if not rows:
        return f"There are no runs in {store.address}."
    return aligned([("run", "started", "state", "name", "score", "tags"), *rows], left=6)


def show(run_id: str) -> str:
    runs = all_runs(open_store())
    run, results = named(runs, run_id), finished(runs)
    about = {"state": _state(run, superseded(results)), "started": _time(run)}
    about |= {"experiment": run.experiment, "reports": ", ".join(_reports_with([run], runs))}
    if folder := local_folder(run.artifacts):
        about["files"] = f"{folder} ({_megabytes([run])})"
    blocks = [_block(f"{run.name}\nrun {run.run_id}", {k: v for k, v in about.items() if v})]
    if run in results:
        summary = run.record.summary
        blocks.append(_block("settings", settings_of(summary)))
        blocks.append(_block("metrics", {k: f"{v:.4f}" for k, v in summary.metrics.items()}))
    elif (error := run.record.path("error.txt")).exists():
        blocks.append(error.read_text("utf-8").strip())
    tags = {k: v for k, v in sorted(run.tags.items()) if not k.startswith(("aeroexp.", "mlflow."))}
    return "\n\n".join([*blocks, *([_block("tags", tags)] if tags else [])])


def tag(run_id: str, words: Sequence[str]) -> str:
    """`key=value` sets a tag, and `key=` removes it."""
    tags = dict(map(_parsed_tag, words))
    store = open_store()
    run = named(all_runs(store), run_id)
    if run.deleted:
        raise UserError(f"Run {run_id} was deleted in MLflow. Restore it there first.")
    if absent := [key for key, value in tags.items() if not value and key not in run.tags]:
        raise UserError(f"Run {run_id} has no tag '{absent[0]}' to remove.")
    for key, value in tags.items():
        if value:
            store.client.set_tag(run.run_id, key, value)
        else:
            store.client.delete_tag(run.run_id, key)
    now = [f"{key}={value}" for key, value in (run.users_tags | tags).items() if value]
    return f"{run.name}: {' '.join(now) or 'no tags'}"


def remove(run_ids: Sequence[str], *, yes: bool = False) -> bool:
    """Say what would go, ask, and erase. Either all of the runs go or none does."""
    store = open_store()
    if any(run.status == "RUNNING" for run in all_runs(store)):
        Handover(store).mark_crashed_runs()
    runs = all_runs(store)
    chosen = list({run.run_id: run for run in (named(runs, each) for each in run_ids)}.values())
    if running := [run for run in chosen if run.status in ("RUNNING", "SCHEDULED")]:
        advice = "Restore it in MLflow" if running[0].deleted else "Stop its job, or let it end"
        raise UserError(
            f"Run {running[0].run_id[:8]} is still running, so nothing was removed. {advice}."
        )
    print(*(f"{run.run_id}  {run.name}" for run in chosen), sep="\n")
    for report in _reports_with(chosen, runs):
        print(f"This makes {report} stale: it cannot be bundled until it is written again.")
    what = f"{len(chosen)} run(s)" + (f" and {_megabytes(chosen)}" if store.database else "")
    if not yes and not _agrees(f"Remove {what} for good? [y/N] "):
        print("Nothing was removed.")
        return False
    erase(store, chosen)
    print(f"Removed {what}." + " `mlflow gc` clears the server's rows." * (not store.database))
    return True


def _agrees(question: str) -> bool:
    if not sys.stdin or not sys.stdin.isatty():
        raise UserError("There is no terminal to ask on, so nothing was removed. Add --yes.")
    try:
        return input(question).strip().lower() in ("y", "yes")
    except EOFError:
        return False


def _reports_with(chosen: Sequence[Listed], runs: Sequence[Listed]) -> Iterator[str]:
    """The reports that rest on any of the chosen runs: in `reports/`, and in the store."""
    from aeroexp.report.report import RESULTS  # which imports matplotlib

    files = {path.parent.as_posix(): path for path in sorted(Path("reports").glob(f"*/{RESULTS}"))}
    for run in runs:
        if run.is_report and not run.deleted and run not in chosen:
            files[f"the stored {run.name} (run {run.run_id[:8]})"] = run.record.path(RESULTS)
    for name, path in files.items():
        content = path.read_bytes() if path.exists() else b""
        if any(run.run_id.encode() in content for run in chosen):
            yield name


def _parsed_tag(word: str) -> tuple[str, str]:
    if not (found := _TAG.fullmatch(word)):
        raise UserError(
            f"'{word}' is not a tag. Write key=value, with letters, digits, _, -, . and / in the "
            "key; key= removes one."
        )
    key, value = found.groups()
    if is_reserved(key):
        raise UserError(f"The tag '{key}' is aeroexp's or MLflow's own. Choose another key.")
    if len(key) > _LONGEST_KEY or len(value) > _LONGEST_VALUE:
        raise UserError(
            f"A tag's key may have {_LONGEST_KEY} characters, and its value {_LONGEST_VALUE}."
        )
    return key, value


def _state(run: Listed, replaced: set[str]) -> str:
    if run.deleted:
        return "deleted in MLflow"
    return "superseded" if run.run_id in replaced else run.status.lower()


def _time(run: Listed) -> str:
    return f"{run.started.astimezone():%Y-%m-%d %H:%M}"


def _megabytes(runs: Sequence[Listed]) -> str:
    return f"{sum(run.size for run in runs) / 1e6:.2f} MB"


def _block(heading: str, values: Mapping[str, object]) -> str:
    return f"{heading}\n" + aligned([(f"  {k}", str(v)) for k, v in values.items()], left=2)

"""Every run that aeroexp made in a store, finished or not: listing and erasing them."""

import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from aeroexp.errors import UserError
from aeroexp.store.record import Record
from aeroexp.store.store import Store, local_folder
from aeroexp.store.tags import COMPLETE, NAME, REPORT, STORE_FORMAT, is_reserved


@dataclass(frozen=True)
class Listed:
    record: Record
    name: str
    status: str
    started: datetime
    experiment: str
    artifacts: str  # a URI
    deleted: bool  # in MLflow, which hides a run and keeps its files
    tags: dict[str, str]

    @property
    def run_id(self) -> str:
        return self.record.run_id

    @property
    def is_result(self) -> bool:
        return self.status == "FINISHED" and COMPLETE in self.tags and not self.deleted

    @property
    def is_report(self) -> bool:
        return REPORT in self.tags

    @property
    def users_tags(self) -> dict[str, str]:
        return {key: value for key, value in self.tags.items() if not is_reserved(key)}

    @property
    def size(self) -> int:
        """Of its files in bytes, or 0 if they are on a server."""
        folder = local_folder(self.artifacts)
        return sum(p.stat().st_size for p in folder.rglob("*") if p.is_file()) if folder else 0


def all_runs(store: Store) -> list[Listed]:
    """The oldest first."""
    runs = []
    for row in store.database.runs() if store.database else _on_server(store):
        run_id, name, status, start, experiment, artifacts, deleted, tags = row
        if STORE_FORMAT in tags:
            record, time = store.record(run_id, artifacts), datetime.fromtimestamp(start / 1e3, UTC)
            name = tags.get(NAME, name)
            runs.append(Listed(record, name, status, time, experiment, artifacts, deleted, tags))
    return sorted(runs, key=lambda run: run.started)


def named(runs: Sequence[Listed], prefix: str) -> Listed:
    if not re.fullmatch(r"[0-9a-f]{6,32}", prefix):
        raise UserError(f"'{prefix}' is not a run id. Give at least its first 6 characters.")
    found = [run for run in runs if run.run_id.startswith(prefix)]
    if len(found) > 1:
        raise UserError(f"{len(found)} run ids start with {prefix}. Give more characters.")
    if not found:
        raise UserError(f"There is no run '{prefix}'. `aeroexp runs list` shows them all.")
    return found[0]


def erase(store: Store, runs: Sequence[Listed]) -> None:
    """Each is hidden first, so that an interruption leaves no finished run without its files."""
    client: Any = store.client
    for run in runs:
        if not run.deleted:
            client.delete_run(run.run_id)
        folder = local_folder(run.artifacts)
        if folder and folder.parent.name == run.run_id:
            with suppress(FileNotFoundError):
                shutil.rmtree(folder.parent)
        else:
            client.delete_files(run.run_id)
        if store.database:
            client.delete_rows(run.run_id)
    if store.database:
        with suppress(UserError):  # it is busy, or the disk is full; the space is reused even so
            store.database.shrink()


def _on_server(store: Store) -> list[tuple]:
    from mlflow.entities import ViewType

    names = {each.experiment_id: each.name for each in store.client.search_experiments()}
    return [
        (
            *(run.info.run_id, run.info.run_name, run.info.status, run.info.start_time),
            *(names[run.info.experiment_id], run.info.artifact_uri),
            *(run.info.lifecycle_stage != "active", run.data.tags),
        )
        for run in store.mlflow_runs("", view=ViewType.ALL)
    ]

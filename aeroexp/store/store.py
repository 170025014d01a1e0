"""Runs in MLflow: finding finished ones, and recording new ones so that a crash loses nothing."""

import platform
import re
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast
from urllib.parse import urlparse
from urllib.request import url2pathname

from filelock import BaseFileLock, FileLock, Timeout

from aeroexp.errors import UserError
from aeroexp.io.files import cache_dir, digest
from aeroexp.store import writer
from aeroexp.store.database import Database, blank
from aeroexp.store.location import chosen_uri, prepare_if_new, sqlite_file
from aeroexp.store.record import FORMAT, PREDICTIONS, SUMMARY, Record
from aeroexp.store.secrets import masked, passwords_in
from aeroexp.store.tags import COMPLETE, FINGERPRINT, HOST, STORE_FORMAT

if TYPE_CHECKING:
    from mlflow import MlflowClient

_Method = TypeVar("_Method", bound=Callable[..., Any])


class MissingRun(UserError):
    """The run was never finished, or has been deleted."""


class _Client:
    """MLflow's client, whose failures are one line, and never show the address's password."""

    def __init__(self, uri: str) -> None:
        from mlflow import MlflowClient

        self._uri = uri
        self._client = self._call(MlflowClient, uri)

    def __getattr__(self, name: str) -> Any:
        return partial(self._call, getattr(self._client, name))

    # The steps of `mlflow gc`, which has no public form in Python.

    def delete_files(self, run_id: str) -> None:
        files = self._call(self._client._tracking_client._get_artifact_repo, run_id)
        self._call(files.delete_artifacts)

    def delete_rows(self, run_id: str) -> None:
        self._call(self._client._tracking_client.store._hard_delete_run, run_id)

    def _call(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        from mlflow.exceptions import MlflowException

        secret = bool(passwords_in(self._uri))
        try:
            return function(*arguments, **options)
        except Exception as error:  # a full disk or a server that is down is no bug
            if not secret and not isinstance(error, MlflowException):
                raise
            cause = masked(str(error).strip().partition("\n")[0], self._uri)
            raise UserError(f"MLflow failed: {cause}") from None if secret else error


def _by_the_writer(method: _Method) -> _Method:
    """Where the store has a writer, the method runs there, and this process needs no MLflow."""

    @wraps(method)
    def call(store: "Store", *arguments: Any) -> Any:
        if store.writer:
            return store.writer.submit(call, store, *arguments).result()
        return method(store, *arguments)

    return cast(_Method, call)


def load_mlflow() -> None:
    import mlflow.store.tracking.sqlalchemy_store  # noqa: F401


def load_mlflow_and_its_schema() -> None:
    load_mlflow()
    blank()


class Store:
    """`mlruns/mlflow.db` in the working folder, unless `MLFLOW_TRACKING_URI` names another."""

    def __init__(self, uri: str | None = None) -> None:
        uri = uri or chosen_uri()
        self.database: Database | None = None
        if file := sqlite_file(uri):
            self.database = Database(file)
            uri = f"sqlite:///{self.database.path}"
        self.uri = uri
        self.address = masked(uri, uri)  # the form to show, or to write to a file
        if uri.partition(":")[0] == "file" or ("://" not in uri and uri != "databricks"):
            raise UserError(
                f"MLFLOW_TRACKING_URI={self.address} is a file store, which MLflow has retired. "
                "Use sqlite:///PATH/mlflow.db or a server's address."
            )
        if self.database:
            self.notes = self.database.path.parent / f".{self.database.path.stem}"
        else:
            self.notes = cache_dir() / "stores" / digest(self.address)

    @cached_property
    def client(self) -> "MlflowClient":
        if self.database:
            self.database.create()
        return cast("MlflowClient", _Client(self.uri))

    def start_writer(self) -> None:
        """Have another process make ready to record runs. A server is written to from this one."""
        if self.database:
            prepare_if_new()
            writer.start(f"{__name__}:load_mlflow")

    @property
    def writer(self) -> "writer.Writer | None":
        return writer.current() if self.database else None

    def __reduce__(self) -> tuple[Any, ...]:
        if not self.database:
            raise TypeError("A server's address may hold a password, so it is never pickled.")
        return Store, (f"sqlite:///{self.database.path}",)

    # Finding runs

    def finished(self, tag: str, values: Iterable[str]) -> dict[str, list[Record]]:
        """The complete runs that have each value of `tag`, newest first."""
        found: dict[str, list[Record]] = {}
        for run_id, value, artifacts in self.tagged(tag, values, "FINISHED"):
            record = self.record(run_id, artifacts)
            if not local_folder(artifacts) or record.path(PREDICTIONS).exists():
                found.setdefault(value, []).append(record)
        return found

    def tagged(self, tag: str, values: Iterable[str], status: str) -> list[tuple[str, str, str]]:
        """(run id, value, artifact URI) of the runs with one of these values, newest first."""
        if self.database:
            return self.database.tagged(tag, list(values), status)
        return [
            (run.info.run_id, value, run.info.artifact_uri)
            for value in values
            for run in self.mlflow_runs(f"tags.`{tag}` = '{value}' AND status = '{status}'")
        ]

    def search(self, where: str = "", experiment: str | None = None) -> list[Record]:
        """The complete runs that pass an MLflow filter, newest first."""
        if self.database and not where:
            return [self.record(*row) for row in self.database.results(experiment)]
        return [
            self.record(run.info.run_id, run.info.artifact_uri)
            for run in self.mlflow_runs(where, experiment)
            if COMPLETE in run.data.tags and run.info.status == "FINISHED"
        ]

    def get(self, run_id: str) -> Record:
        """The run with this id, or with the only id that starts so."""
        rows = self._with_prefix(run_id) if re.fullmatch(r"[0-9a-f]{6,32}", run_id) else []
        if len(rows) != 1:
            raise MissingRun(
                f"There is no finished run '{run_id}' in {self.address}. If it was deleted in "
                "MLflow, restore it there or run it again."
            )
        record = self.record(*rows[0])
        if not record.path(SUMMARY).exists():
            raise UserError(f"{run_id} holds a report, or has lost its files. Name a method's run.")
        return record

    def link(self, run_id: str) -> str:
        """The run's page, relative to MLflow's UI."""
        return f"#/experiments/{self.experiment_of(run_id)}/runs/{run_id}"

    def experiment_of(self, run_id: str) -> str:
        if self.database:
            return self.database.experiment_of(run_id)
        return self.client.get_run(run_id).info.experiment_id

    def _with_prefix(self, prefix: str) -> list[tuple[str, str]]:
        if self.database:
            return self.database.with_prefix(prefix)
        runs = self.mlflow_runs(f"run_id LIKE '{prefix}%' AND status = 'FINISHED'")
        return [(run.info.run_id, run.info.artifact_uri) for run in runs]

    def mlflow_runs(self, where: str, experiment: str | None = None, view: int = 1) -> list[Any]:
        """`view` is an MLflow ViewType; by default, deleted runs are left out."""
        if self.database and not self.database.path.exists():
            return []
        experiments = self.client.search_experiments()
        ids = [each.experiment_id for each in experiments if experiment in (None, each.name)]
        pages = [self.client.search_runs(ids, where, view)] if ids else []
        while pages and pages[-1].token:
            pages.append(self.client.search_runs(ids, where, view, page_token=pages[-1].token))
        return [run for page in pages for run in page]

    def record(self, run_id: str, artifacts: str) -> Record:
        folder = local_folder(artifacts)
        return Record(run_id, folder.joinpath if folder else partial(self._download, run_id))

    @cached_property
    def _downloads(self) -> tempfile.TemporaryDirectory:
        return tempfile.TemporaryDirectory(prefix="aeroexp-")

    def _download(self, run_id: str, name: str) -> Path:
        path = Path(self._downloads.name, run_id, name)
        if not path.exists():
            listed = self.client.list_artifacts(run_id, name.rpartition("/")[0] or None)
            if name in [file.path for file in listed]:
                path.parent.mkdir(parents=True, exist_ok=True)
                self.client.download_artifacts(run_id, name, f"{self._downloads.name}/{run_id}")
        return path

    # Recording runs

    def claim(self, fingerprint: str) -> BaseFileLock | None:
        """A lock on this job, or None if another process has it. It is released at exit."""
        lock = self.claimed(fingerprint)
        with suppress(Timeout), self.storing(fingerprint).acquire(blocking=False):
            lock.acquire(blocking=False)
            return lock
        return None

    def claimed(self, fingerprint: str) -> BaseFileLock:
        """The same lock, waited for in a `with` block."""
        return FileLock(self.notes / "claims" / fingerprint)

    def storing(self, fingerprint: str) -> BaseFileLock:
        """Held while a result is stored, which a writer goes on with if its command is killed."""
        return self.claimed(f"{fingerprint}.storing")

    def mark_crashed_runs(self, on_a_cluster: Collection[str]) -> None:
        """End as KILLED each RUNNING run that has no process, but for those with these ids."""
        # Claims on a server's runs are kept on each machine, which can judge only its own.
        formats = [str(number + 1) for number in range(FORMAT)]
        tag, values = (STORE_FORMAT, formats) if self.database else (HOST, [platform.node()])
        for run_id, _, _ in self.tagged(tag, values, "RUNNING"):
            if run_id in on_a_cluster:
                continue
            if lock := self.claim(self._fingerprint_of(run_id)):
                self._end_as_killed(run_id)
                lock.release()

    @_by_the_writer
    def _fingerprint_of(self, run_id: str) -> str:
        return self.client.get_run(run_id).data.tags[FINGERPRINT]

    @_by_the_writer
    def _end_as_killed(self, run_id: str) -> None:
        if self.is_open(run_id):
            self.client.set_terminated(run_id, "KILLED")

    @_by_the_writer
    def is_open(self, run_id: str) -> bool:
        info = self.client.get_run(run_id).info
        return (info.status, info.lifecycle_stage) == ("RUNNING", "active")

    @_by_the_writer
    def start(
        self, experiment: str, name: str, params: Mapping[str, Any], tags: Mapping[str, str]
    ) -> str:
        """Open a run. The caller holds the claim on its `FINGERPRINT` tag."""
        from mlflow.entities import Param

        all_tags = {**tags, HOST: platform.node(), STORE_FORMAT: str(FORMAT)}
        run = self.client.create_run(self._experiment(experiment), None, all_tags, name[:250])
        flat = [Param(_key(key), str(value)[:6000]) for key, value in params.items()]
        self.client.log_batch(run.info.run_id, params=flat)
        return run.info.run_id

    @_by_the_writer
    def log(self, run_id: str, points: Sequence[tuple[str, int, float]]) -> None:
        from mlflow.entities import Metric

        now = int(time.time() * 1000)
        metrics = [Metric(_key(name), value, now, step) for name, step, value in points]
        self.client.log_batch(run_id, metrics)

    @_by_the_writer
    def name_dataset(self, run_id: str, name: str, data_hash: str) -> None:
        """Fill the Dataset column of MLflow's table of runs."""
        from mlflow.entities import Dataset, DatasetInput

        with suppress(UserError):  # two processes can race to register the same one
            dataset = Dataset(name, data_hash[:8], "local", "{}")
            self.client.log_inputs(run_id, [DatasetInput(dataset, [])])

    @_by_the_writer
    def finish(
        self, run_id: str, files: Mapping[str, bytes], tags: Mapping[str, str], last: Sequence[str]
    ) -> None:
        """Store the files and tags, then the `last` tag and its value, and only then the status."""
        from mlflow.entities import RunTag

        with tempfile.TemporaryDirectory() as folder:
            for name, content in files.items():
                path = Record(run_id, Path(folder).joinpath).path(name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            self.client.log_artifacts(run_id, folder)
        self.client.log_batch(run_id, tags=[RunTag(_key(k), v[:8000]) for k, v in tags.items()])
        self.client.set_tag(run_id, *last)
        self.client.set_terminated(run_id, "FINISHED")

    def abandon(self, run_id: str, status: str, reason: str) -> None:
        """End a run as FAILED or KILLED. If even that fails, the next command marks it."""
        with suppress(Exception):
            self._abandon(run_id, status, masked(reason, self.uri))

    @_by_the_writer
    def _abandon(self, run_id: str, status: str, reason: str) -> None:
        self.client.set_terminated(run_id, status)
        self.client.log_text(run_id, reason, "error.txt")

    def _experiment(self, name: str) -> str:
        if (experiment := self.client.get_experiment_by_name(name)) is None:
            folder = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:60]
            location = (self.database.artifacts / folder).as_uri() if self.database else None
            tags = {
                STORE_FORMAT: str(FORMAT),
                "mlflow.experimentKind": "custom_model_development",
            }
            with suppress(UserError):  # another process may just have made it
                self.client.create_experiment(name, location, tags)
            experiment = self.client.get_experiment_by_name(name)
        if experiment is None:
            raise UserError(f"MLflow cannot create an experiment named '{name}'.")
        if experiment.lifecycle_stage != "active":
            raise UserError(
                f"The MLflow experiment '{name}' was deleted. Restore it, or add experiment=OTHER."
            )
        return experiment.experiment_id


def local_folder(uri: str) -> Path | None:
    parts = urlparse(uri)
    if parts.scheme == "file":
        return Path(url2pathname(parts.path))
    return Path(uri) if len(parts.scheme) <= 1 else None


def _key(name: str) -> str:
    """A legal MLflow key. One that had to change gets a hash, so that no two collide."""
    legal = re.sub(r"[^\w\-. /]|^[./]|[./]$|(?<=/)[./]|\.(?=\.)", "_", name)[:240]
    return name if legal == name else f"{legal}_{digest(name)[:4]}"

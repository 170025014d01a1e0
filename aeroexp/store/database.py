"""The default store's SQLite file: safe creation, moving, and look-ups without MLflow's import."""

import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock

from aeroexp.errors import UserError
from aeroexp.io.files import replacing
from aeroexp.provenance.cache import Stage
from aeroexp.store.tags import COMPLETE

_TAGGED = """
    SELECT runs.run_uuid, tags.value, runs.artifact_uri
    FROM tags CROSS JOIN runs ON runs.run_uuid = tags.run_uuid
    JOIN experiments ON experiments.experiment_id = runs.experiment_id
    WHERE tags.key = ? AND tags.value = ? AND runs.status = ?
      AND runs.lifecycle_stage = 'active' AND experiments.lifecycle_stage = 'active'
    ORDER BY runs.start_time DESC
"""
_WITH_PREFIX = """
    SELECT run_uuid, artifact_uri FROM runs
    JOIN experiments ON experiments.experiment_id = runs.experiment_id
    WHERE run_uuid >= :prefix AND run_uuid < :prefix || 'g' AND status = 'FINISHED'
      AND runs.lifecycle_stage = 'active' AND experiments.lifecycle_stage = 'active'
"""
_RESULTS = """
    SELECT runs.run_uuid, artifact_uri FROM tags JOIN runs ON runs.run_uuid = tags.run_uuid
    JOIN experiments ON experiments.experiment_id = runs.experiment_id
    WHERE tags.key = :complete AND status = 'FINISHED'
      AND (:experiment IS NULL OR experiments.name = :experiment)
      AND runs.lifecycle_stage = 'active' AND experiments.lifecycle_stage = 'active'
    ORDER BY start_time DESC, runs.run_uuid
"""
_RUNS = """
    SELECT run_uuid, runs.name, status, start_time, experiments.name, artifact_uri,
      runs.lifecycle_stage != 'active' OR experiments.lifecycle_stage != 'active'
    FROM runs JOIN experiments ON experiments.experiment_id = runs.experiment_id
"""
_OUR_EXPERIMENTS = """
    SELECT experiments.experiment_id, artifact_location FROM experiments
    JOIN experiment_tags ON experiment_tags.experiment_id = experiments.experiment_id
    WHERE key = 'aeroexp.format'
"""


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.artifacts = path.parent / "artifacts"
        if path.exists():
            self._follow_move()

    @contextmanager
    def _connected(self, path: Path | None = None) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(path or self.path, timeout=60)) as connection, connection:
                yield connection
        except sqlite3.Error as error:
            raise UserError(f"Cannot use the store {self.path}: {error}.") from error

    def create(self) -> None:
        """The file appears whole, however many processes ask at once or die asking."""
        if self.path.exists():
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_suffix(".lock")):
            if self.path.exists():
                return
            with replacing(self.path) as partial:
                partial.write_bytes(blank())
                with self._connected(partial) as connection:
                    connection.execute("CREATE INDEX aeroexp_tag_values ON tags (key, value)")
                    default = (self.artifacts / "0").as_uri()
                    connection.execute("UPDATE experiments SET artifact_location = ?", (default,))

    def tagged(self, tag: str, values: Sequence[str], status: str) -> list[tuple[str, str, str]]:
        """(run id, value, artifact URI) of the runs with one of these values, newest first."""
        if not self.path.exists():
            return []
        with self._connected() as connection:
            return [row for v in values for row in connection.execute(_TAGGED, (tag, v, status))]

    def with_prefix(self, prefix: str) -> list[tuple[str, str]]:
        """(run id, artifact URI) of the finished runs whose id starts so."""
        if not self.path.exists():
            return []
        with self._connected() as connection:
            return connection.execute(_WITH_PREFIX, {"prefix": prefix}).fetchall()

    def results(self, experiment: str | None) -> list[tuple[str, str]]:
        """(run id, artifact URI) of the complete runs, newest first."""
        if not self.path.exists():
            return []
        with self._connected() as connection:
            values = {"complete": COMPLETE, "experiment": experiment}
            return connection.execute(_RESULTS, values).fetchall()

    def experiment_of(self, run_id: str) -> str:
        with self._connected() as connection:
            query = "SELECT experiment_id FROM runs WHERE run_uuid = ?"
            return str(connection.execute(query, (run_id,)).fetchone()[0])

    def runs(self) -> list[tuple]:
        """(id, name, status, start, experiment, artifact URI, is deleted, tags) of every run."""
        if not self.path.exists():
            return []
        with self._connected() as connection:
            runs = connection.execute(_RUNS).fetchall()
            tags: dict[str, dict[str, str]] = {}
            for run_id, key, value in connection.execute("SELECT run_uuid, key, value FROM tags"):
                tags.setdefault(run_id, {})[key] = value
        return [(*run, tags.get(run[0], {})) for run in runs]

    def shrink(self) -> None:
        """Give the space of deleted rows back to the disk."""
        with self._connected() as connection:
            connection.execute("VACUUM")

    def _follow_move(self) -> None:
        """MLflow stores absolute artifact paths: point them at the folder beside the database."""
        with self._connected() as connection:
            for experiment, old in connection.execute(_OUR_EXPERIMENTS).fetchall():
                folder = self.artifacts / old.rpartition("/")[2]
                if old == (new := folder.as_uri()) or not folder.is_dir():
                    continue
                values = {"old": old, "new": new, "experiment": experiment}
                for table, column in [
                    ("experiments", "artifact_location"),
                    ("runs", "artifact_uri"),
                    ("logged_models", "artifact_location"),
                ]:
                    connection.execute(
                        f"UPDATE {table} SET {column} = replace({column}, :old, :new) "
                        "WHERE experiment_id = :experiment",
                        values,
                    )


def blank() -> bytes:
    """A new database. MLflow's migrations are slow, and are not atomic."""
    return Stage(__name__).one("blank", _migrated).tobytes()


def _migrated() -> np.ndarray:
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "blank.db")
        SqlAlchemyStore(f"sqlite:///{path}", Path(folder).as_uri()).engine.dispose()
        return np.fromfile(path, np.uint8)

"""What a launcher runs, here or on another machine."""

import logging
import os
import time
from collections.abc import Mapping
from contextlib import chdir
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from aeroexp.provenance.sources import is_own
from aeroexp.runner.compute import Fit
from aeroexp.runner.execute import execute
from aeroexp.runner.plan import Job
from aeroexp.store.completion import as_charted, draw
from aeroexp.store.record import Outcome
from aeroexp.store.secrets import HIDDEN, masked
from aeroexp.store.store import Store
from aeroexp.tasks.base import Dataset

log = logging.getLogger("aeroexp")


@dataclass
class LiveCurves:
    """Sends training curves to the store while they grow, at most once a second."""

    address: str  # without its password, since a cluster keeps a job in a file
    run_id: str
    sent: int = 0
    _waiting: list[tuple[str, int, float]] = field(default_factory=list)
    _last: float = field(default_factory=time.monotonic)

    def __call__(self, values: Mapping[str, float], step: int) -> None:
        self._waiting += [(name, int(step), float(value)) for name, value in values.items()]
        if abs(time.monotonic() - self._last) >= 1 and self._store:
            self._store.log(self.run_id, as_charted(self._waiting))
            self.sent += len(self._waiting)
            self._waiting, self._last = [], time.monotonic()

    def __getstate__(self) -> dict[str, object]:
        """A requeued job is kept in a file too, and opens the store again."""
        return {name: value for name, value in vars(self).items() if name != "_store"}

    @cached_property
    def _store(self) -> Store | None:
        """None where a worker's environment lacks the password. The curves then go at the end."""
        if HIDDEN not in self.address:
            return Store(self.address)
        uri = os.environ.get("MLFLOW_TRACKING_URI", "")
        return Store(uri) if masked(uri, uri) == self.address else None


@dataclass
class Work:
    job: Job
    fit: Fit | None
    live: LiveCurves | None  # None where the worker must not touch the store
    alone: bool = True  # False beside other jobs, where its times are no benchmark
    workers: int | None = None  # for `thread_map`, where that is not all of the job's cores
    shared: Path | None = None
    draws: bool = True  # False leaves the figures of aeroexp's own tasks to whoever stores the run
    dataset: Dataset | None = None  # one that this process has opened already

    def __call__(self, allotted: int | None = None) -> tuple[Outcome, int]:
        """The outcome, and how many of its curves' points the store already has."""
        resources = self.job.profile.resolve(self.job.uses_torch, allotted)
        resources = replace(resources, workers=self.workers or resources.workers)
        with chdir(self.job.folder if self.job.folder.is_dir() else os.curdir):
            outcome = execute(
                self.job,
                resources,
                fit=self.fit,
                live=self.live,
                alone=self.alone,
                shared=self.shared,
                dataset=self.dataset,
            )
            if (self.draws or not is_own(outcome.summary.task)) and (
                warning := draw(outcome.files)
            ):
                log.warning("%s", warning)
        return outcome, self.live.sent if self.live else 0

    def checkpoint(self) -> object:
        """submitit requeues what this returns, and the training resumes from its own checkpoint."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)

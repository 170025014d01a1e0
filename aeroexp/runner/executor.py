"""The one way through: look jobs up, check and launch the misses, and store what comes back."""

import logging
import time
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from filelock import BaseFileLock

from aeroexp.config.compose import flatten
from aeroexp.errors import UserError
from aeroexp.io.files import digest
from aeroexp.provenance import cache, inputs, project
from aeroexp.provenance.identity import Identity, some
from aeroexp.runner.compute import Fit
from aeroexp.runner.launchers import Launcher
from aeroexp.runner.plan import Job
from aeroexp.runner.preflight import check
from aeroexp.runner.work import LiveCurves, Work
from aeroexp.store import record, signing
from aeroexp.store.record import Outcome, Record
from aeroexp.store.store import COMPLETE, FINGERPRINT, FIT, REPEAT, Store

log = logging.getLogger("aeroexp")


@dataclass(frozen=True)
class Result:
    """A finished run."""

    record: Record
    cached: bool  # found in the store, not computed now

    @property
    def run_id(self) -> str:
        return self.record.run_id

    @property
    def metrics(self) -> dict[str, float]:
        return self.record.summary.metrics

    @property
    def predictions(self) -> pd.DataFrame:
        return self.record.predictions

    def __repr__(self) -> str:
        return f"Result({self.record.summary.name!r}, run_id={self.run_id!r}, cached={self.cached})"


class RunsFailed(UserError):
    """Some jobs failed. The others are in the store."""

    def __init__(self, failures: Sequence[BaseException], total: int) -> None:
        if total == 1:
            super().__init__(cause_of(failures[0]))
        else:
            super().__init__(
                f"{len(failures)} of {total} runs failed, the first with: {cause_of(failures[0])}"
                "\nThe same command retries only those."
            )
        self.__cause__ = failures[0]


def cause_of(error: BaseException) -> str:
    """One line. The whole traceback is the run's `error.txt`."""
    if isinstance(error, UserError):
        return str(error)
    lines = str(error).strip().splitlines() or [""]
    frames = traceback.extract_tb(error.__traceback__)
    where = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {lines[-1 if 'Traceback' in str(error) else 0]}{where}"


@dataclass(eq=False)
class _Running:
    job: Job
    run_id: str
    claim: BaseFileLock
    future: Future = field(default_factory=Future)


class Executor:
    def __init__(self, store: Store, launcher: Launcher) -> None:
        self.store, self.launcher = store, launcher
        self.failures: list[BaseException] = []
        self._results: dict[str, Result] = {}
        self._total = 0

    def look_up(self, jobs: Sequence[Job]) -> dict[str, Result]:
        """The jobs that need no running, by fingerprint."""
        wanted = {job.identity.fingerprint: job for job in jobs if not job.config["force"]}
        found = {}
        for key, records in self.store.finished(COMPLETE, wanted).items():
            if current := next(_with_unchanged_inputs(records, wanted[key]), None):
                found[key] = Result(current, cached=True)
        return found

    def run(self, jobs: Sequence[Job]) -> list[Result | None]:
        """A result for each job, or None where it failed, with the cause in `failures`."""
        unique = {job.identity.fingerprint: job for job in jobs}
        self._results, self._total = self.look_up(jobs), len(unique)
        misses = [job for key, job in unique.items() if key not in self._results]
        check(misses, on_this_machine=self.launcher.on_this_machine)
        self.store.mark_crashed_runs()
        cache.prune()
        if self._results and self._total > 1:
            log.info("%d of %d runs reused", len(self._results), self._total)
        # A job that took its process down last time goes last, so that it holds up no other.
        died = {value for _, value, _ in self.store.tagged(FINGERPRINT, unique, "KILLED")}
        self._launch(sorted(misses, key=lambda job: job.identity.fingerprint in died))
        self.store.mark_crashed_runs()  # another copy of this command may have died meanwhile
        return [self._results.get(job.identity.fingerprint) for job in jobs]

    def raise_failures(self) -> None:
        if self.failures:
            raise RunsFailed(self.failures, max(self._total, len(self.failures)))

    def why(self, job: Job) -> str:
        """Why a job that was not found would run."""
        if job.config["force"]:
            return "force=true"
        earlier = self.store.finished(REPEAT, [_repeat_key(job)]).get(_repeat_key(job), [])[:20]
        changes = [changes_since(each, job) for each in earlier]
        closest = min(changes, key=lambda lines: (len(lines), len(str(lines))), default=None)
        return "changed " + "; ".join(closest) if closest else "no finished run like it"

    def _launch(self, pending: list[Job]) -> None:
        running: list[_Running] = []
        try:
            while pending or running:
                self._start_what_fits(pending, running)
                if pending and not running:
                    time.sleep(0.1)  # another command is running what is left
                wait([run.future for run in running], 1, FIRST_COMPLETED)
                for run in [run for run in running if run.future.done()]:
                    self._collect(run)
                    running.remove(run)
                    run.claim.release()
        finally:
            for run in running:
                self.store.abandon(run.run_id, "KILLED", "The command was interrupted.")
                run.claim.release()

    def _start_what_fits(self, pending: list[Job], running: list[_Running]) -> None:
        for job in list(pending):
            if not self.launcher.has_room(job, [run.job for run in running]):
                return
            if not (claim := self.store.claim(job.identity.fingerprint)):
                continue
            pending.remove(job)
            with ExitStack() as unless_started:
                unless_started.callback(claim.release)
                if finished_meanwhile := self.look_up([job]):
                    self._results |= finished_meanwhile
                    continue
                running.append(run := _Running(job, self._open_run(job), claim))
                unless_started.pop_all()
            may_log = self.launcher.shares_the_store or not self.store.database
            live = LiveCurves(self.store.address, run.run_id) if may_log else None
            run.future = self.launcher.submit(Work(job, self._earlier_fit(job), live, alone=True))

    def _open_run(self, job: Job) -> str:
        identity = job.identity
        settings = {k: v for k, v in flatten(job.config).items() if v != {}}
        params = {**settings, **job.recipe.names}
        del params["force"], params["experiment"]
        tags = {
            FINGERPRINT: identity.fingerprint,
            FIT: identity.fit_fingerprint,
            REPEAT: _repeat_key(job),
        }
        return self.store.start(job.config["experiment"], job.name, params, tags)

    def _earlier_fit(self, job: Job) -> Fit | None:
        """The fit of a run that differs from this job only in how it is evaluated."""
        key = job.identity.fit_fingerprint
        found = [] if job.config["force"] else self.store.finished(FIT, [key]).get(key, [])
        for earlier in _with_unchanged_inputs(found, job):
            with suppress(UserError):
                summary, metrics = earlier.summary, earlier.summary.metrics
                if summary.method_file and signing.is_mine(earlier):
                    curves = earlier.table(record.CURVES).itertuples(index=False, name=None)
                    cost = metrics["fit_seconds"], summary.fit_timed_on, metrics["peak_memory_mb"]
                    file = earlier.method_file()
                    return Fit(*cost, list(curves), learned=True, file=file, inputs=summary.inputs)
        return None

    def _collect(self, run: _Running) -> None:
        try:
            self._store(run, *run.future.result())
        except (Exception, SystemExit) as error:
            self.store.abandon(run.run_id, "FAILED", "".join(traceback.format_exception(error)))
            self.failures.append(error)
            if self._total > 1:
                log.error("FAILED %s (run %s): %s", run.job.name, run.run_id[:8], cause_of(error))
            return
        result = Result(self.store.get(run.run_id), cached=False)
        self._results[run.job.identity.fingerprint] = result
        name, value = next(iter(result.metrics.items()))
        done = len(self._results) + len(self.failures)
        log.info("[%d/%d] %s: %s %.3f", done, self._total, run.job.name, name, value)

    def _store(self, run: _Running, outcome: Outcome, points_sent: int) -> None:
        summary = outcome.summary
        # MLflow shows a metric's last step, so a final value goes after a curve of its name.
        after = {name: step + 1 for name, step, _ in outcome.curves}
        finals = [(name, after.get(name, 0), value) for name, value in summary.metrics.items()]
        self.store.log(run.run_id, [*outcome.curves[points_sent:], *finals])
        self.store.name_dataset(run.run_id, summary.names["dataset"], summary.data_hash)
        tags = {
            "data_hash": summary.data_hash,
            "code_hash": digest(summary.code),
            "machine": summary.machine,
            "version.aeroexp": summary.aeroexp_version,
            **project.git_tags(run.job.folder),
            "timing": "alone" if summary.fit_timed_on and summary.evaluation_timed_on else "shared",
            **{f"budget.{name}": verdict for name, verdict in summary.budgets.items()},
            **{f"version.{name}": version for name, version in summary.versions.items()},
        }
        files = {
            **outcome.files,
            record.SIGNATURE: signing.signature(outcome.files[record.SUMMARY]),
        }
        self.store.finish(run.run_id, files, tags, (COMPLETE, run.job.identity.fingerprint))


def _repeat_key(job: Job) -> str:
    """The same for all runs with the job's choices and seed, whatever their other settings."""
    return digest(job.recipe.names, job.config["seed"])


def _with_unchanged_inputs(records: Sequence[Record], job: Job) -> Iterator[Record]:
    return (each for each in records if not inputs.changed(each.summary.inputs, job.root))


def changes_since(stored: Record, job: Job) -> list[str]:
    """A line for each kind of difference between a stored run and a job."""
    summary = stored.summary
    then = Identity(summary.settings, stored.data_hashes, summary.code, summary.versions)
    files = inputs.changed(summary.inputs, job.root)
    return job.identity.changes_since(then) + [f"files: {some(files)}"] * bool(files)

"""The one way through: look jobs up, check and launch the misses, and store what comes back."""

import logging
import time
import traceback
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial

from filelock import BaseFileLock

from aeroexp.errors import UserError
from aeroexp.provenance import cache, inputs
from aeroexp.provenance.identity import some
from aeroexp.provenance.sources import is_own
from aeroexp.runner.cluster import Local
from aeroexp.runner.compute import Fit
from aeroexp.runner.failures import RunsFailed, cause_of
from aeroexp.runner.handover import SUBMITTING, Handover, Submitted, Ticket, ended
from aeroexp.runner.hardware import cores
from aeroexp.runner.launchers import Basic, Launcher, Serial
from aeroexp.runner.naming import short_names
from aeroexp.runner.plan import Job
from aeroexp.runner.preflight import check, dataset_key
from aeroexp.runner.recording import completion_of, open_run, repeat_key
from aeroexp.runner.storing import Storing
from aeroexp.runner.work import LiveCurves, Work
from aeroexp.store import record, signing
from aeroexp.store.completion import prepare_to_draw
from aeroexp.store.record import Record, Scored
from aeroexp.store.store import MissingRun, Store
from aeroexp.store.tags import COMPLETE, FINGERPRINT, FIT, REPEAT
from aeroexp.tasks.base import Dataset

log = logging.getLogger("aeroexp")
_FIRST_GAP, _LONGEST_GAP = 2.0, 30.0  # seconds between questions to the scheduler
_SHORT_JOB = 2.0  # seconds; after a longer one, the time that storing it takes is no matter
_FEW_JOBS = 4  # for fewer, the writer would spend longer on importing than on drawing


@dataclass(frozen=True)
class Result(Scored):
    """A finished run."""

    record: Record
    cached: bool  # found in the store, not computed now

    @property
    def run_id(self) -> str:
        return self.record.run_id

    def __repr__(self) -> str:
        return f"Result({self.record.summary.name!r}, run_id={self.run_id!r}, cached={self.cached})"


@dataclass(eq=False)
class _Running:
    job: Job
    run_id: str
    claim: BaseFileLock
    future: Future = field(default_factory=Future)
    started: float = field(default_factory=time.monotonic)


class Executor:
    def __init__(
        self,
        store: Store,
        launcher: Launcher,
        *,
        debug: bool = False,
        sweep: str | None = None,
        overlap: bool = False,
    ) -> None:
        """`sweep` labels the new runs. With `overlap`, a job may be stored while the next runs."""
        self.store, self.launcher, self.debug = store, launcher, debug
        self._sweep, self._overlap, self._storing = sweep, overlap, Storing(store)
        self._names: dict[str, str] = {}
        self._datasets: dict[str, Dataset] = {}
        self._writer_draws = False
        self._handover, self._missed = Handover(store), set[Ticket]()
        self._query_gap, self._next_query = _FIRST_GAP, 0.0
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
        for ticket in ended(self._handover.tickets().values()):
            if problem := self._handover.collect(ticket, ended=True):
                log.warning("FAILED %s: %s", ticket.name, problem)
        self._results, self._total = self.look_up(jobs), len(unique)
        misses = [job for key, job in unique.items() if key not in self._results]
        if misses and not self.debug:
            self.store.start_writer()
        self._names = short_names(jobs) if misses else {}
        with self._launcher_for(misses):
            self._run_misses(misses, unique)
        results = [self._results.get(job.identity.fingerprint) for job in jobs]
        for job, result in zip(jobs, results, strict=True):
            if result and job.recipe.output:
                job.recipe.output.write(job.config, result.run_id, result.metrics)
        return results

    def _run_misses(self, misses: Sequence[Job], unique: Collection[str]) -> None:
        if self._writer_draws and (writer := self.store.writer):
            writer.submit(prepare_to_draw)
        self._datasets = check(misses, on_this_machine=self.launcher.on_this_machine)
        if misses and self._in_this_process and not self._writer_draws:
            prepare_to_draw()  # now, while the writer imports MLflow
        self._handover.mark_crashed_runs()
        cache.prune()
        if self._results and self._total > 1:
            log.info("%d of %d runs reused", len(self._results), self._total)
        if attached := sum(map(self._handover.has, unique)):
            log.info("Attached to %d job(s) that are queued or running.", attached)
        # A job that took its process down last time goes last, so that it holds up no other.
        died = {value for _, value, _ in self.store.tagged(FINGERPRINT, unique, "KILLED")}
        self._launch(sorted(misses, key=lambda job: job.identity.fingerprint in died))
        self._handover.mark_crashed_runs()  # another copy of this command may have died meanwhile

    def raise_failures(self) -> None:
        if self.failures:
            raise RunsFailed(self.failures, max(self._total, len(self.failures)))

    def why(self, job: Job) -> str:
        """Why a job that was not found would run."""
        if ticket := self._handover.ticket(job.identity.fingerprint):
            return f"already submitted, as job {ticket.job.job_id}"
        if job.config["force"]:
            return "force=true"
        earlier = self.store.finished(REPEAT, [repeat_key(job)]).get(repeat_key(job), [])[:20]
        changes = [changes_since(each, job) for each in earlier]
        closest = min(changes, key=lambda lines: (len(lines), len(str(lines))), default=None)
        return "changed " + "; ".join(closest) if closest else "no finished run like it"

    @contextmanager
    def _launcher_for(self, jobs: Sequence[Job]) -> Iterator[None]:
        usual, self.launcher = self.launcher, self.launcher.for_jobs(jobs)
        # A new project's data take so long to check that the writer has time to spare.
        new = self.store.database is not None and not self.store.database.path.exists()
        pays = len(jobs) >= (1 if new else _FEW_JOBS) and self.store.writer is not None
        self._writer_draws = pays and self._overlap and self._in_this_process
        try:
            yield
        finally:
            if self.launcher is not usual:
                self.launcher.close()
            self.launcher = usual

    @property
    def _in_this_process(self) -> bool:
        return type(self.launcher) in (Serial, Basic)

    def _launch(self, pending: list[Job]) -> None:
        running: list[_Running] = []
        waiting: dict[Ticket, Job] = {}  # on a cluster, whichever command put them there
        try:
            while pending or running or waiting:
                if pending and isinstance(self.launcher, Local):
                    self._submit_batch(self.launcher, pending, list(waiting.values()))
                else:
                    self._start_what_fits(pending, running)
                for job in [job for job in pending if self._handover.has(job.identity.fingerprint)]:
                    if ticket := self._handover.ticket(job.identity.fingerprint):
                        waiting[ticket] = pending.pop(pending.index(job))
                if (pending or waiting) and not running:
                    self._storing.finish()
                    time.sleep(0.2)  # for the cluster, or for another command
                wait([run.future for run in running], 1, FIRST_COMPLETED)
                for run in [run for run in running if run.future.done()]:
                    self._collect(run, running, pending)
                self._poll(waiting)
        finally:
            self._storing.finish()
            for run in running:
                with suppress(UserError):
                    if self.store.is_open(run.run_id):
                        self.store.abandon(run.run_id, "KILLED", "The command was interrupted.")
                run.claim.release()
            if queued := [ticket.job for ticket in waiting if ticket.job.kind == "slurm"]:
                log.info("%d job(s) go on. To end them: scancel %s", len(queued), _arrays(queued))

    def _claim(self, job: Job, pending: list[Job]) -> BaseFileLock | None:
        """The job's lock, unless it is being run elsewhere or has been finished meanwhile."""
        if not (claim := self.store.claim(job.identity.fingerprint)):
            return None
        with ExitStack() as unless_needed:
            unless_needed.callback(claim.release)
            if self._handover.has(job.identity.fingerprint):
                return None
            if finished := self.look_up([job]):
                self._results |= finished
                pending.remove(job)
                return None
            unless_needed.pop_all()
        return claim

    def _start_what_fits(self, pending: list[Job], running: list[_Running]) -> None:
        for job in list(pending):
            if not self.launcher.has_room(job, [run.job for run in running]):
                return
            if claim := self._claim(job, pending):
                pending.remove(job)
                with ExitStack() as unless_started:
                    unless_started.callback(claim.release)
                    running.append(run := _Running(job, self._open(job), claim))
                    unless_started.pop_all()
                self._storing.send()  # only now, or opening this run would wait for it
                run.future = self.launcher.submit(self._work(job, run.run_id))

    def _open(self, job: Job) -> str:
        names, several = job.recipe.names, len(self._names) > 1
        group = f"{names['method']} on {names['dataset']}" if several else None
        name = self._names[job.identity.fingerprint]
        return open_run(self.store, job, name, self._sweep or group)

    def _work(self, job: Job, run_id: str) -> Work:
        may_log = self.launcher.shares_the_store or not self.store.database
        live = LiveCurves(self.store.address, run_id) if may_log else None
        # A debugger cannot stop in another thread.
        work = Work(job, self._earlier_fit(job), live, workers=1 if self.debug else None)
        if self._in_this_process:
            work.draws, work.dataset = not self._writer_draws, self._datasets.get(dataset_key(job))
        return work

    def _submit_batch(self, cluster: Local, pending: list[Job], in_flight: list[Job]) -> None:
        """The lock keeps two commands from submitting one job, or ending each other's runs."""
        with self.store.claimed(SUBMITTING):
            batch = []
            for job in cluster.next_batch(pending, in_flight):
                if claim := self._claim(job, pending):
                    batch.append((job, self._open(job)))
                    claim.release()
            if not batch:
                return
            try:
                submitted = cluster.submit_all([self._work(*each) for each in batch])
            except UserError as error:
                for _, run_id in batch:
                    self.store.abandon(run_id, "FAILED", str(error))
                raise
            for (job, run_id), each in zip(batch, submitted, strict=True):
                ours = job.identity.fingerprint, run_id, job.name, str(job.folder)
                self._handover.add(Ticket(each, *ours))
        if not cluster.on_this_machine:
            log.info("Submitted %d job(s) as %s.", len(batch), _arrays(submitted))

    def _poll(self, waiting: dict[Ticket, Job]) -> None:
        """A job counts as dead once it has been missed twice, as a shared folder can lag."""
        dead: set[Ticket] = set()
        if time.monotonic() >= self._next_query:
            missed = set(ended(waiting))
            dead, self._missed = missed & self._missed, missed
            self._query_gap = _FIRST_GAP if missed else min(1.2 * self._query_gap, _LONGEST_GAP)
            self._next_query = time.monotonic() + self._query_gap
        for ticket, job in list(waiting.items()):
            problem = self._handover.collect(ticket, ended=ticket in dead)
            if self._handover.ticket(ticket.fingerprint) == ticket:
                continue
            del waiting[ticket]
            try:
                self._succeeded(job, ticket.run_id)
            except MissingRun:
                error = UserError(
                    problem or f"It failed, or was deleted. Its log is {ticket.job.log}"
                )
                self._failed(job, ticket.run_id, error)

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
                    kept = {n: earlier.read(n) for n in record.WEIGHTS if earlier.path(n).exists()}
                    return Fit(*cost, list(curves), True, kept, file, summary.inputs)
        return None

    def _collect(self, run: _Running, running: list[_Running], pending: list[Job]) -> None:
        job = run.job
        try:
            outcome, points_sent = run.future.result()
            ours = run.run_id, job.identity.fingerprint, job.folder
            completion = completion_of(*ours, outcome, points_sent)
        except (Exception, SystemExit) as error:
            self._abandon(run, error)
            running.remove(run)
            run.claim.release()
            return
        drawing = self._writer_draws and is_own(outcome.summary.task)
        overlaps = self._may_overlap(run, pending)
        self._storing.add(completion, drawing, partial(self._stored, run, overlaps))
        running.remove(run)
        if overlaps:
            self._announce(job, outcome.summary.metrics)
        else:
            self._storing.finish()

    def _may_overlap(self, run: _Running, pending: list[Job]) -> bool:
        """Only where the next job leaves a core for it, and does not want this one's fit."""
        if not (self._writer_draws and pending) or time.monotonic() - run.started > _SHORT_JOB:
            return False
        same_fit = pending[0].identity.fit_fingerprint == run.job.identity.fit_fingerprint
        return pending[0].resources.threads < cores() and not same_fit

    def _stored(self, run: _Running, announced: bool, written: Future) -> None:
        try:
            if error := written.exception():
                self._abandon(run, error)
                return
            if warning := written.result():
                log.warning("%s", warning)
            self._succeeded(run.job, run.run_id, announced)
        finally:
            run.claim.release()

    def _abandon(self, run: _Running, error: BaseException) -> None:
        self.store.abandon(run.run_id, "FAILED", "".join(traceback.format_exception(error)))
        self._failed(run.job, run.run_id, error)

    def _failed(self, job: Job, run_id: str, error: BaseException) -> None:
        if self.debug:
            raise error
        self.failures.append(error)
        if self._total > 1:
            log.error("FAILED %s (run %s): %s", job.name, run_id[:8], cause_of(error))

    def _succeeded(self, job: Job, run_id: str, announced: bool = False) -> None:
        result = Result(self.store.get(run_id), cached=False)
        self._results[job.identity.fingerprint] = result
        if not announced:
            self._announce(job, result.metrics)

    def _announce(self, job: Job, metrics: Mapping[str, float]) -> None:
        name, value = next(iter(metrics.items()))
        done = len(self._results) + len(self.failures) + len(self._storing)
        log.info("[%d/%d] %s: %s %.3f", done, self._total, job.name, name, value)


def _arrays(jobs: Iterable[Submitted]) -> str:
    return " ".join(dict.fromkeys(job.job_id.partition("_")[0] for job in jobs))


def _with_unchanged_inputs(records: Sequence[Record], job: Job) -> Iterator[Record]:
    return (each for each in records if not inputs.changed(each.summary.inputs, job.root))


def changes_since(stored: Record, job: Job) -> list[str]:
    """A line for each kind of difference between a stored run and a job."""
    files = inputs.changed(stored.summary.inputs, job.root)
    return job.identity.changes_since(stored.identity) + [f"files: {some(files)}"] * bool(files)

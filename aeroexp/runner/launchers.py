"""Where jobs run. Each launcher turns a piece of work into a future, and one failure stays one."""

import faulthandler
import importlib
import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import Any, Literal

import psutil
from pydantic import PositiveFloat, PositiveInt

from aeroexp.config.build import targets
from aeroexp.errors import UserError
from aeroexp.runner.hardware import cores, gpus
from aeroexp.runner.plan import Job
from aeroexp.runner.work import Work

_NETWORK_CORES = 4


class Serial:
    on_this_machine = True
    shares_the_store = True  # whether its workers may open a SQLite store
    n_jobs = 1

    def has_room(self, job: Job, running: Sequence[Job]) -> bool:
        """Whether `job` may start now, without more threads than cores or two jobs on a GPU."""
        if not running:
            return True
        if len(running) >= self.n_jobs or not self.on_this_machine:
            return len(running) < self.n_jobs
        together = [job, *running]
        on_gpus = [each for each in together if each.resources.device == "cuda"]
        if len(on_gpus) > 1 and not (
            len(on_gpus) <= len(self.cards()) and all(map(takes_one_card, on_gpus))
        ):
            return False
        # A job on a GPU keeps about one core busy, however many threads it may use.
        threads = (1 if each in on_gpus else each.resources.threads for each in together)
        return sum(threads) <= cores()

    def cards(self) -> list[str]:
        """The GPUs that it can give its jobs, one each."""
        return []

    def for_jobs(self, jobs: Sequence[Job]) -> "Serial":
        """The launcher that runs these."""
        return self

    def submit(self, work: Work) -> Future:
        return settled(work)

    def close(self) -> None:
        """Stop whatever is still running."""


Launcher = Serial


def settled(compute: Callable[[], Any]) -> Future:
    """Call it now, for a future that holds its result or its failure."""
    future: Future = Future()
    try:
        future.set_result(compute())
    except (Exception, SystemExit) as error:
        future.set_exception(error)
    return future


def side_by_side(work: Work) -> Work:
    """A job among others on this machine keeps to its own threads."""
    resources = work.job.resources
    share = (
        max(cores() // (len(gpus()) or 1), 1) if resources.device == "cuda" else resources.threads
    )
    return replace(work, alone=False, workers=min(share, resources.threads))


def takes_one_card(job: Job) -> bool:
    trainer = job.config["method"].get("trainer") or {}
    return job.resources.device == "cuda" and trainer.get("devices", 1) == 1


def request_of(jobs: Sequence[Job]) -> tuple[int, int]:
    """The cores and GPUs to ask a cluster for, if the launcher's settings do not say."""

    def cpus(job: Job) -> int:
        usual = min(cores(), _NETWORK_CORES) if job.uses_torch else 1
        return usual if job.profile.threads == "auto" else job.profile.threads

    return max(map(cpus, jobs)), int(any(job.profile.device == "cuda" for job in jobs))


def refuse(reason: str, **settings: object) -> None:
    """Each setting is true if it asks for what cannot be done."""
    for key in filter(settings.get, settings):
        raise UserError(f"hydra.launcher.{key} cannot apply: {reason}.")


def optional(package: str) -> Any:
    try:
        return importlib.import_module(package)
    except ImportError as error:
        raise UserError(f"This needs an optional package: run pip install {package}") from error


class Joblib(Launcher):
    """A pool of one for each worker, since a worker's death breaks the pool that it is in."""

    def __init__(
        self,
        n_jobs: int = -1,
        backend: Literal["loky", "multiprocessing", "sequential", "threading"] | None = None,
        prefer: Literal["processes", "threads"] | None = "processes",
        require: Literal["sharedmem"] | None = None,
        batch_size: PositiveInt | Literal["auto"] = "auto",
        timeout: PositiveFloat | None = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        temp_folder: str | None = None,
        max_nbytes: int | str | None = None,
        mmap_mode: str | None = "r",
    ) -> None:
        from joblib import effective_n_jobs

        threads = {"backend": backend == "threading", "prefer": prefer == "threads"}
        refuse("seeds and thread limits belong to a whole process", require=require, **threads)
        arrays = {
            "temp_folder": temp_folder,
            "max_nbytes": max_nbytes,
            "mmap_mode": mmap_mode != "r",
        }
        refuse("no arrays are sent to the workers", **arrays)
        refuse(
            "a job is dispatched once a worker has room", pre_dispatch=pre_dispatch != "2*n_jobs"
        )
        refuse("each finished job is always reported", verbose=verbose)
        if not n_jobs:
            raise UserError("hydra.launcher.n_jobs=0 will not do. Use -1 for one a core.")
        self.n_jobs = 1 if backend == "sequential" else effective_n_jobs(n_jobs)
        self._batch, self._timeout = 1 if batch_size == "auto" else batch_size, timeout
        self._pools: dict[Any, list[Future]] = {}
        self._card_of: dict[Any, str | None] = {}  # the only GPU that a pool's worker sees

    def cards(self) -> list[str]:
        return gpus() if self._batch == 1 and len(gpus()) > 1 else []

    def has_room(self, job: Job, running: Sequence[Job]) -> bool:
        return self._with_short_batch() is not None or super().has_room(
            job, running[:: self._batch]
        )

    def submit(self, work: Work) -> Future:
        from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

        for pool, batch in list(self._pools.items()):
            if any(f.done() and isinstance(f.exception(), BrokenProcessPool) for f in batch):
                del self._pools[pool]
            elif all(future.done() for future in batch):
                batch.clear()
        busy = {self._card_of[pool] for pool, batch in self._pools.items() if batch}
        free = (card for card in self.cards() if card not in busy)
        card = next(free, None) if takes_one_card(work.job) else None
        idle = (p for p, batch in self._pools.items() if not batch and self._card_of[p] == card)
        if not (pool := self._with_short_batch() or next(idle, None)):
            only = {} if card is None else {"CUDA_VISIBLE_DEVICES": card}
            pool = ProcessPoolExecutor(
                1, initializer=_start_worker, initargs=(os.getpid(),), env=only
            )
            self._card_of[pool] = card
        future = pool.submit(_within, self._timeout, side_by_side(work))
        self._pools.setdefault(pool, []).append(future)
        return future

    def close(self) -> None:
        for pool, batch in self._pools.items():
            pool.shutdown(kill_workers=not all(future.done() for future in batch))
        self._pools.clear()

    def _with_short_batch(self) -> Any:
        batches = (
            (pool, batch) for pool, batch in self._pools.items() if 0 < len(batch) < self._batch
        )
        return next((pool for pool, batch in batches if not batch[-1].done()), None)


class Basic(Serial):
    """One job after another in this process, unless there are several GPUs and jobs for them."""

    def for_jobs(self, jobs: Sequence[Job]) -> Serial:
        # A class of a script's own exists only in this process.
        own = any(name.startswith("__main__.") for job in jobs for name in targets(job.config))
        if own or sum(map(takes_one_card, jobs)) < 2 or len(gpus()) < 2:
            return self
        return _OneForEachCard(len(gpus()))


class _OneForEachCard(Joblib):
    """The sweep's other jobs still run alone."""

    def has_room(self, job: Job, running: Sequence[Job]) -> bool:
        together = not running or all(map(takes_one_card, (job, *running)))
        return together and super().has_room(job, running)


def _within(seconds: float | None, work: Work) -> Any:
    """At its time limit the worker prints where it was, and exits."""
    if seconds:
        faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        return work()
    finally:
        faulthandler.cancel_dump_traceback_later()


def _start_worker(parent: int) -> None:
    # A DataLoader cannot start its workers in loky's way, so go back to the platform's.
    multiprocessing.set_start_method(None, force=True)

    def watch() -> None:
        """Leave no orphan computing after the command is killed."""
        while psutil.Process().ppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class Ray(Launcher):
    on_this_machine = False  # and Ray does its own counting of cores
    shares_the_store = False

    def __init__(
        self,
        address: str | None = None,
        n_jobs: PositiveInt = 64,
        ray: dict[Literal["init", "remote"], dict[str, Any] | None] | None = None,
    ) -> None:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        self._ray, self.n_jobs, self._connected = optional("ray"), n_jobs, False
        init, self._remote = (ray or {}).get("init") or {}, (ray or {}).get("remote") or {}
        address = init.get("address") or address
        local = {} if address or "RAY_ADDRESS" in os.environ else {"num_cpus": cores()}
        self._init = {"include_dashboard": False, "logging_level": "ERROR", **local, **init}
        self._init["address"] = address

    def submit(self, work: Work) -> Future:
        cpus, cards = request_of([work.job])
        try:
            if not self._ray.is_initialized():
                self._ray.init(**self._init)
                self._connected = True
            total = self._ray.cluster_resources()
            cpus = min(cpus, int(total.get("CPU", 0)) or cpus)
            cards |= work.job.uses_torch and work.job.profile.device == "auto" and "GPU" in total
            options = {"num_cpus": cpus, "num_gpus": cards, "max_retries": 0, **self._remote}
            task = self._ray.remote(**options)(_call)
        except (ConnectionError, RuntimeError, TypeError, ValueError) as error:
            raise UserError(f"Ray refused hydra.launcher.ray: {error}") from error
        return task.remote(replace(work, alone=False), max(int(options["num_cpus"]), 1)).future()

    def close(self) -> None:
        if self._connected:
            self._ray.shutdown()


def _call(work: Work, allotted: int) -> Any:
    return work(allotted)

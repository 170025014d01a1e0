"""Where jobs run. Each launcher turns a piece of work into a future, and one failure stays one."""

import importlib
import multiprocessing
import os
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import psutil
from pydantic import PositiveFloat, PositiveInt

from aeroexp.errors import UserError
from aeroexp.runner.hardware import cores
from aeroexp.runner.plan import Job
from aeroexp.runner.work import Work


class Serial:
    on_this_machine = True
    shares_the_store = True  # whether its workers may open a SQLite store
    n_jobs = 1

    def has_room(self, job: Job, running: Sequence[Job]) -> bool:
        """Whether `job` may start now, without more threads than cores or two jobs on the GPU."""
        if not running:
            return True
        together = [each.resources for each in (job, *running)]
        crowded = self.on_this_machine and (
            sum(each.threads for each in together) > cores()
            or sum(each.device == "cuda" for each in together) > 1
        )
        return len(running) < self.n_jobs and not crowded

    def submit(self, work: Work) -> Future:
        future: Future = Future()
        _settle(future, work)
        return future

    def close(self) -> None:
        """Stop whatever is still running."""


Launcher = Serial


def _settle(future: Future, compute: Any) -> None:
    try:
        future.set_result(compute())
    except (Exception, SystemExit) as error:
        future.set_exception(error)


def _side_by_side(work: Work) -> Work:
    """A job among others keeps to its own threads, and its times are no benchmark."""
    resources = replace(work.job.resources, workers=work.job.resources.threads)
    return replace(work, job=replace(work.job, resources=resources), alone=False)


def optional(package: str) -> Any:
    try:
        return importlib.import_module(package)
    except ImportError as error:
        raise UserError(f"This needs an optional package: run pip install {package}") from error


class Joblib(Launcher):
    """A pool of one for each worker, since a worker's death breaks the pool that it is in."""

    def __init__(self, n_jobs: PositiveInt | Literal[-1] = -1) -> None:
        self.n_jobs = cores() if n_jobs == -1 else n_jobs
        self._pools: dict[Any, Future] = {}

    def submit(self, work: Work) -> Future:
        from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

        for pool, last in list(self._pools.items()):
            if last.done() and isinstance(last.exception(), BrokenProcessPool):
                del self._pools[pool]
        pool = next((pool for pool, last in self._pools.items() if last.done()), None)
        pool = pool or ProcessPoolExecutor(1, initializer=_start_worker, initargs=(os.getpid(),))
        self._pools[pool] = pool.submit(_side_by_side(work))
        return self._pools[pool]

    def close(self) -> None:
        for pool, last in self._pools.items():
            pool.shutdown(kill_workers=not last.done())
        self._pools.clear()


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

    def __init__(self, address: str | None = None, n_jobs: PositiveInt = 64) -> None:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        self.address, self.n_jobs = address, n_jobs
        self._ray = optional("ray")
        self._connected = False

    def submit(self, work: Work) -> Future:
        if not self._ray.is_initialized():
            local = {} if self.address or "RAY_ADDRESS" in os.environ else {"num_cpus": cores()}
            self._ray.init(self.address, include_dashboard=False, logging_level="ERROR", **local)
            self._connected = True
        needs = work.job.resources
        gpus = int(needs.device == "cuda")
        task = self._ray.remote(num_cpus=needs.threads, num_gpus=gpus, max_retries=0)(_call)
        return task.remote(_side_by_side(work)).future()

    def close(self) -> None:
        if self._connected:
            self._ray.shutdown()


def _call(work: Work) -> Any:
    return work()


class Submitit(Launcher):
    shares_the_store = False

    def __init__(
        self,
        cluster: Literal["slurm", "local"],
        folder: Path,
        n_jobs: PositiveInt,
        timeout_min: PositiveInt,
        mem_gb: PositiveFloat,
        partition: str | None,
        additional_parameters: dict[str, Any],
    ) -> None:
        self.on_this_machine, self.n_jobs = cluster == "local", n_jobs
        try:
            self._executor = optional("submitit").AutoExecutor(folder.absolute(), cluster=cluster)
        except RuntimeError as error:
            raise UserError(f"{error} Try hydra/launcher=submitit_local.") from error
        self._executor.update_parameters(
            name="aeroexp",
            timeout_min=timeout_min,
            mem_gb=mem_gb,
            slurm_partition=partition,
            slurm_additional_parameters=additional_parameters,
        )
        self._submitted: dict[Future, Any] = {}

    def submit(self, work: Work) -> Future:
        needs = work.job.resources
        gpus = int(needs.device == "cuda")
        self._executor.update_parameters(cpus_per_task=needs.threads, gpus_per_node=gpus)
        future: Future = Future()
        self._submitted[future] = submitted = self._executor.submit(_side_by_side(work))
        threading.Thread(target=_settle, args=(future, submitted.result), daemon=True).start()
        return future

    def close(self) -> None:
        for future, submitted in self._submitted.items():
            if future.done() and not future.exception():
                submitted.paths.result_pickle.unlink(missing_ok=True)  # the store has it now
            elif not future.done():
                with suppress(Exception):
                    submitted.cancel()

"""submitit's launchers, whose jobs outlive the command. They take the keys of Hydra's plugin."""

import platform
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, ClassVar

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from aeroexp.errors import UserError
from aeroexp.runner.handover import Submitted
from aeroexp.runner.launchers import Launcher, optional, refuse, request_of, side_by_side
from aeroexp.runner.plan import Job
from aeroexp.runner.work import Work

_LARGEST_ARRAY = 1000  # SLURM's default limit


@dataclass(kw_only=True)
class Local(Launcher):
    kind: ClassVar[str] = "local"
    shares_the_store = False

    folder: Path = Path(".submitit")
    submitit_folder: Path | None = None
    n_jobs: PositiveInt = 256
    max_num_timeout: NonNegativeInt = 3
    name: str = "aeroexp"
    timeout_min: PositiveInt = 240
    mem_gb: PositiveFloat | None = None
    cpus_per_task: PositiveInt | None = None
    gpus_per_node: NonNegativeInt | None = None
    tasks_per_node: PositiveInt = 1
    nodes: PositiveInt = 1
    stderr_to_stdout: bool = False

    def __post_init__(self) -> None:
        several = {"nodes": self.nodes > 1, "tasks_per_node": self.tasks_per_node > 1}
        refuse("a run is one task. For several GPUs, set method.trainer.devices", **several)
        limit = {f"{self.kind}_max_num_timeout": self.max_num_timeout}
        folder = (self.submitit_folder or self.folder).absolute()
        try:
            self._executor = optional("submitit").AutoExecutor(folder, cluster=self.kind, **limit)
        except RuntimeError as error:
            raise UserError(f"{error} Try hydra/launcher=submitit_local.") from error

    def next_batch(self, pending: Sequence[Job], in_flight: Sequence[Job]) -> list[Job]:
        """The jobs to submit together now."""
        return list(pending[:1]) if self.has_room(pending[0], in_flight) else []

    def submit_all(self, works: Sequence[Work]) -> list[Submitted]:
        options = self._options(*request_of([work.job for work in works]))
        self._executor.update_parameters(**{k: v for k, v in options.items() if v is not None})
        works = [side_by_side(work) if self.on_this_machine else work for work in works]
        try:
            jobs = self._executor.submit_array(
                [replace(work, alone=False, shared=self.folder.absolute()) for work in works]
            )
        except optional("submitit.core.utils").FailedJobError as error:
            raise UserError(f"SLURM refused the jobs: {str(error).strip()}") from error
        return [
            Submitted(
                self.kind,
                platform.node(),
                job.job_id,
                str(job.paths.result_pickle),
                str(job.paths.stdout if self.stderr_to_stdout else job.paths.stderr),
            )
            for job in jobs
        ]

    def _options(self, cpus: int, gpus: int) -> dict[str, Any]:
        return {
            "name": self.name,
            "timeout_min": self.timeout_min,
            "mem_gb": self.mem_gb,
            "cpus_per_task": self.cpus_per_task or cpus,
            "gpus_per_node": (gpus or None) if self.gpus_per_node is None else self.gpus_per_node,
            "stderr_to_stdout": self.stderr_to_stdout,
        }


@dataclass(kw_only=True)
class Slurm(Local):
    kind = "slurm"
    on_this_machine = False

    partition: str | None = None
    account: str | int | None = None
    qos: str | None = None
    constraint: str | None = None
    exclude: str | None = None
    comment: str | None = None
    gres: str | None = None
    gpus_per_task: NonNegativeInt | None = None
    cpus_per_gpu: PositiveInt | None = None
    mem_per_gpu: str | int | None = None
    mem_per_cpu: str | int | None = None
    array_parallelism: PositiveInt | None = None
    signal_delay_s: NonNegativeInt = 120
    setup: list[str] | None = None
    additional_parameters: dict[str, Any] | None = None

    def next_batch(self, pending: Sequence[Job], in_flight: Sequence[Job]) -> list[Job]:
        """One array, or two if only some of the jobs need a GPU."""
        gpus = request_of(pending[:1])[1]
        return [job for job in pending if request_of([job])[1] == gpus][:_LARGEST_ARRAY]

    def _options(self, cpus: int, gpus: int) -> dict[str, Any]:
        own = [field.name for field in fields(self)[len(fields(Local)) :]]
        gpus *= not (self.gres or self.gpus_per_task)
        options = super()._options(cpus, gpus) | {f"slurm_{key}": vars(self)[key] for key in own}
        options["slurm_array_parallelism"] = self.array_parallelism or self.n_jobs
        # sbatch refuses two ways of asking for one resource.
        if self.mem_per_cpu or self.mem_per_gpu:
            options["mem_gb"] = None
        if self.cpus_per_gpu:
            options["cpus_per_task"] = self.cpus_per_task
        return options

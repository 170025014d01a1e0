"""Everything that can be found wrong with jobs before any of them starts."""

from collections.abc import Sequence

from aeroexp import resources
from aeroexp.config.components import assemble, open_dataset
from aeroexp.config.earlier_run import require_unseen
from aeroexp.errors import UserError
from aeroexp.io.files import digest
from aeroexp.provenance import project
from aeroexp.runner.hardware import require_hardware
from aeroexp.runner.plan import Job


def check(jobs: Sequence[Job], *, on_this_machine: bool = True, data: bool = True) -> None:
    """The configs first, since they are quick; then the data, each distinct set once."""
    for job in jobs:
        if on_this_machine:
            require_hardware(job.resources)
        with project.only_importing(job.code):
            assemble(job.recipe)
    read = set()
    for job in {digest(job.config["dataset"]): job for job in jobs if data}.values():
        dataset = open_dataset(job.recipe)
        with resources.using(job.resources):
            if job.identity.data_hash not in read and (problems := dataset.problems()):
                raise UserError("\n  ".join([f"{len(problems)} bad file(s):", *problems]))
            read.add(job.identity.data_hash)
            splits = dataset.splits()
        for other in jobs:
            if (
                other.config["method"].get("init_from")
                and other.config["dataset"] == job.config["dataset"]
            ):
                require_unseen(other.config["method"], splits, other.identity.data)

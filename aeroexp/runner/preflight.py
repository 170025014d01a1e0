"""Everything that can be found wrong with jobs before any of them starts."""

from collections.abc import Sequence
from dataclasses import replace

from aeroexp.config.components import assemble, open_dataset
from aeroexp.config.earlier_run import require_unseen
from aeroexp.errors import UserError
from aeroexp.io.files import digest
from aeroexp.provenance import project
from aeroexp.provenance.sources import is_own
from aeroexp.runner.hardware import limited, require_hardware
from aeroexp.runner.plan import Job
from aeroexp.tasks.base import Dataset

_MOST_KEPT = 500_000  # items of all the datasets that are kept open


def dataset_key(job: Job) -> str:
    return digest(job.config["dataset"])


def check(
    jobs: Sequence[Job], *, on_this_machine: bool = True, data: bool = True
) -> dict[str, Dataset]:
    """The configs first, since they are quick; then the data, each distinct set once.

    It gives the datasets that the jobs may share, and so need not list and split again.
    """
    for job in jobs:
        if on_this_machine:
            require_hardware(job.resources)
        with project.only_importing(job.code):
            assemble(job.recipe)
    read, kept, items = set(), {}, 0
    for job in {dataset_key(job): job for job in jobs if data}.values():
        dataset = open_dataset(job.recipe)
        # Images are spread over the cores, so the libraries' own threads would only be in the way.
        with limited(replace(job.resources, threads=1)):
            if job.identity.data_hash not in read and (problems := dataset.problems()):
                raise UserError("\n  ".join([f"{len(problems)} bad file(s):", *problems]))
            read.add(job.identity.data_hash)
            splits = dataset.splits()
        # A subclass of the user's, or a subset that a seed draws, says nothing of itself.
        shareable = is_own(type(dataset).__module__) and getattr(type(dataset), "shareable", False)
        if shareable and (items := items + len(splits)) <= _MOST_KEPT:
            kept[dataset_key(job)] = dataset
        for other in jobs:
            if (
                other.config["method"].get("init_from")
                and other.config["dataset"] == job.config["dataset"]
            ):
                require_unseen(other.config["method"], splits, other.identity.data)
    return kept

"""A stored run's task and method, without running a stranger's code unasked.

Anything but aeroexp's and scikit-learn's classes is loaded only from a run that this user made, as
shown by its signature, or with `trust`.
"""

from collections.abc import Iterable
from pathlib import Path

from aeroexp.config.build import build, locate, targets
from aeroexp.errors import UserError
from aeroexp.io.files import file_digest
from aeroexp.provenance import inputs, project
from aeroexp.provenance.identity import some
from aeroexp.provenance.sources import code_of
from aeroexp.store import probes, saved
from aeroexp.store.migrations import OldImports
from aeroexp.store.record import PROBES, Record
from aeroexp.store.signing import is_mine
from aeroexp.tasks.base import Task


def method_of(record: Record, *, trust: bool = False) -> object:
    summary = record.summary
    config = summary.config["method"]
    if summary.fitted and not summary.method_file:
        raise UserError(f"Run {record.run_id} has no saved method: it could not be pickled.")
    file = record.method_file() if summary.method_file else None
    in_file = saved.foreign_code(*file) if file else []
    built = [] if file and not in_file else targets(config)
    require_trust(record, [summary.task, *built, *in_file], trust)
    OldImports.wanted |= summary.format == 1
    _import_its_code(record)
    task = task_of(record, trust=trust)
    method = saved.deserialise(*file) if file else task.adopt(build(config, "method"))
    checked = task.check_method(method)
    if record.path(PROBES).exists() and not probes.still_hold(task, checked, record.table(PROBES)):
        raise UserError(
            f"The method of run {record.run_id} no longer gives the answers that it gave, since "
            f"something that it uses has changed ({_changes(record)}). Run it again, or go back to "
            f"what it was made with: aeroexp {summary.aeroexp_version}."
        )
    return method


def task_of(record: Record, *, trust: bool = False) -> Task:
    require_trust(record, [record.summary.task], trust)
    return locate(record.summary.task)()


def require_trust(record: Record, names: Iterable[str], trust: bool) -> None:
    foreign = [name for name in dict.fromkeys(names) if not trust and not saved.is_harmless(name)]
    if foreign and not is_mine(record):
        raise UserError(
            f"Run {record.run_id} was made by someone else, and using it would run their code "
            f"({', '.join(foreign)}). If you trust them, add --trust (in Python, trust=True)."
        )


def _changes(record: Record) -> str:
    summary = record.summary
    code = code_of(targets(summary.config["method"]))
    then, now = summary.code | summary.versions, code.digests | code.versions
    names = inputs.changed(summary.inputs, None) + [n for n in now if then.get(n) != now[n]]
    return some(names) or "perhaps a file that a setting names"


def _import_its_code(record: Record) -> None:
    """Use the working folder's modules while they are the run's, else the run's own copies."""
    summary = record.summary
    modules = [name for name in summary.sources if name != "__main__"]
    if not modules:
        return
    project.import_from(Path.cwd())
    here = {name: file_digest(path) for name, path in code_of(modules).user_files.items()}
    if any(here.get(name) != summary.source_hashes[name] for name in modules):
        for name in modules:
            if file_digest(record.path(summary.sources[name])) != summary.source_hashes[name]:
                raise UserError(f"Run {record.run_id}'s copy of {name} has been changed.")
        stored = summary.sources[modules[0]]
        project.import_from(record.path(stored).parents[stored.count("/") - 1])
    project.refresh(modules)

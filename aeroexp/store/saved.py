"""Saving and loading fitted methods, without running a stranger's code unasked.

A method made of aeroexp's and scikit-learn's classes is saved with skops, and anyone can load it.
Any other is a pickle, since loading it runs its author's code in any case. That happens only for
runs that this user made, as shown by a signature, or with `trust`.
"""

import hashlib
import inspect
import pickle
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import cloudpickle

from aeroexp.config.build import build, locate, targets
from aeroexp.errors import UserError
from aeroexp.io.files import file_digest
from aeroexp.provenance import inputs, project
from aeroexp.provenance.identity import some
from aeroexp.provenance.sources import code_of
from aeroexp.store import probes
from aeroexp.store.record import PROBES, Record
from aeroexp.store.signing import is_mine
from aeroexp.tasks.base import Task

_SKOPS, _PICKLE = "method.skops", "method.pkl"
_HARMLESS_PACKAGES = ("aeroexp.tasks.", "aeroexp.vision.", "sklearn.")
_HARMLESS_TYPES = {"numpy.dtype", "collections.OrderedDict", "functools.partial"}


def serialise(method: Any, config: dict[str, Any]) -> tuple[str, bytes]:
    """The file's name and content."""
    if not _foreign(targets(config)):
        import skops.io

        with suppress(TypeError):  # skops' refusal of a type that it does not know
            content = skops.io.dumps(method)
            if not _foreign(skops.io.get_untrusted_types(data=content)):
                return _SKOPS, content
    return _PICKLE, cloudpickle.dumps(method)


def deserialise(name: str, content: bytes) -> Any:
    """Only for content that is trusted, or that `load` has audited."""
    if name == _PICKLE:
        return pickle.loads(content)
    import skops.io

    return skops.io.loads(content, trusted=skops.io.get_untrusted_types(data=content))


def load(record: Record, *, trust: bool = False) -> Any:
    summary = record.summary
    config = summary.config["method"]
    if summary.fitted and not summary.method_file:
        raise UserError(f"Run {record.run_id} has no saved method: it could not be pickled.")
    content = method_bytes(record) if summary.method_file else b""
    names = [summary.task, *targets(config)]
    if summary.method_file == _PICKLE:
        names.append("a pickle")
    elif content:
        import skops.io

        names += skops.io.get_untrusted_types(data=content)
    require_trust(record, names, trust)
    _import_its_code(record)
    task = task_of(record, trust=trust)
    if summary.method_file:
        method = deserialise(summary.method_file, content)
    else:
        method = task.adopt(build(config, "method"))
    if record.path(PROBES).exists() and not probes.still_answers(
        task, method, record.table(PROBES)
    ):
        raise UserError(
            f"The method of run {record.run_id} no longer gives the answers that it gave, since "
            f"something that it uses has changed ({_changes(record)}). Run it again, or go back to "
            f"what it was made with: aeroexp {summary.aeroexp_version}."
        )
    return method


def _changes(record: Record) -> str:
    summary = record.summary
    code = code_of(targets(summary.config["method"]))
    names = inputs.changed(summary.inputs, None)
    names += [name for name, now in code.digests.items() if summary.code.get(name) != now]
    names += [name for name, now in code.versions.items() if summary.versions.get(name) != now]
    return some(names) or "perhaps a file that a setting names"


def method_bytes(record: Record) -> bytes:
    content = record.read(str(record.summary.method_file))
    if hashlib.sha256(content).hexdigest() != record.summary.method_hash:
        raise UserError(f"The saved method of run {record.run_id} is damaged.")
    return content


def task_of(record: Record, *, trust: bool = False) -> Task:
    require_trust(record, [record.summary.task], trust)
    return locate(record.summary.task)()


def require_trust(record: Record, names: Iterable[str], trust: bool) -> None:
    if not trust and (foreign := _foreign(names)) and not is_mine(record):
        raise UserError(
            f"Run {record.run_id} was made by someone else, and using it would run their code "
            f"({', '.join(foreign)}). If you trust them, add --trust (in Python, trust=True)."
        )


def is_harmless(name: str) -> bool:
    """A class defined in those packages, not something that they merely import."""
    if not name.startswith(_HARMLESS_PACKAGES):
        return name in _HARMLESS_TYPES
    with suppress(UserError):
        found = locate(name)
        defined_there = str(getattr(found, "__module__", "")).startswith(_HARMLESS_PACKAGES)
        return defined_there and inspect.isclass(found)
    return False


def _foreign(names: Iterable[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if not is_harmless(name)]


def _import_its_code(record: Record) -> None:
    """Use the working folder's modules while they are the run's, else the run's own copies."""
    summary = record.summary
    modules = [name for name in summary.sources if name != "__main__"]
    if not modules:
        return
    project.import_from(Path.cwd())
    here = code_of(modules).digests
    if any(here.get(name) != summary.code[name] for name in modules):
        for name in modules:
            if file_digest(record.path(summary.sources[name])) != summary.code[name]:
                raise UserError(f"Run {record.run_id}'s copy of {name} has been changed.")
        stored = summary.sources[modules[0]]
        project.import_from(record.path(stored).parents[stored.count("/") - 1])
    project.refresh(modules)

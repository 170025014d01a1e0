"""Jobs that outlive their command.

Each has a ticket beside the store. Its worker leaves the result in a shared folder, and whichever
command comes next takes it into the store.
"""

import json
import logging
import pickle
import platform
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

from aeroexp.errors import UserError
from aeroexp.io.files import replacing
from aeroexp.runner.recording import completion_of
from aeroexp.store.store import Store

log = logging.getLogger("aeroexp")
_FORMAT = 1
SUBMITTING = "submitting"  # the lock under which runs are opened and given their tickets


@dataclass(frozen=True)
class Submitted:
    kind: str  # slurm or local
    host: str  # that submitted it
    job_id: str
    result: str  # the file that the worker will write
    log: str


@dataclass(frozen=True)
class Ticket:
    job: Submitted
    fingerprint: str
    run_id: str
    name: str
    project: str


def open_store() -> Store:
    """The store, with the results that have come back since the last command."""
    store = Store()
    for ticket in (handover := Handover(store)).tickets().values():
        try:
            if problem := handover.collect(ticket):
                log.warning("FAILED %s: %s", ticket.name, problem)
        except (UserError, OSError) as error:
            log.warning("The result of %s cannot be stored yet: %s", ticket.name, error)
    return store


class Handover:
    def __init__(self, store: Store) -> None:
        self._store, self._folder = store, store.notes / "submitted"

    def add(self, ticket: Ticket) -> None:
        with replacing(self._folder / ticket.fingerprint) as partial:
            partial.write_text(json.dumps({"format": _FORMAT, **asdict(ticket)}))

    def has(self, fingerprint: str) -> bool:
        return (self._folder / fingerprint).exists()

    def ticket(self, fingerprint: str) -> Ticket | None:
        with suppress(FileNotFoundError):
            content = json.loads((self._folder / fingerprint).read_bytes())
            del content["format"]
            return Ticket(Submitted(**content.pop("job")), **content)
        return None

    def tickets(self) -> dict[str, Ticket]:
        found = (self.ticket(path.name) for path in self._folder.glob("[!.]*"))
        return {ticket.fingerprint: ticket for ticket in found if ticket}

    def mark_crashed_runs(self) -> None:
        with self._store.claimed(SUBMITTING):
            self._store.mark_crashed_runs({ticket.run_id for ticket in self.tickets().values()})

    def collect(self, ticket: Ticket, *, ended: bool = False) -> str | None:
        """Settle a job that has left a result, or has `ended` without one. Says what went wrong."""
        result = Path(ticket.job.result)
        if not (ended or result.exists()) or not (claim := self._store.claim(ticket.fingerprint)):
            return None
        try:
            if self.ticket(ticket.fingerprint) != ticket:  # another command was first
                return None
            problem = self._settle(ticket, result)
            (self._folder / ticket.fingerprint).unlink()
            result.unlink(missing_ok=True)
            return problem and f"{problem} Its log is {ticket.job.log}"
        finally:
            claim.release()

    def _settle(self, ticket: Ticket, result: Path) -> str | None:
        try:
            status, content = pickle.loads(result.read_bytes())
        except FileNotFoundError:
            status, content = (
                "died",
                f"Job {ticket.job.job_id} ended without a result{_last_words(ticket)}.",
            )
        except (pickle.UnpicklingError, AttributeError, EOFError, ImportError) as error:
            status, content = "error", f"Its result cannot be read: {error!r}."
        if status != "success":
            self._store.abandon(ticket.run_id, "KILLED" if status == "died" else "FAILED", content)
            return content.strip().splitlines()[-1].removeprefix("aeroexp.errors.UserError: ")
        if not self._store.is_open(ticket.run_id):  # deleted, or stored just before a crash
            return None
        completion = completion_of(
            ticket.run_id, ticket.fingerprint, Path(ticket.project), *content
        )
        completion.write(self._store)
        return None


def _last_words(ticket: Ticket) -> str:
    with suppress(OSError, IndexError):
        return (
            f" ({Path(ticket.job.log).read_text(errors='replace').strip().splitlines()[-1][:200]})"
        )
    return ""


def ended(tickets: Iterable[Ticket]) -> list[Ticket]:
    """Those that are known to be neither queued nor running."""
    by_kind: dict[str, list[Ticket]] = {"slurm": [], "local": []}
    for ticket in tickets:
        by_kind[ticket.job.kind].append(ticket)
    here = [ticket for ticket in by_kind["local"] if ticket.job.host == platform.node()]
    found = [ticket for ticket in here if not _is_running(int(ticket.job.job_id))]
    if by_kind["slurm"]:
        # squeue needs no accounting database. If it cannot be asked, the jobs may well be alive.
        with suppress(OSError, subprocess.SubprocessError):
            command = ["squeue", "--all", "--noheader", "--array", "--format=%i"]
            ids = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
            queued = set(ids.stdout.split())
            found += [ticket for ticket in by_kind["slurm"] if ticket.job.job_id not in queued]
    return found


def _is_running(pid: int) -> bool:
    with suppress(psutil.Error):
        return any("submitit" in word for word in psutil.Process(pid).cmdline())
    return False

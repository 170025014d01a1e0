"""A second process that writes to the SQLite store, through MLflow's client as any other does.

Importing MLflow and opening a store take longer than a small run. Here that happens on another
core, while the command imports the method and reads the data. It is started once for each
process, and ends with it, though never in the middle of a write.
"""

import atexit
import gc
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from aeroexp.errors import UserError
from aeroexp.io.files import cache_dir

# The command's import path comes first, so that both processes run the same aeroexp.
_PROGRAM = f"""
import gc, pickle, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
gc.disable()
sys.path[:], prepare = pickle.load(sys.stdin.buffer)
from {__name__} import serve
serve(prepare)
"""


class Writer:
    """Makes calls in the other process, one at a time and in order."""

    def __init__(self, prepare: str) -> None:
        """It calls the function named `prepare` at once, so as to be ready for the first call."""
        self._owner = os.getpid()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        # In a group of its own, Ctrl-C does not reach it, and it can record the interruption.
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=_environment() | {"OPENBLAS_NUM_THREADS": "1"},
            process_group=0,
        )
        # Nor can Ctrl-C cut a message short, since only the main thread is interrupted.
        self._messenger = ThreadPoolExecutor(1)
        self._send(pickle.dumps((sys.path, prepare)))
        atexit.register(self.close)

    @property
    def is_usable(self) -> bool:
        return self._owner == os.getpid() and self._process.poll() is None

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future:
        """Once this returns, the call is made even if this process is killed."""
        message = pickle.dumps((_environment(), pickle.dumps((function, arguments))))
        sent = threading.Event()
        future = self._messenger.submit(self._exchange, message, sent)
        sent.wait()
        return future

    def close(self) -> None:
        if self._owner != os.getpid():
            return
        atexit.unregister(self.close)
        self._messenger.shutdown()
        with suppress(OSError), self._process, self._errors:
            self._process.kill()  # it is idle, or still importing

    def _send(self, message: bytes) -> None:
        with suppress(OSError):  # that it has ended shows when no answer comes
            self._process.stdin.write(message)
            self._process.stdin.flush()

    def _exchange(self, message: bytes, sent: threading.Event) -> Any:
        try:
            self._send(message)
        finally:
            sent.set()
        try:
            failed, answer = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            status = self._process.wait()
            self._errors.seek(0)
            words = self._errors.read().decode(errors="replace").strip().splitlines()
            cause = words[-1] if words and status > 0 else f"status {status}"
            raise UserError(f"The process that writes to the store ended ({cause}).") from None
        if failed:
            raise answer
        return answer


_writer: Writer | None = None


def current() -> Writer | None:
    return _writer if _writer and _writer.is_usable else None


def start(prepare: str) -> None:
    """Unless there is one already, or no other core for it."""
    global _writer
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    _writer = current() or (Writer(prepare) if cores > 1 else None)


def _environment() -> dict[str, str]:
    """It goes with every call, since a notebook may change it, or its working folder."""
    return {**os.environ, "AEROEXP_CACHE": str(cache_dir().absolute())}


def serve(prepare: str) -> None:
    """The other process: it answers calls until the command has gone."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints is no answer
    with suppress(Exception):  # the first call meets the same fault, and reports it
        resolve_name(prepare)()
    gc.freeze()
    gc.enable()
    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError):
        while True:
            environment, call = pickle.load(sys.stdin.buffer)
            if environment != os.environ:
                os.environ.clear()
                os.environ.update(environment)
            answers.write(_answer(call))
            answers.flush()
    os._exit(0)


def _answer(call: bytes) -> bytes:
    try:
        function, arguments = pickle.loads(call)
        return pickle.dumps((False, function(*arguments)))
    except Exception as error:
        plain = type(error) is UserError or type(error).__module__ == "builtins"
        portable = error if plain else RuntimeError(f"{type(error).__name__}: {error}")
        portable.add_note(traceback.format_exc())
        return pickle.dumps((True, portable))

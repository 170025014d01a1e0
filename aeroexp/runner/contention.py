"""Knowing whether a job had the machine to itself, without which its times mean little."""

import platform
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from aeroexp import clock
from aeroexp.io.files import cache_dir
from aeroexp.runner.hardware import machine


@contextmanager
def watching(alone: bool) -> Iterator[None]:
    """Announce this job, and keep `clock.quiet_machine` set for as long as no other does."""
    folder = cache_dir() / "busy" / platform.node()
    folder.mkdir(parents=True, exist_ok=True)
    process = psutil.Process()
    mine = folder / f"{process.pid}_{process.create_time():.0f}_{uuid.uuid4().hex}"
    done = threading.Event()

    def look() -> None:
        if any(_is_live(marker) for marker in folder.iterdir() if marker != mine):
            clock.quiet_machine = None

    def keep_looking() -> None:
        while not done.wait(0.1) and clock.quiet_machine:
            look()

    watcher = threading.Thread(target=keep_looking, daemon=True)
    mine.touch()
    clock.quiet_machine = machine() if alone else None
    look()
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
        clock.quiet_machine = None
        mine.unlink(missing_ok=True)


def _is_live(marker: Path) -> bool:
    try:
        pid, started, _ = marker.name.split("_")
        process = psutil.Process(int(pid))
        if abs(process.create_time() - int(started)) < 2 and process.status() != "zombie":
            return True
    except (psutil.NoSuchProcess, ValueError):
        pass
    marker.unlink(missing_ok=True)
    return False

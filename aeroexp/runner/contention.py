"""Knowing whether a job had the machine to itself, without which its times mean little."""

import os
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
from aeroexp.runner.load import Load

_SOON, _SELDOM = 0.05, 0.5  # seconds between looks, at first and in a long job


class Watch:
    """Keeps `clock.quiet_machine` set while no other job runs, and no other program competes."""

    def __init__(self, marker: Path, alone: bool, threads: int) -> None:
        self._marker, self._alone, self._threads = marker, alone, threads
        self._load: Load | None = None
        self._lock, self._gap = threading.Lock(), _SOON

    def restart(self) -> None:
        """Judge other programs' load afresh, so that a long, quiet fit hides none after it."""
        young = self._load and self._load.seconds < _SELDOM
        if self._alone and not young and not os.environ.get("AEROEXP_IGNORE_LOAD"):
            self._load, self._gap = Load(self._threads), _SOON
        self.look()

    def look(self) -> None:
        with self._lock:
            others = (each for each in self._marker.parent.iterdir() if each != self._marker)
            self._alone = self._alone and not any(map(_is_live, others))
            quiet = self._alone and not (self._load and self._load.competes())
            clock.quiet_machine = machine() if quiet else None

    def keep_looking(self, done: threading.Event) -> None:
        while not done.wait(self._gap) and self._alone:
            self.look()
            self._gap = min(1.02 * self._gap, _SELDOM)


@contextmanager
def watching(alone: bool, threads: int) -> Iterator[Watch]:
    """Announce this job to others, and watch for them."""
    folder = cache_dir() / "busy" / platform.node()
    folder.mkdir(parents=True, exist_ok=True)
    process = psutil.Process()
    mine = folder / f"{process.pid}_{process.create_time():.0f}_{uuid.uuid4().hex}"
    watch, done = Watch(mine, alone, threads), threading.Event()
    watcher = threading.Thread(target=watch.keep_looking, args=(done,), daemon=True)
    mine.touch()
    watch.look()
    watcher.start()
    try:
        yield watch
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

"""A small project of a user's own: a folder of images and a method that takes milliseconds."""

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from aeroexp.cli import main

METHOD = """
import os, signal, time
from pathlib import Path
import numpy as np
from helper import SCALE

class Quick:
    def __init__(self, weight: float = 1.0, pause: float = 0.0, fault: str = "none"):
        self.weight, self.pause, self.fault = weight, pause, fault

    def fit(self, images, labels):
        with open("fits.log", "a") as log:
            log.write("fit\\n")
        time.sleep(self.pause)
        if self.fault == "raise":
            raise RuntimeError("the method broke")
        if self.fault == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.fault == "interrupt" and not Path("interrupted").exists():
            Path("interrupted").touch()
            os.kill(os.getpid(), signal.SIGINT)
        colours = self._colours(images)
        self.classes_ = np.unique(labels)
        self.means = np.array([colours[labels == c].mean(0) for c in self.classes_])
        self.means += np.random.normal(size=self.means.shape)

    def _colours(self, images):
        return np.array([image.mean((0, 1)) for image in images]) * [self.weight, SCALE, 1]

    def decision_function(self, images):
        return -np.linalg.norm(self._colours(images)[:, None] - self.means, axis=2)

    def predict(self, images):
        return self.classes_[self.decision_function(images).argmax(1)]
"""


def write_images(folder, classes=("red", "green"), count=16):
    rng = np.random.default_rng(0)
    for channel, name in enumerate(classes):
        (folder / name).mkdir(parents=True)
        for number in range(count):
            pixels = rng.integers(0, 120, (24, 24, 3)) + rng.integers(0, 80, 3)
            pixels[..., channel % 3] += 40
            Image.fromarray(pixels.astype(np.uint8)).save(folder / name / f"{number}.png")


@pytest.fixture
def own(project):
    """The overrides of a run in such a project, which is the working folder."""
    write_images(project / "images")
    (project / "quick.py").write_text(METHOD)
    (project / "helper.py").write_text("SCALE = 1.0\n")
    (project / "conf/method").mkdir(parents=True)
    config = "# Quick\n_target_: quick.Quick\nweight: 1.0\npause: 0.0\nfault: none\n"
    (project / "conf/method/quick.yaml").write_text(config)
    data = ["dataset=image_folder", "dataset.root=images", "dataset.copy_threshold=null"]
    return [*data, "method=quick"]


@pytest.fixture
def cli(capsys):
    """Call the command line in this process: (exit status, all that it printed)."""

    def call(*words):
        status = main([str(word) for word in words])
        return status, "".join(capsys.readouterr())

    return call


@pytest.fixture
def spawn():
    """Start the command line as a process of its own."""
    started = []

    def start(*words, **options):
        command = [sys.executable, "-m", "aeroexp", *words]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        # Tests that a shell started in the background would hand on that Ctrl-C is ignored.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            started.append(subprocess.Popen(command, **pipes, **options))
        finally:
            signal.signal(signal.SIGINT, before)
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def statuses():
    """The status of every run in the working folder's store, sorted."""

    def read():
        with closing(sqlite3.connect("mlruns/mlflow.db")) as database:
            return sorted(status for (status,) in database.execute("SELECT status FROM runs"))

    return read

"""What a tracking run costs besides the tracker. The trackers are in `bench_trackers.py`."""

import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import aeroexp
from aeroexp.config.components import open_dataset
from aeroexp.config.compose import compose
from aeroexp.config.hydra_adapter import Catalogue
from aeroexp.io.boxes import format_boxes
from aeroexp.io.files import data_dir
from aeroexp.io.images import images_in, write_image
from aeroexp.io.video import write_video
from aeroexp.tasks.tracking.datasets.folders import SequenceFolder
from aeroexp.tasks.tracking.datasets.synthetic import SeaSynthetic
from aeroexp.tasks.tracking.trials import plan
from benchmarks.harness import Row, measure, seconds

TOOLKIT = "got10k toolkit" if find_spec("got10k") else ""


class Still:
    """A tracker that costs nothing, so that only the evaluator is timed."""

    is_deterministic = True

    def init(self, frame: Any, box: Any) -> None:
        self.box = box

    def update(self, frame: Any) -> Any:
        return self.box


def rows() -> Iterator[Row]:
    for part in (_whole_runs, _evaluator):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            yield from part(Path(folder))


def _whole_runs(root: Path) -> Iterator[Row]:
    """The command, beside the longer of the two things that it cannot avoid."""
    if (data_dir() / "sea").is_dir():
        dataset = open_dataset(compose(catalogue := Catalogue(), catalogue.parse(["dataset=sea"])))
        files = [str(path) for path in dataset.files() if path.parent.name == "img"]
        decoding = seconds(lambda: deque(map(cv2.imread, files), maxlen=0))
        for method in ("kcf", "sea_tracker"):
            yield from _run(f"`sea`, {len(files):,} frames", ["dataset=sea"], method, decoding)

    [sequence] = SeaSynthetic(videos=1, frames=100, height=1080).sequences()
    frames, order = list(sequence.frames()), np.tile(np.r_[:100, 99:-1:-1], 10)
    write_video(video := root / "long" / "clip.mp4", (frames[number] for number in order))
    boxes = format_boxes(sequence.targets[0].boxes[order])
    video.with_name("groundtruth_rect.txt").write_text(boxes)
    capture = cv2.VideoCapture(str(video))
    decoding = seconds(lambda: deque(iter(lambda: capture.read()[0], False), maxlen=0))
    words = ["dataset=sequence_folder", f"dataset.root={video.parent}"]
    yield from _run("a video, 2,000 frames of 1080p", words, "kcf", decoding)


def _run(size: str, words: list[str], method: str, decoding: float) -> Iterator[Row]:
    def own_time(*more: str) -> float:
        return aeroexp.run([*words, *more]).predictions["latency_ms"].sum() / 1000

    words = [*words, f"method={method}"]
    command = [sys.executable, "-m", "aeroexp", "run", *words]
    alone = own_time("hardware_profile=single_core")  # first, so that the files are hashed
    whole = seconds(partial(subprocess.run, command, check=True, capture_output=True))
    own = own_time()
    peer = "the tracker alone" if own > decoding else "OpenCV's decoding alone"
    yield Row(f"`aeroexp run`, `{method}`", size, whole, 0, peer, max(own, decoding), 1 / 1.3)
    yield Row(f"`{method}`'s measured time", size, own, 0, "with nothing read ahead", alone, 0.9)


def _evaluate(method: Any, dataset: Any) -> Callable[[], object]:
    return partial(dataset.task.evaluate, dataset.task.check_method(method), dataset, None, "test")


def _evaluator(root: Path) -> Iterator[Row]:
    def toolkit(files: list[Path], trials: list[Any]) -> None:
        from got10k.trackers import IdentityTracker

        class Looking(IdentityTracker):
            def update(self, image: Any) -> Any:
                np.asarray(image)  # PIL decodes only when a tracker looks
                return self.box

        for trial in trials:
            Looking().track(files[trial.start :], trial.boxes[0])

    for frames, protocols in (1000, ("ope",)), (100, ("ope", "tre", "sre")):
        folder = root / str(frames)
        [sequence] = SeaSynthetic(videos=1, frames=frames, height=360).sequences()
        if not folder.exists():
            for number, frame in enumerate(sequence.frames()):
                write_image(folder / "img" / f"{number}.jpg", frame)
            (folder / "groundtruth_rect.txt").write_text(format_boxes(sequence.targets[0].boxes))
        trials = [trial for name in protocols for trial in plan(sequence.targets[0], name)]
        theirs = partial(toolkit, images_in(folder / "img")) if TOOLKIT else None
        if theirs:
            theirs(trials[-1:])
        yield measure(
            f"Reading and scoring, {' + '.join(protocols).upper()}",
            f"{frames:,} JPEGs of 640 x 360",
            _evaluate(Still(), SequenceFolder(folder, protocols)),
            TOOLKIT,
            theirs and partial(theirs, trials),
            repeats=1 if frames * len(trials) > 100 else 3,
        )

"""The tracking task's own work: readers, shake, the evaluator, scoring, horizon and edges.

The got10k toolkit is the peer where it is installed. The trackers are in `bench_trackers.py`.
"""

import io
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from aeroexp.io.boxes import ORIGIN, format_boxes, read_boxes
from aeroexp.io.images import images_in, write_image
from aeroexp.io.video import read_frames, write_video
from aeroexp.tasks.tracking.augmentation import SeaShake
from aeroexp.tasks.tracking.datasets.folders import SequenceFolder
from aeroexp.tasks.tracking.datasets.synthetic import SeaSynthetic
from aeroexp.tasks.tracking.methods.edges import default_forest, generated_examples
from aeroexp.tasks.tracking.methods.kcf import Kcf
from aeroexp.tasks.tracking.methods.sea_kcf.horizon import find_horizon
from aeroexp.tasks.tracking.score import score
from aeroexp.tasks.tracking.sequences import Sequence
from aeroexp.tasks.tracking.trials import plan
from aeroexp.vision.edges.forest import train
from benchmarks.harness import Row, measure

TOOLKIT = "got10k toolkit" if find_spec("got10k") else ""


class Still:
    """A tracker that costs nothing, so that only the evaluator is timed."""

    def init(self, frame: Any, box: Any) -> None:
        self.box = box

    def update(self, frame: Any) -> Any:
        return self.box


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for part in (_evaluator, _result_files, _long_video):
            yield from part(Path(folder, part.__name__))
    yield from _frames()


def _drain(items: Callable[[], Iterator[Any]]) -> Callable[[], object]:
    return lambda: deque(items(), maxlen=0)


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

    for frames, protocols in (100, ("ope",)), (1000, ("ope",)), (100, ("ope", "tre", "sre")):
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
            f"read frames and evaluate, {' + '.join(protocols).upper()}",
            f"{frames:,} JPEGs of 640 x 360",
            _evaluate(Still(), SequenceFolder(folder, protocols)),
            TOOLKIT,
            theirs and partial(theirs, trials),
            repeats=1 if frames * len(trials) > 100 else 3,
        )


def _result_files(root: Path) -> Iterator[Row]:
    def toolkit(folder: Path, names: list[str]) -> None:
        from got10k.experiments import ExperimentOTB

        class Truth(list):
            seq_names = names

        experiment = ExperimentOTB.__new__(ExperimentOTB)  # its constructor downloads OTB
        truth = [np.loadtxt(folder / "truth" / f"{name}.txt", delimiter=",") for name in names]
        vars(experiment).update(
            dataset=Truth((None, boxes) for boxes in truth),
            result_dir=str(folder / "results"),
            report_dir=str(folder / "report"),
            nbins_iou=21,
            nbins_ce=51,
            plot_curves=lambda trackers: None,
        )
        with redirect_stdout(io.StringIO()):
            experiment.report(list("ABCD"))

    rng = np.random.default_rng(0)
    for frames in (600, 6000):
        folder, names = root / str(frames), [f"video{number}" for number in range(100)]
        for part in ("truth", *(f"results/{tracker}" for tracker in "ABCD")):
            (folder / part).mkdir(parents=True)
            text = format_boxes(rng.uniform(90, 110, (frames, 4)).round(2))
            for name in names:
                (folder / part / f"{name}.txt").write_text(text)
        ours = partial(score, folder / "truth", folder / "results")
        theirs = partial(toolkit, folder, names) if TOOLKIT else None
        size = f"4 trackers, 100 videos of {frames:,} frames"
        yield measure(
            "score result files", size, ours, TOOLKIT, theirs, repeats=3 if frames < 1000 else 1
        )
    path = folder / "truth" / "video0.txt"
    plain = lambda: np.loadtxt(path, delimiter=",") - ORIGIN  # noqa: E731
    yield measure(
        "read a box file",
        "6,000 boxes",
        partial(read_boxes, path),
        "np.loadtxt",
        plain,
        target=None,
    )


def _long_video(root: Path) -> Iterator[Row]:
    """An MPEG program stream can be joined end to end, which saves encoding it all."""
    [sequence] = SeaSynthetic(videos=1, frames=25, height=1080).sequences()
    write_video(clip := root / "clip.mpg", sequence.frames(), 25)
    yield measure("decode a video", "25 frames of 1080p", _drain(partial(read_frames, clip)))
    for repeats in (8, 80):
        (folder := root / str(repeats)).mkdir()
        (folder / "long.mpg").write_bytes(clip.read_bytes() * repeats)
        (folder / "groundtruth_rect.txt").write_text(
            format_boxes(sequence.targets[0].boxes) * repeats
        )
        size = f"{25 * repeats:,} frames of 1080p"
        yield measure(
            "kcf through a video", size, _evaluate(Kcf(), SequenceFolder(folder)), repeats=1
        )


def _frames() -> Iterator[Row]:
    forest = default_forest()
    for height in (360, 1080):
        [generated] = SeaSynthetic(videos=1, frames=20, height=height).sequences()
        frames, size = list(generated.frames()), f"20 frames of {height}p"
        shaken = SeaShake().apply(Sequence("a", frames.__iter__, generated.targets))
        find_horizon(frames[0])
        yield measure("generate sea", size, _drain(generated.frames))
        yield measure("sea_shake", size, _drain(shaken.frames))
        yield measure("horizon", size, _drain(partial(map, find_horizon, frames)))
    for side, count in (64, 100), (640, 1):
        crops = [cv2.resize(frames[0], (side, side))] * count
        forest.edges(crops[0])
        yield measure(
            "forest edges", f"{count} of {side} px", _drain(partial(map, forest.edges, crops))
        )
    examples = generated_examples()
    train(examples[:2], 2, 100)
    yield measure(
        "train the forest",
        "8 trees of 16,000 patches",
        partial(train, examples, 8, 16_000),
        repeats=1,
    )

"""Every tracker on one thread, beside one of OpenCV's. `init` is timed, decoding is not."""

import copy
import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np
from hydra import compose, initialize_config_dir
from hydra.utils import instantiate

from aeroexp.io.files import data_dir
from aeroexp.tasks.tracking.datasets.base import SequenceDataset
from aeroexp.tasks.tracking.datasets.folders import SequenceFolder
from aeroexp.tasks.tracking.datasets.synthetic import SeaSynthetic
from aeroexp.vision.patches import Box
from benchmarks.harness import Row, measure

Clip = tuple[list[np.ndarray], list[np.ndarray]]  # frames, and each target's first box

METHODS = Path(__file__).parent.parent / "conf" / "method"
CLIPS = {  # the development sequences
    "otb": ("Couple", "Crossing", "Football1", "Freeman1", "Jogging", "Skiing"),
    "sea": ("boat1", "davis_boat", "usv16"),
}
# Each of ours: its peer, and how many times faster it should be. All but `kcf` do more than a KCF.
PEERS = {
    "kcf": ("opencv_kcf", 2.0),
    "kcf_wide": ("opencv_csrt", 2.0),
    "dsst": ("opencv_csrt", 2.0),
    "samf": ("opencv_csrt", 2.0),
    "lct": ("opencv_csrt", 2.0),
    "kcfdp": ("opencv_csrt", 2.0),
    "sea_kcf": ("opencv_csrt", 3.0),
    "sea_tracker": ("opencv_csrt", 10.0),
    "hybrid_tracker": ("nanotrack", 2.0),
}


class Tracker(Protocol):
    def init(self, frame: np.ndarray, box: Box) -> None: ...

    def update(self, frame: np.ndarray) -> Box: ...


def rows() -> Iterator[Row]:
    for name, ranges, length in (("otb", {"Football1": (1, 74)}, 140), ("sea", {}, 30)):
        if (data_dir() / name).is_dir():
            dataset = SequenceFolder(data_dir() / name, only=CLIPS[name], frame_ranges=ranges)
            yield from _compare(name, _clips(dataset, length))
    [(frames, boxes)] = _clips(SeaSynthetic(videos=1, frames=20, height=540), 20)
    large = [cv2.resize(frame, None, fx=4, fy=4) for frame in frames]
    yield from _compare("generated 4K", [(large, [4 * boxes[0]])])


def _clips(dataset: SequenceDataset, frames: int) -> list[Clip]:
    return [
        (list(itertools.islice(s.frames(), frames)), [target.boxes[0] for target in s.targets])
        for s in dataset.sequences()
    ]


def _compare(footage: str, clips: list[Clip]) -> Iterator[Row]:
    size = f"{footage}, {sum(len(frames) * len(boxes) for frames, boxes in clips):,} boxes"

    def timed(name: str) -> Row:
        with initialize_config_dir(str(METHODS), version_base=None):
            config = compose(name)
        if "weights" in config:
            config.weights = data_dir() / "weights" / "nanotrack"
        method = instantiate(config, _convert_="all")
        _track(method, [(frames[:3], boxes) for frames, boxes in clips])
        repeats = 3 if name in ("kcf", "sea_tracker", "hybrid_tracker", "nanotrack") else 1
        return measure(name, size, lambda: _track(method, clips), repeats=repeats)

    peers: dict[str, Row] = {}
    for name, (peer, target) in PEERS.items():
        if peer == "nanotrack" and not (data_dir() / "weights" / peer).is_dir():
            continue
        peers[peer] = peers.get(peer) or timed(peer)
        yield replace(timed(name), peer=peer, peer_seconds=peers[peer].seconds, target=target)


def _track(method: Tracker, clips: list[Clip]) -> None:
    for frames, boxes in clips:
        for box in boxes:
            tracker = copy.deepcopy(method)
            tracker.init(frames[0], tuple(box.tolist()))
            for frame in frames[1:]:
                tracker.update(frame)

"""Every tracker on one thread, beside OpenCV's KCF or CSRT. `init` is timed, decoding is not."""

import copy
import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from hydra import compose, initialize_config_dir
from hydra.utils import instantiate

from aeroexp.io.files import data_dir
from aeroexp.tasks.tracking.datasets.folders import SequenceFolder
from aeroexp.tasks.tracking.datasets.synthetic import SeaSynthetic
from benchmarks.harness import Row, measure

Clip = tuple[list[np.ndarray], list[np.ndarray]]  # frames, and each target's first box

METHODS = Path(__file__).parent.parent / "conf" / "method"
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
}


def rows() -> Iterator[Row]:
    for name, ranges, length in (("otb", {"Football1": (1, 74)}, 140), ("sea", {}, 30)):
        if (data_dir() / name).is_dir():
            dataset = SequenceFolder(data_dir() / name, frame_ranges=ranges)
            yield from _compare(name, _clips(dataset, length))
    [(frames, boxes)] = _clips(SeaSynthetic(videos=1, frames=20, height=540), 20)
    large = [cv2.resize(frame, None, fx=4, fy=4) for frame in frames]
    yield from _compare("generated 4K", [(large, [4 * boxes[0]])])


def _clips(dataset: Any, frames: int) -> list[Clip]:
    return [
        (list(itertools.islice(s.frames(), frames)), [target.boxes[0] for target in s.targets])
        for s in dataset.sequences()
    ]


def _compare(footage: str, clips: list[Clip]) -> Iterator[Row]:
    size = f"{footage}, {sum(len(frames) * len(boxes) for frames, boxes in clips):,} boxes"

    def timed(name: str, repeats: int) -> Row:
        with initialize_config_dir(str(METHODS), version_base=None):
            method = instantiate(compose(name), _convert_="all")
        _track(method, [(frames[:3], boxes) for frames, boxes in clips])
        return measure(name, size, lambda: _track(method, clips), repeats=repeats)

    peers = {peer: timed(peer, 1) for peer in ("opencv_kcf", "opencv_csrt")}
    for name, (peer, target) in PEERS.items():
        row = timed(name, 3 if name in ("kcf", "sea_tracker") else 1)
        yield replace(row, peer=peer, peer_seconds=peers[peer].seconds, target=target)


def _track(method: Any, clips: list[Clip]) -> None:
    for frames, boxes in clips:
        for box in boxes:
            tracker = copy.deepcopy(method)
            tracker.init(frames[0], tuple(box.tolist()))
            for frame in frames[1:]:
                tracker.update(frame)

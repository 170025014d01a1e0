"""Scenes that are stored in files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from aeroexp.errors import UserError
from aeroexp.io.depth import Ranges
from aeroexp.io.images import read_image
from aeroexp.io.video import frame_count, read_frames
from aeroexp.tasks.matching.datasets.pairs import Frame


@dataclass
class ImageScene:
    """One pair of images, or a video that was saved as frames."""

    name: str
    pairs: Sequence[tuple[Path, Path]]  # visible and infrared
    ranges: Sequence[Ranges] = ({}, {})  # of each; until they are fitted, an image has its own

    def __len__(self) -> int:
        return len(self.pairs)

    def frames(self, indices: Sequence[int]) -> Iterator[Frame]:
        for index in indices:
            files = zip(self.pairs[index], self.ranges, strict=True)
            visible, infrared = (read_image(*each, stretch=True) for each in files)
            yield visible, infrared


@dataclass(frozen=True)
class VideoScene:
    name: str
    visible: Path
    infrared: Path

    def __len__(self) -> int:
        return self._length

    @cached_property
    def _length(self) -> int:
        visible, infrared = frame_count(self.visible), frame_count(self.infrared)
        if visible != infrared:
            raise UserError(
                f"{self.infrared} has {infrared} frames, but {self.visible} has {visible}. "
                "Cut them to the same frames."
            )
        return visible

    def frames(self, indices: Sequence[int]) -> Iterator[Frame]:
        return zip(_picked(self.visible, indices), _picked(self.infrared, indices), strict=True)


def _picked(video: Path, indices: Sequence[int]) -> Iterator[np.ndarray]:
    frames = enumerate(read_frames(video))
    for wanted in indices:
        frame = next((frame for index, frame in frames if index == wanted), None)
        if frame is None:
            raise UserError(f"Cannot read the video {video}: frame {wanted} does not decode.")
        yield frame

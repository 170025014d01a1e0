"""Reading and writing video files. In memory a frame is a `uint8` RGB array, (H, W, 3)."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from aeroexp import resources
from aeroexp.errors import UserError
from aeroexp.io.files import replacing
from aeroexp.io.images import check_size

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".mts"}
)
USUAL_RATE = 30.0

os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # our own errors say what is wrong


@contextmanager
def _opened(path: Path) -> Iterator[cv2.VideoCapture]:
    if not path.is_file():
        raise UserError(f"The video {path} does not exist.")
    # An absolute path, so that FFmpeg never takes a name with a colon for an address.
    threads = [cv2.CAP_PROP_N_THREADS, resources.current().workers]
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG, threads)
    try:
        if not capture.isOpened():
            raise UserError(f"Cannot read the video {path}: it is damaged, or not a video.")
        check_size(path, *_size(capture))
        yield capture
    finally:
        capture.release()


def _size(capture: cv2.VideoCapture) -> tuple[int, int]:
    return int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))


def read_frames(path: Path) -> Iterator[np.ndarray]:
    """Decode the frames one at a time, upright, as a player shows them."""
    with _opened(path) as capture:
        decoded, frame = capture.read()
        if not decoded:
            raise UserError(f"Cannot read the video {path}: it has no frame that decodes.")
        while decoded:
            yield cv2.cvtColor(frame, cv2.COLOR_BGR2RGB, dst=frame)
            decoded, frame = capture.read()


def frame_count(path: Path) -> int:
    """The number of frames in the file, without decoding them.

    Packets are counted, because a header's figure is an estimate in several formats, and is
    unchanged in a file that was cut short. A file trimmed without re-encoding may show fewer.
    """
    with _opened(path) as capture:
        capture.set(cv2.CAP_PROP_FORMAT, -1)
        return sum(1 for _ in iter(capture.grab, False))


def frame_size(path: Path) -> tuple[int, int]:
    """(width, height)."""
    with _opened(path) as capture:
        return _size(capture)


def frame_rate(path: Path) -> float:
    """Frames a second; 30 where the file does not say."""
    with _opened(path) as capture:
        rate = capture.get(cv2.CAP_PROP_FPS)
    return rate if 0 < rate <= 1000 else USUAL_RATE


def write_video(path: Path, frames: Iterable[np.ndarray], rate: float = USUAL_RATE) -> None:
    """Encode frames of one size as MPEG-4, one at a time. An odd last row or column is lost."""
    frames = iter(frames)
    if (first := next(frames, None)) is None:
        raise UserError(f"There are no frames to write to {path}.")
    with replacing(path) as partial:
        codec = cv2.VideoWriter.fourcc(*"mp4v")
        size = first.shape[1::-1]
        writer = cv2.VideoWriter(str(partial.absolute()), cv2.CAP_FFMPEG, codec, rate, size)
        try:
            if not writer.isOpened():
                raise UserError(f"Cannot write the video {path}. Use .mp4, in a writable folder.")
            for frame in chain([first], frames):
                writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
        finally:
            writer.release()

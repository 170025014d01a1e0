"""Reading and writing video files. In memory a frame is a `uint8` RGB array, (H, W, 3)."""

import functools
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from aeroexp import resources
from aeroexp.errors import UserError
from aeroexp.io import depth
from aeroexp.io.decoding import check_size
from aeroexp.io.depth import Range
from aeroexp.io.files import as_text, file_digest, replacing

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".mts"}
)
USUAL_RATE = 30.0
_GREY_16 = b"Y1\0\x10"  # FFmpeg's tag
_DEEP_GREY = re.compile(rb"Y1\0[\x09-\x20]|[\x09-\x20]\x001Y")

os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # our own errors say what is wrong


@contextmanager
def _opened(path: Path) -> Iterator[cv2.VideoCapture]:
    if not path.is_file():
        raise UserError(f"The video {path} does not exist.")
    threads = [cv2.CAP_PROP_N_THREADS, resources.current().workers]
    # As an open file, since OpenCV crashes on some names, and takes others for addresses.
    with path.open("rb") as file:
        capture = cv2.VideoCapture(file, cv2.CAP_FFMPEG, threads)
        try:
            if not capture.isOpened():
                raise ValueError("it is damaged, or not a video.")
            check_size(*_size(capture))
            if _pixel_format(capture) == _GREY_16:
                capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)  # which would keep only the high byte
            elif _DEEP_GREY.fullmatch(_pixel_format(capture)):
                raise ValueError(
                    "its kind of deep grey is not read. Convert it with "
                    "`ffmpeg -i IN -c:v ffv1 -pix_fmt gray16le OUT.mkv`."
                )
            yield capture
        except ValueError as error:
            raise UserError(f"Cannot read the video {path}: {error}") from error
        finally:
            capture.release()


def _pixel_format(capture: cv2.VideoCapture) -> bytes:
    return (int(capture.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT)) % 2**32).to_bytes(4, "little")


def _size(capture: cv2.VideoCapture) -> tuple[int, int]:
    return int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))


def _decoded(path: Path) -> Iterator[np.ndarray]:
    with _opened(path) as capture:
        decoded, frame = capture.read()
        if not decoded:
            raise ValueError("it has no frame that decodes.")
        while decoded:
            yield frame
            decoded, frame = capture.read()


def read_frames(path: Path) -> Iterator[np.ndarray]:
    """Decode the frames one at a time, upright, as a player shows them."""
    for frame in _decoded(path):
        if frame.ndim == 3:
            yield cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
        else:
            grey = depth.to_8_bits(frame, _deep_ranges(path, file_digest(path))["uint16"])
            yield cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)


def video_ranges(path: Path) -> dict[str, Range]:
    """The one range by which a 16-bit video is scaled; empty for any other."""
    with _opened(path) as capture:
        is_deep = _pixel_format(capture) == _GREY_16
    return _deep_ranges(path, file_digest(path)) if is_deep else {}


@functools.cache
def _deep_ranges(path: Path, version: str) -> dict[str, Range]:
    return depth.ranges_over(("uint16", depth.extent(frame)) for frame in _decoded(path))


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
        name = str(partial.absolute())
        if as_text(name) != name:  # OpenCV would crash
            raise UserError(
                f"Cannot write a video into {as_text(str(path.parent))}: its name is not UTF-8."
            )
        writer = cv2.VideoWriter(name, cv2.CAP_FFMPEG, codec, rate, size)
        try:
            if not writer.isOpened():
                raise UserError(f"Cannot write the video {path}. Use .mp4, in a writable folder.")
            for frame in chain([first], frames):
                writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
        finally:
            writer.release()

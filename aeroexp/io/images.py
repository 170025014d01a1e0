"""Reading and writing images. In memory an image is a `uint8` RGB array, (H, W, 3)."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image

from aeroexp import clock
from aeroexp.errors import UserError
from aeroexp.io import depth
from aeroexp.io.decoding import Pixels, decode, may_be_deep
from aeroexp.io.depth import Range, Ranges
from aeroexp.io.files import digest, file_digest, files_in, remembered
from aeroexp.resources import thread_map

_NEVER_DEEP = frozenset({".jpg", ".jpeg", ".jfif", ".bmp", ".webp", ".gif"})
IMAGE_SUFFIXES = _NEVER_DEEP | {".png", ".tif", ".tiff", ".pgm", ".ppm"}
_MEASURING_CODE = [Path(__file__).with_stem(name) for name in ("images", "decoding", "depth")]
_INVISIBLE = 16  # grey levels
Source = Path | bytes  # a file, or its content


def images_in(folder: Path, *, recursive: bool = False) -> list[Path]:
    return files_in(folder, IMAGE_SUFFIXES, recursive=recursive)


def read_image(
    source: Source, ranges: Ranges | None = None, *, stretch: bool = False
) -> np.ndarray:
    """Decode an image as a viewer shows it: upright, and on white where it is transparent.

    More than 8 bits are scaled by `ranges`, from `fit_ranges`. Without them, 16 bits are scaled
    from their whole range, and other types, or any with `stretch`, from the image's own.
    """
    with _opened(source) as file:
        pixels = decode(file)
        image = pixels.values
        if image.dtype != np.uint8:
            image = depth.to_8_bits(pixels.measurements, _range_of(pixels, ranges, stretch))
    if pixels.opacity is not None:
        on_white = 255 - pixels.opacity * (255 - image)
        # A white drawing would vanish.
        shown = on_white if on_white.min() < 255 - _INVISIBLE else pixels.opacity * image
        image = np.rint(shown).astype(np.uint8)
    return np.repeat(image, 3, axis=2) if image.shape[2] == 1 else np.ascontiguousarray(image)


def _range_of(pixels: Pixels, ranges: Ranges | None, stretch: bool) -> Range:
    kind = pixels.values.dtype.name
    if ranges and kind in ranges:
        return ranges[kind]
    own = depth.ranges_over([(kind, depth.extent(pixels.measurements))])[kind]
    if stretch:
        return own
    if ranges is None:
        return [0, 65535] if kind == "uint16" else own
    if own not in ([0, 1], [0, 255], [0, 65535]):
        raise ValueError(
            f"it holds {kind} values from {own[0]:.6g} to {own[1]:.6g}, but training had no such "
            "image to take a scale from. Train on images of this kind, or save it with 8 bits."
        )
    return own


def read_mask(path: Path) -> np.ndarray:
    """(H, W): True where the image is neither black nor transparent."""
    with _opened(path) as file:
        pixels = decode(file)
    return np.max(pixels.measurements > 0, axis=2)


def extents(sources: Sequence[Source]) -> list[tuple[str, Range | None] | None]:
    """Each deep image's type of pixel and `depth.extent`; None for an 8-bit one."""

    def measure(source: Source) -> tuple[str, Range | None] | None:
        with _opened(source) as file:
            pixels = decode(file) if may_be_deep(file) else None
        if pixels is None or pixels.values.dtype == np.uint8:
            return None
        return pixels.values.dtype.name, depth.extent(pixels.measurements)

    paths = [source for source in sources if isinstance(source, Path)]
    if len(paths) < len(sources):
        return list(map(measure, sources))
    if all(path.suffix.lower() in _NEVER_DEEP for path in paths):
        return [None] * len(paths)
    with clock.paused():  # part of looking a dataset over, for which no method is charged
        key = digest([file_digest(path) for path in (*_MEASURING_CODE, *paths)])
        return remembered(key, lambda: thread_map(measure, paths))


def fit_ranges(sources: Sequence[Source]) -> dict[str, Range]:
    """One range for all these images, for each type of deep pixel among them."""
    return depth.ranges_over(filter(None, extents(sources)))


@contextmanager
def _opened(source: Source) -> Iterator[BinaryIO]:
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
            yield file
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        unknown = isinstance(error, Image.UnidentifiedImageError)
        name = "" if isinstance(source, bytes) else f" {source}"
        cause = "it is damaged, or in a format that aeroexp does not read" if unknown else error
        raise UserError(f"Cannot read the image{name}: {cause}") from error


def unreadable(paths: Iterable[Path]) -> list[str]:
    """One message for each file that does not decode."""

    def problem(path: Path) -> str | None:
        try:
            with _opened(path) as file:
                decode(file)
        except UserError as error:
            return str(error)
        return None

    return [message for message in thread_map(problem, paths) if message]


def write_image(path: Path, image: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path)

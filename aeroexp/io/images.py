"""Reading and writing images. In memory an image is a `uint8` RGB array, (H, W, 3)."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageFile, ImageOps

from aeroexp.errors import UserError
from aeroexp.io.files import files_in
from aeroexp.resources import thread_map

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp", ".gif", ".pgm", ".ppm"}
)
MAX_PIXELS = 80_000_000


def images_in(folder: Path, *, recursive: bool = False) -> list[Path]:
    return files_in(folder, IMAGE_SUFFIXES, recursive=recursive)


def read_image(path: Path, *, stretch: bool = False) -> np.ndarray:
    """Decode an image upright, as a viewer shows it. An alpha channel is dropped.

    Images deeper than 8 bits are scaled, never clipped: from the format's range or, with
    `stretch`, from their own, as suits thermal cameras, which fill a sliver of theirs.
    """
    try:
        with Image.open(path) as image:
            check_size(path, *image.size)
            if _suits_opencv(image):
                pixels = _decode_with_opencv(image.fp)
                return pixels if pixels.dtype == np.uint8 else _to_8_bits(pixels, stretch)
            ImageOps.exif_transpose(image, in_place=True)
            if image.mode == "F" or image.mode.startswith("I"):
                return np.repeat(_to_8_bits(np.asarray(image), stretch)[..., None], 3, axis=2)
            return np.array(image if image.mode == "RGB" else image.convert("RGB"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise UserError(f"Cannot read the image {path}: {error}") from error


def _suits_opencv(image: ImageFile.ImageFile) -> bool:
    """It decodes a JPEG in two thirds of Pillow's time, and keeps 16-bit colour's low bytes."""
    if image.format == "JPEG":
        return image.mode != "CMYK"
    coloured = image.format in ("PNG", "TIFF") and image.mode in ("RGB", "RGBA")
    return coloured and ";16" in str(image.tile[0].args)


def _decode_with_opencv(file: Any) -> np.ndarray:
    file.seek(0)
    content = np.frombuffer(file.read(), np.uint8)
    if (pixels := cv2.imdecode(content, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR_RGB)) is None:
        raise ValueError("it is truncated or damaged")
    return pixels


def check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UserError(
            f"{path} is {width} x {height} pixels, over the limit of {MAX_PIXELS // 10**6} "
            "megapixels. Crop or shrink it."
        )


def _to_8_bits(deep: np.ndarray, stretch: bool) -> np.ndarray:
    values = np.nan_to_num(deep.astype(np.float64))
    low, high = values.min(), values.max()
    if not stretch and low >= 0 and high <= 65535:
        # 8- and 12-bit data are often saved in 16-bit files, where they would come out black.
        low, high = 0, next(top for top in (1, 255, 4095, 65535) if high <= top)
    return np.rint((values - low) * (255 / (high - low or 1))).astype(np.uint8)


def unreadable(paths: Iterable[Path]) -> list[str]:
    """One message for each file that does not decode."""

    def problem(path: Path) -> str | None:
        try:
            read_image(path)
        except UserError as error:
            return str(error)
        return None

    return [message for message in thread_map(problem, paths) if message]


def write_image(path: Path, image: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path)

"""An image file's pixels as they were saved: upright, but of any depth, and with their alpha."""

import io
from dataclasses import dataclass
from typing import BinaryIO

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageFile

MAX_PIXELS = 80_000_000
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_GDAL_NODATA = 42113
_SOFT_ALPHA = 0.3  # of the pixels; a fourth band that is partial in more is no transparency


@dataclass(frozen=True)
class Pixels:
    values: np.ndarray  # (H, W, 1) or (H, W, 3)
    opacity: np.ndarray | None = None  # (H, W, 1), from 0 to 1
    no_data: float | None = None

    @property
    def measurements(self) -> np.ndarray:
        """The values, with NaN where there is none."""
        missing = self.values == self.no_data
        if self.opacity is not None:
            missing = missing | (self.opacity == 0)
        return np.where(missing, np.nan, self.values) if missing.any() else self.values


def decode(file: BinaryIO) -> Pixels:
    """Raises `ValueError` or `OSError` for a file that cannot be read, with the reason."""
    if _starts_as_tiff(file) and (pixels := _tiff(file)):
        return pixels
    with Image.open(file) as image:
        check_size(*image.size)
        if image.format == "JPEG" and image.mode != "CMYK":  # in two thirds of Pillow's time
            return Pixels(_by_opencv(file, cv2.IMREAD_COLOR_RGB))
        if _has_deep_colour(image):  # Pillow would keep only the high bytes
            bands = _by_opencv(file, cv2.IMREAD_UNCHANGED)
            bands[..., :3] = bands[..., 2::-1]
        elif _has_deep_grey(image):
            bands = np.asarray(image, np.uint16 if image.mode != "F" else None)[..., None]
        else:
            bands = np.array(image.convert("RGBA" if image.has_transparency_data else "RGB"))
        # Pillow has turned a TIFF already, and taken the tag away.
        return _with_alpha(_upright(bands, image.getexif().get(ExifTags.Base.Orientation, 1)))


def may_be_deep(file: BinaryIO) -> bool:
    """From the header alone."""
    if _starts_as_tiff(file):
        return True
    with Image.open(file) as image:
        return _has_deep_colour(image) or _has_deep_grey(image)


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ValueError(
            f"it is {width} x {height} pixels, over the limit of {MAX_PIXELS // 10**6} "
            "megapixels. Crop or shrink it."
        )


def _starts_as_tiff(file: BinaryIO) -> bool:
    file.seek(0)
    signature = file.read(4)
    file.seek(0)
    return signature in _TIFF_SIGNATURES


def _has_deep_grey(image: ImageFile.ImageFile) -> bool:
    return image.mode == "F" or image.mode.startswith("I")


def _has_deep_colour(image: ImageFile.ImageFile) -> bool:
    if image.mode not in ("RGB", "RGBA") or image.format not in ("PNG", "PPM"):
        return False
    form = image.tile[0].args
    return ";16" in str(form) or (isinstance(form, tuple) and int(form[-1]) > 255)


def _by_opencv(file: BinaryIO, flags: int) -> np.ndarray:
    file.seek(0)
    if (pixels := cv2.imdecode(np.frombuffer(file.read(), np.uint8), flags)) is None:
        raise ValueError("it is truncated or damaged")
    return pixels


def _tiff(file: BinaryIO) -> Pixels | None:
    """Grey and RGB files, of any depth. None for palettes and other colour spaces."""
    import tifffile

    try:
        with tifffile.TiffFile(io.BytesIO(file.read())) as tiff:
            page = tiff.pages.first
            check_size(page.imagewidth, page.imagelength)
            if sum(each.shape == page.shape for each in tiff.pages) > 1 or page.imagedepth > 1:
                raise ValueError("it is a stack of pages or bands. Save each as a file.")
            if page.photometric not in (0, 1, 2) or page.bitspersample < 8:
                return None
            bands = np.moveaxis(page.asarray(squeeze=False)[:, 0], 0, -1)
            tags, extras = {tag.code: tag.value for tag in page.tags}, tuple(page.extrasamples)
    except (RuntimeError, IndexError, KeyError) as error:  # its codecs' failures
        raise ValueError(f"it is truncated or damaged ({error})") from error
    finally:
        file.seek(0)
    bands = bands.reshape(*bands.shape[:2], -1)
    if page.photometric == 0:  # white is zero
        bands = -bands if bands.dtype.kind == "f" else ~bands
    has_alpha = extras[-1:] in ((1,), (2,))
    count = bands.shape[2] - has_alpha
    if page.photometric != 2 and count not in (1, 3):
        raise ValueError(
            f"it has {count} bands, and does not say which are red, green and blue. Save one or "
            "three, as with `gdal_translate -b 1 -b 2 -b 3`."
        )
    kept = _upright(bands[..., [*range(min(count, 3)), *[-1] * has_alpha]], tags.get(274, 1))
    pixels = _with_alpha(kept)
    # GDAL marks the fourth band of any RGB file as alpha, near infrared too.
    is_data = pixels.opacity is not None and np.mean(pixels.opacity % 1 != 0) > _SOFT_ALPHA
    no_data = float(tags[_GDAL_NODATA]) if _GDAL_NODATA in tags else None
    return Pixels(pixels.values, None if is_data else pixels.opacity, no_data)


def _with_alpha(bands: np.ndarray) -> Pixels:
    if bands.shape[2] in (1, 3):
        return Pixels(bands)
    opaque = 1 if bands.dtype.kind == "f" else np.iinfo(bands.dtype).max
    opacity = np.clip(bands[..., -1:] / np.float32(opaque), 0, 1)
    # Programs that know nothing of alpha leave it 0 throughout.
    return Pixels(bands[..., :-1], opacity if opacity.any() and opacity.min() < 1 else None)


def _upright(bands: np.ndarray, orientation: int) -> np.ndarray:
    """By EXIF's numbering."""
    bands = bands.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else bands
    bands = bands[:, ::-1] if orientation in (2, 3, 6, 7) else bands
    return bands[::-1] if orientation in (3, 4, 7, 8) else bands

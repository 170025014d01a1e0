"""What each correlation tracker sees: (patch, cell) to float32 (channels, rows, columns)."""

import cv2
import numpy as np

from aeroexp.vision.correlation_filters.colour import cell_means, colour_names
from aeroexp.vision.correlation_filters.fhog import fhog
from aeroexp.vision.greyscale import grey

_INTENSITY_BINS = 8
_INTENSITY_REGION = (6, 6)
_ONE_HOT = 255 * np.eye(_INTENSITY_BINS, dtype=np.uint8).repeat(256 // _INTENSITY_BINS, axis=1)
_RANK_RADIUS = 2


def hog_and_grey(patch: np.ndarray, cell: int) -> np.ndarray:
    """DSST's 28 channels: HOG's orientations, and brightness."""
    luma = grey(patch)
    features = fhog(luma, cell)[:28]
    features[27] = _brightness(luma, cell)
    return features


def hog_and_colour(patch: np.ndarray, cell: int) -> np.ndarray:
    """SAMF's 43 channels: HOG, brightness and colour names."""
    means = cell_means(patch, cell)
    parts = [fhog(grey(patch), cell), _brightness(grey(means), 1)[None], colour_names(means)]
    return np.concatenate(parts)


def hog_and_intensities(patch: np.ndarray, cell: int) -> np.ndarray:
    """LCT's 47 channels: HOG, and each cell's histograms of brightness and of local rank."""
    luma = grey(patch)
    planes = [cv2.LUT(image, table) for image in (luma, local_rank(luma)) for table in _ONE_HOT]
    middles = slice(cell // 2, None, cell)
    shares = np.stack([cv2.blur(plane, _INTENSITY_REGION)[middles, middles] for plane in planes])
    return np.concatenate([fhog(luma, cell), shares * np.float32(1 / 255)])


def local_rank(luma: np.ndarray) -> np.ndarray:
    """How many of a pixel's 24 neighbours are darker, scaled to uint8: the same in any light."""
    height, width = luma.shape
    padded = cv2.copyMakeBorder(luma, *[_RANK_RADIUS] * 4, cv2.BORDER_REPLICATE)
    neighbours = np.lib.stride_tricks.sliding_window_view(padded, (height, width))
    darker = (neighbours < luma).view(np.uint8).sum(axis=(0, 1), dtype=np.uint8)
    return darker * np.uint8(255 // ((2 * _RANK_RADIUS + 1) ** 2 - 1))


def _brightness(luma: np.ndarray, cell: int) -> np.ndarray:
    return cell_means(luma, cell) * np.float32(1 / 255) - np.float32(0.5)

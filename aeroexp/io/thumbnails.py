"""Small pictures that are kept for showing, and never measured."""

import cv2
import numpy as np


def as_jpeg(image: np.ndarray) -> np.ndarray:
    """The file's bytes, for an RGB or a grey image."""
    pixels = image[..., ::-1] if image.ndim == 3 else image
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 85])[1]

"""Bringing images of any shape to one size."""

import cv2
import numpy as np


def square(image: np.ndarray, size: int) -> np.ndarray:
    """The whole image at `size` × `size`, without aliasing. One of that size is not copied."""
    if image.shape[:2] == (size, size):
        return image
    shrinks = min(image.shape[:2]) >= size
    if not shrinks and max(image.shape[:2]) > size:  # OpenCV averages only if both sides shrink
        image = cv2.resize(image, np.minimum(image.shape[1::-1], size), None, 0, 0, cv2.INTER_AREA)
    method = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
    return cv2.resize(image, (size, size), interpolation=method)

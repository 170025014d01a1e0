"""From RGB to luma."""

import cv2
import numpy as np


def grey(image: np.ndarray) -> np.ndarray:
    """(H, W). An image that is already so is not copied."""
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)

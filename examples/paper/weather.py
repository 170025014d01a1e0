"""The paper's corruption."""

import cv2
import numpy as np


def fog(image, strength, rng):
    """Uneven haze, which hides about `strength` of the scene."""
    patches = cv2.resize(rng.uniform(0.7, 1.3, (4, 4)), image.shape[1::-1])
    density = np.clip(strength * patches, 0, 1)[..., None]
    return np.rint(image * (1 - density) + 200 * density).astype(np.uint8)

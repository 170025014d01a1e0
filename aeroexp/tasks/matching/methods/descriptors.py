"""What the moment methods share: their input, the Krawtchouk descriptor, and a distance."""

from dataclasses import dataclass
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import Field, PositiveFloat

from aeroexp.vision.greyscale import grey
from aeroexp.vision.moments import (
    CONSTANT,
    ORDERS,
    central,
    image_moments,
    krawtchouk_invariants,
)

Source = Literal["grey", "edges"]
INVARIANTS = tuple(f"Q{n}{m}" for n, m in ORDERS[CONSTANT:])


def plane(image: np.ndarray, source: Source) -> np.ndarray:
    """The uint8 image whose moments are taken. Canny's edges survive a reversed contrast."""
    if source == "grey":
        return grey(image)
    dx, dy = cv2.spatialGradient(cv2.GaussianBlur(grey(image), (5, 5), 0))
    mean = float(cv2.magnitude(dx.astype(np.float32), dy.astype(np.float32)).mean())
    return cv2.Canny(dx, dy, mean, 2 * mean)


@dataclass(kw_only=True)
class Krawtchouk:
    """log|Q| of the six invariants that depend on the image."""

    p: Annotated[float, Field(gt=0, lt=1)] = 0.5
    white: PositiveFloat = 1.0  # the value of a pixel of 255

    def of_moments(self, moments: np.ndarray, size: int) -> np.ndarray:
        """(4, 4, ...) to (..., 6)."""
        invariants = krawtchouk_invariants(central(moments, self.white / 255), size, self.p)
        return np.log(np.abs(invariants[..., CONSTANT:]) + 1e-12)

    def of_image(self, image: np.ndarray, size: int | None = None) -> np.ndarray:
        return self.of_moments(image_moments(grey(image)), size or max(image.shape[:2]))


def distances(windows: np.ndarray, wanted: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """City-block distances from (..., n) descriptors to one, in units of `spread` (n,)."""
    return np.abs(windows - wanted) @ (1 / spread)


def spread_of(windows: np.ndarray) -> np.ndarray:
    """Each component's median absolute deviation, from about a thousand of the windows."""
    flat = windows.reshape(-1, windows.shape[-1])
    sample = flat[:: len(flat) // 1000 + 1]
    return np.median(np.abs(sample - np.median(sample, axis=0)), axis=0) + 1e-12

"""Images as a network's input."""

import numpy as np
import torch

from aeroexp.resources import thread_map
from aeroexp.tasks.classification.images import Images
from aeroexp.vision.resizing import square


def as_tensor(images: Images, size: int) -> torch.Tensor:
    """Float32 in 0..1, (B, 3, size, size), channels last in memory."""
    pixels = np.empty((len(images), size, size, 3), np.float32)

    def fill(row: int) -> None:
        np.multiply(square(images[row], size), np.float32(1 / 255), out=pixels[row])

    thread_map(fill, range(len(images)))
    return torch.from_numpy(pixels).permute(0, 3, 1, 2)

"""Images as tensors, and their way to the device."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import cv2
import numpy as np
import torch

from aeroexp import resources
from aeroexp.tasks.classification.images import Images
from aeroexp.vision.resizing import square

_LEAST_SHARE = 4  # images that are worth starting a thread for


def stacked(make: Callable[[int], np.ndarray], count: int) -> torch.Tensor:
    """`make(0)`, `make(1)` and so on as one tensor, made on the job's cores."""
    first = make(0)
    rows = np.empty((count, *first.shape), first.dtype)
    rows[0] = first

    def fill(start: int) -> None:
        for row in range(start, count, shares):
            rows[row] = make(row)

    shares = max(min(2 * resources.current().workers, count // _LEAST_SHARE), 1)
    with ExitStack() as stack:
        if shares > 1:  # OpenCV's own threads would only be in the way of ours
            stack.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(1)
        resources.thread_map(fill, range(1, 1 + shares))
    return torch.from_numpy(rows)


def pixels_of(images: Images, size: int) -> torch.Tensor:
    """`uint8`, (B, size, size, 3)."""
    return stacked(lambda row: square(images[row], size), len(images))


def as_floats(pixels: torch.Tensor) -> torch.Tensor:
    """Float32 in 0..1, (B, 3, size, size), channels last in memory."""
    return pixels.permute(0, 3, 1, 2).float().mul_(1 / 255)


def sent(values: Any, device: torch.device | str) -> torch.Tensor:
    """From pinned memory, a copy to a GPU does not wait for the work that is queued there."""
    tensor = torch.as_tensor(values)
    if tensor.is_cpu and torch.device(device).type == "cuda":
        tensor = tensor.pin_memory()
    return tensor.to(device, non_blocking=tensor.is_cpu)

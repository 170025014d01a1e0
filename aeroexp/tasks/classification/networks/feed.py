"""Making batches fast enough that a training step hardly waits for them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from aeroexp.tasks.classification.augmentation import TrainingImage
from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.networks import batch_corruptions
from aeroexp.tasks.classification.networks.pixels import pixels_of, sent
from aeroexp.trainers.lightning import Batches

Tensors = tuple[torch.Tensor, ...]
_HOST_BYTES = 2**28  # of decoded images that are kept, which bounds memory
_GPU_SHARE = 0.25  # of a GPU's memory, for the same
_CHUNK_PIXELS = 2**23


class Decoded:
    """Images at one size. They are decoded once and kept on the device, if they fit there."""

    def __init__(self, images: Images, size: int) -> None:
        self._images, self._size = images, size
        self._kept: dict[torch.device, torch.Tensor] = {}

    def take(self, rows: np.ndarray, device: torch.device) -> torch.Tensor:
        if len(self._images) * 3 * self._size**2 > _room(device):
            return sent(pixels_of(self._images[rows], self._size), device)
        if device not in self._kept:
            self._kept[device] = pixels_of(self._images, self._size).to(device)
        return self._kept[device].index_select(0, sent(rows, device))

    def drawn(self, rows: np.ndarray, images: Images, device: torch.device) -> torch.Tensor:
        """`images`, which an augmentation makes from these rows. A GPU makes them if it can."""
        loads: list[Any] = [item.load for item in images.items]
        known = all(isinstance(load, TrainingImage) and load.size == self._size for load in loads)
        if device.type == "cpu" or not known:
            return sent(pixels_of(images, self._size), device)
        return batch_corruptions.augmented(self.take(rows, device), [load.draw() for load in loads])


def _room(device: torch.device) -> float:
    if device.type != "cuda":
        return _HOST_BYTES
    return _GPU_SHARE * torch.cuda.get_device_properties(device).total_memory


@dataclass(frozen=True)
class Chunked(Batches):
    """`make` gets several parts joined, and `finish` each batch of the tensors that it gives.

    Every call has a fixed cost: on a GPU its kernel launches, and on a CPU the time for which
    torch's idle threads hold on to their cores.
    """

    finish: Callable[..., Tensors]
    size: int  # of an image, in pixels a side

    def __getitem__(self, index: Any) -> Tensors:
        return self.finish(*self.make(self.parts[index]))

    def __iter__(self) -> Iterator[Tensors]:
        step = max(_CHUNK_PIXELS // (len(self.parts[0]) * self.size**2), 1)
        for start in range(0, len(self), step):
            parts = self.parts[start : start + step]
            lengths = [len(part) for part in parts]
            split = (tensor.split(lengths) for tensor in self.make(np.concatenate(parts)))
            yield from map(self.finish, *split)

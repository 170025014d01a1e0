"""Training transforms from torchvision or albumentations, as an augmentation."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from PIL import Image
from pydantic import PositiveInt

from aeroexp.errors import UserError
from aeroexp.seeding import rng_for, seeded
from aeroexp.tasks.base import CLEAN
from aeroexp.tasks.classification.images import Item

_GLOBAL_GENERATORS = threading.Lock()


@dataclass(kw_only=True, eq=False)
class Transforms:
    """Each image's draw depends on the seed, the epoch and the image alone."""

    transforms: Callable[..., Any] | list[Callable[..., Any]]
    copies: PositiveInt = 4
    seed: int = 0
    conditions = (CLEAN,)

    def train(self, item: Item, epoch: int) -> Item:
        return Item(item.id, None, partial(self._drawn, item, epoch))

    def test(self, item: Item, condition: str) -> Item:
        return item

    def _drawn(self, item: Item, epoch: int) -> np.ndarray:
        image: Any = Image.fromarray(item.load())
        rng = rng_for(self.seed, "transforms", epoch, item.id)
        with _GLOBAL_GENERATORS, seeded(int(rng.integers(2**32))):
            for step in self.transforms if isinstance(self.transforms, list) else [self.transforms]:
                if type(step).__module__.startswith("albumentations"):
                    step.set_random_seed(int(rng.integers(2**32)))  # type: ignore[attr-defined]
                    image = Image.fromarray(_as_array(step(image=_as_array(image))["image"]))
                else:
                    image = step(image)
        return _as_array(image)


def _as_array(image: Any) -> np.ndarray:
    """`uint8` RGB, from a PIL image, an array, or a tensor with its channels first."""
    if isinstance(image, Image.Image):
        return np.array(image.convert("RGB"))
    array = image if isinstance(image, np.ndarray) else np.moveaxis(np.asarray(image), 0, -1)
    if array.dtype != np.uint8:
        if array.min() < -1e-3 or array.max() > 1.001:
            raise UserError(
                "augmentation.transforms gave values outside 0 to 1. Leave Normalize out, since "
                "test images would not get it, and set method.normalize instead."
            )
        array = np.rint(array.clip(0, 1) * 255).astype(np.uint8)
    return np.ascontiguousarray(np.broadcast_to(np.atleast_3d(array), (*array.shape[:2], 3)))

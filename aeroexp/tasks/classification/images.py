"""What a classifier is given: a lazy sequence of images."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np

from aeroexp.io.files import digest
from aeroexp.progress import progress
from aeroexp.provenance.cache import Stage
from aeroexp.resources import thread_map

_CHUNK = 64  # images in memory at once
BY_PIXELS = "by pixels"  # the key of an image that only its pixels can name


@dataclass(frozen=True)
class Item:
    id: str  # stable: the path below the dataset's root, say
    # None keeps the image out of the caches. aeroexp replaces any other key that it is given.
    key: str | None
    load: Callable[[], np.ndarray]


def derived(item: Item, source: Item, maker: str | None, *arguments: object) -> Item:
    """`item`, keyed by what it was made from and how. An unknown `maker` may do anything."""
    if item is source or item.key is None:
        return item
    traceable = maker and source.key not in (None, BY_PIXELS)
    return replace(
        item, key=digest(source.key, source.id, maker, arguments) if traceable else BY_PIXELS
    )


def _with_own_key(item: Item) -> Item:
    if item.key != BY_PIXELS:
        return item
    image = np.ascontiguousarray(item.load())
    return Item(item.id, f"{image.shape}{hashlib.sha256(image.data).hexdigest()}", image.copy)


class Images(Sequence[np.ndarray]):
    """`uint8` RGB arrays of any size, decoded when they are asked for.

    `redraw(item, epoch)` is the training augmentation, if there is one: see `epoch`.
    """

    def __init__(
        self, items: Iterable[Item], redraw: Callable[[Item, int], Item] | None = None
    ) -> None:
        self.items = list(items)
        self.redraw = redraw

    @classmethod
    def of(cls, images: Iterable[np.ndarray]) -> "Images":
        """Accept plain arrays too. They bypass every cache, so their timing is the true one."""
        if isinstance(images, Images):
            return images
        return cls(Item(str(i), None, np.asarray(image).view) for i, image in enumerate(images))

    def __len__(self) -> int:
        return len(self.items)

    @overload
    def __getitem__(self, index: int) -> np.ndarray: ...
    @overload
    def __getitem__(self, index: slice | Sequence[int] | np.ndarray) -> "Images": ...
    def __getitem__(self, index: Any) -> "np.ndarray | Images":
        if isinstance(index, int | np.integer):
            return self.items[index].load()
        if isinstance(index, slice):
            return Images(self.items[index], self.redraw)
        return Images([self.items[i] for i in np.arange(len(self))[index]], self.redraw)

    def epoch(self, number: int) -> "Images":
        """These images as training sees them in one epoch."""
        return Images(self.redraw(item, number) for item in self.items) if self.redraw else self

    def keyed(self) -> "Images":
        """With a key of its own for each image. Those that go by their pixels are now in memory."""
        if all(item.key != BY_PIXELS for item in self.items):
            return self
        return Images(thread_map(_with_own_key, self.items), self.redraw)

    def map(
        self, function: Callable[[np.ndarray], np.ndarray], stage: Stage | None = None
    ) -> Iterator[np.ndarray]:
        """`function` of each image, on the job's cores, shared between runs through `stage`."""
        return self.map_batches(
            lambda batch: thread_map(lambda item: function(item.load()), batch.items), stage
        )

    def map_batches(
        self, function: Callable[["Images"], Iterable[np.ndarray]], stage: Stage | None = None
    ) -> Iterator[np.ndarray]:
        """As `map`, for a function from several images to an array for each."""
        starts: Iterable[int] = range(0, len(self), _CHUNK)
        for start in progress(starts, "images") if len(self) > _CHUNK else starts:
            yield from self[start : start + _CHUNK]._through(function, stage)

    def _through(
        self, function: Callable[["Images"], Iterable[np.ndarray]], stage: Stage | None
    ) -> Iterable[np.ndarray]:
        if stage is None or not all(item.key for item in self.items):
            return function(self)
        images = self.keyed()
        keys = [str(item.key) for item in images.items]
        return stage.each(keys, lambda missing: function(images[missing]))

"""Turning images into vectors of unit length, so that one value of C suits them all."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt, TypeAdapter, ValidationError

from aeroexp.errors import UserError, suggest
from aeroexp.io.files import digest
from aeroexp.provenance.cache import Stage
from aeroexp.resources import thread_map
from aeroexp.seeding import rng_for
from aeroexp.tasks.classification.images import Images
from aeroexp.vision import sift
from aeroexp.vision.greyscale import grey
from aeroexp.vision.hog import hog
from aeroexp.vision.resizing import square

FeatureName = Literal["pixels", "hog", "dense_sift"]
_Sizes = Annotated[tuple[Annotated[int, Field(ge=sift.SMALLEST)], ...], Field(min_length=1)]
_BLOCK = 512  # vectors in memory at once while predicting
_CODEBOOK_IMAGES, _CODEBOOK_DESCRIPTORS = 300, 30_000


class Features(ABC):
    is_deterministic = True

    def fit(self, images: Images, seed: int = 0) -> Self:
        return self

    @abstractmethod
    def vectors(self, images: Images) -> Iterable[np.ndarray]: ...

    def transform(self, images: Images) -> np.ndarray:
        """(n, d) `float32`, filled row by row so that it is never held twice."""
        matrix = np.empty((0, 0), np.float32)
        for row, vector in enumerate(self.vectors(images)):
            if row == 0:
                matrix = np.empty((len(images), len(vector)), np.float32)
            matrix[row] = vector
        return matrix

    def through(self, function: Callable[[np.ndarray], np.ndarray], images: Images) -> np.ndarray:
        """`function(transform(images))`, a block of rows at a time."""
        return np.concatenate([function(self.transform(block)) for block in blocks(images)])


def blocks(images: Images) -> Iterator[Images]:
    return (images[start : start + _BLOCK] for start in range(0, len(images), _BLOCK))


def shared(images: Images, *settings: object) -> Stage | None:
    """The stage for these settings. Plain arrays need none, and their timing should not pay."""
    return Stage(__name__, *settings) if any(item.key for item in images.items) else None


@dataclass
class Pixels(Features):
    """The colour thumbnail less its mean."""

    size: PositiveInt = 32

    def vectors(self, images: Images) -> Iterable[np.ndarray]:
        stage = shared(images, "pixels", self.size)
        for thumbnail in images.map(lambda image: square(image, self.size), stage):
            values = thumbnail.ravel().astype(np.float32)
            yield _unit(values - values.mean())


@dataclass
class Hog(Features):
    size: PositiveInt = 128
    cell: PositiveInt = 16
    bins: Annotated[int, Field(ge=2)] = 9
    block: PositiveInt = 2
    gamma: PositiveFloat = 0.5

    def __post_init__(self) -> None:
        if self.size < self.cell * self.block:
            raise UserError(
                f"HOG needs a size of at least cell × block = {self.cell * self.block}."
            )

    def vectors(self, images: Images) -> Iterable[np.ndarray]:
        settings = (self.cell, self.bins, self.block, self.gamma)
        stage = shared(images, "hog", self.size, settings)
        return images.map(
            lambda image: _unit(hog(square(grey(image), self.size), *settings)), stage
        )


@dataclass
class DenseSift(Features):
    """Dense RootSIFT at several image `sizes`, as a Fisher vector in each region of a pyramid.

    The vector has 2 × `dimensions` × `words` × Σ `pyramid`² values.
    """

    is_deterministic = False  # its codebook

    sizes: _Sizes = (160, 112, 80, 56)
    dimensions: Annotated[int, Field(ge=1, le=sift.LENGTH)] = 32
    words: PositiveInt = 32
    pyramid: Annotated[tuple[PositiveInt, ...], Field(min_length=1)] = (1, 3)

    def fit(self, images: Images, seed: int = 0) -> Self:
        rng, grid = rng_for(seed, "codebook"), sift.Grid(tuple(self.sizes))
        sample = images[rng.permutation(len(images))[:_CODEBOOK_IMAGES]].keyed()

        def learn() -> np.ndarray:
            each = _CODEBOOK_DESCRIPTORS // len(sample)
            described = map(grid.descriptors, self._cells(sample))
            drawn = [found[rng.permutation(len(found))[:each]] for found in described]
            return sift.learn_codebook(np.vstack(drawn), self.dimensions, self.words, rng)

        keys = [item.key for item in sample.items]
        stage = Stage(__name__, "codebook", self.sizes, self.dimensions, self.words, seed)
        self.codebook_ = stage.one(digest(len(images), keys), learn) if all(keys) else learn()
        self.codebook_key_ = digest(self.codebook_.tobytes().hex())
        return self

    def vectors(self, images: Images) -> Iterable[np.ndarray]:
        grid = sift.Grid(tuple(self.sizes))
        regions, count = grid.regions(tuple(self.pyramid)), sum(n * n for n in self.pyramid)

        def encode(cells: np.ndarray) -> np.ndarray:
            vector = sift.fisher_vector(grid.descriptors(cells), self.codebook_, regions, count)
            return vector.astype(np.float16)  # halves the cache

        stage = shared(images, "fisher", self.sizes, self.pyramid, self.codebook_key_)
        return images.map_batches(lambda batch: thread_map(encode, self._cells(batch)), stage)

    def _cells(self, images: Images) -> Iterable[np.ndarray]:
        return images.map(sift.Grid(tuple(self.sizes)).cells, shared(images, "cells", self.sizes))


_BY_NAME: dict[str, type[Features]] = {"pixels": Pixels, "hog": Hog, "dense_sift": DenseSift}


def features_named(name: FeatureName, options: Mapping[str, Any] | None = None) -> Features:
    kind, given = _BY_NAME[name], dict(options or {})
    for key in given.keys() - kind.__annotations__.keys():
        raise UserError(
            f"{name} features have no option '{key}'. {suggest(key, kind.__annotations__)}"
        )
    try:
        return TypeAdapter(kind).validate_python(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f"feature_options.{first['loc'][0]}: {first['msg']}.") from error


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / (np.linalg.norm(vector) + np.float32(1e-12))

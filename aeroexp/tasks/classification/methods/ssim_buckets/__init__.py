"""k-means under structural similarity: the paper's buckets, and its `kmeans` baseline."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from typing import Self

import numpy as np
from pydantic import PositiveInt

from aeroexp import clock
from aeroexp.provenance.cache import Stage
from aeroexp.resources import thread_map
from aeroexp.seeding import rng_for
from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.methods.ssim_buckets.ssim import Ssim
from aeroexp.tasks.classification.scoring import TopScore, one_against_rest
from aeroexp.vision.greyscale import grey
from aeroexp.vision.kmeans import kmeans
from aeroexp.vision.resizing import square

_AT_ONCE = 16  # decoded images in memory
_ROUNDS = 100  # a mean does not maximise SSIM, so assignments can cycle for ever


class SsimBuckets(TopScore):
    """As a classifier, a bucket scores each class by its share of the bucket's training images."""

    def __init__(
        self, buckets: PositiveInt = 4, ssim_size: PositiveInt = 32, seed: int = 0
    ) -> None:
        self.buckets, self.ssim_size, self.seed = buckets, ssim_size, seed

    def fit(self, images: Iterable[np.ndarray], labels: np.ndarray) -> Self:
        self.classes_, targets = one_against_rest(labels)
        members = self.cluster(Images.of(images))
        inside = (members == np.arange(len(self.centroids_))[:, None]).astype(float)
        self.shares_ = (inside @ (targets == 1)) / np.maximum(inside @ (targets >= 0), 1)
        return self

    def predict_proba(self, images: Iterable[np.ndarray]) -> np.ndarray:
        return self.shares_[self.assign(Images.of(images))]

    def cluster(self, images: Images, *, decoded_anyway: bool = False) -> np.ndarray:
        """Find the centroids, and return each image's bucket. No bucket is left empty.

        Images that are `decoded_anyway`, for their features, are not charged a second decoding.
        """
        points = self._thumbnails(images, decoded_anyway)
        assign, rng = Ssim(points).most_similar, rng_for(self.seed, "buckets")
        self.centroids_ = kmeans(points, self.buckets, assign, rng, _ROUNDS)
        return assign(self.centroids_)

    def assign(self, images: Images) -> np.ndarray:
        return Ssim(self._thumbnails(images)).most_similar(self.centroids_)

    def _thumbnails(self, images: Images, decoded_anyway: bool = False) -> np.ndarray:
        def shrink(image: np.ndarray) -> np.ndarray:
            return square(grey(image), self.ssim_size).ravel()

        def shrink_all(batch: Images) -> Iterator[np.ndarray]:
            for start in range(0, len(batch), _AT_ONCE):
                with clock.paused() if decoded_anyway else nullcontext():
                    decoded = thread_map(
                        lambda item: item.load(), batch.items[start : start + _AT_ONCE]
                    )
                yield from thread_map(shrink, decoded)

        found = images.map_batches(shrink_all, Stage(__name__, self.ssim_size, decoded_anyway))
        return np.array(list(found), np.float32) / 255

"""The paper's method: sort images into buckets by SSIM, and train a linear SVM in each."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from scipy.special import expit

from aeroexp.clock import Stopwatch
from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.methods.features import FeatureName, features_named
from aeroexp.tasks.classification.methods.linear_svm import LinearSvm, Solver
from aeroexp.tasks.classification.methods.ssim_buckets import SsimBuckets
from aeroexp.tasks.classification.scoring import TopScore, one_against_rest


class SsimBucketSvm(TopScore):
    """Every SVM puts its margins at ±1, which makes scores comparable between buckets.

    A class that a bucket lacks lies at -1 there, and a bucket's only class at +1.
    """

    def __init__(
        self,
        buckets: PositiveInt = 4,
        ssim_size: PositiveInt = 32,
        features: FeatureName = "dense_sift",
        feature_options: dict[str, Any] | None = None,
        C: PositiveFloat = 10.0,
        seed: int = 0,
        solver: Solver = "gram",
    ) -> None:
        self.buckets = SsimBuckets(buckets, ssim_size, seed)
        self.features = features_named(features, feature_options)
        self.C, self.seed, self.solver = C, seed, solver

    def fit(self, images: Iterable[np.ndarray], labels: np.ndarray) -> Self:
        images = Images.of(images)
        self.classes_, targets = one_against_rest(labels)
        describing, solving = Stopwatch(), Stopwatch()
        with Stopwatch() as clustering:
            members = self.buckets.cluster(images, decoded_anyway=True)
        with describing:
            self.features.fit(images, self.seed)
        self.machines_ = []
        for inside in members == np.arange(len(self.buckets.centroids_))[:, None]:
            with describing:
                vectors = self.features.transform(images[inside])
            with solving:
                self.machines_.append(LinearSvm(self.C, self.solver).fit(vectors, targets[inside]))
        watches = {"features": describing, "solver": solving, "clustering": clustering}
        self.times_ = {f"{name}_seconds": watch.seconds for name, watch in watches.items()}
        return self

    def scalars(self) -> dict[str, float]:
        return self.times_

    def predict_proba(self, images: Iterable[np.ndarray]) -> np.ndarray:
        """P(class | image) = 1 / (1 + exp(−margin)), for each class against the rest."""
        images = Images.of(images)
        members = self.buckets.assign(images)
        margins = np.empty((len(images), len(self.classes_)), np.float32)
        for bucket in np.unique(members):
            inside = members == bucket
            margins[inside] = self.features.through(self.machines_[bucket].margins, images[inside])
        return expit(margins)

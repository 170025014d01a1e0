"""One linear SVM on everything."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from pydantic import PositiveFloat

from aeroexp.clock import Stopwatch
from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.methods.features import FeatureName, features_named
from aeroexp.tasks.classification.methods.linear_svm import LinearSvm, Solver
from aeroexp.tasks.classification.scoring import TopScore, one_against_rest


class Svm(TopScore):
    def __init__(
        self,
        features: FeatureName = "dense_sift",
        feature_options: dict[str, Any] | None = None,
        C: PositiveFloat = 10.0,
        seed: int = 0,
        solver: Solver = "gram",
    ) -> None:
        self.features = features_named(features, feature_options)
        self.machine = LinearSvm(C, solver)
        self.seed = seed

    @property
    def is_deterministic(self) -> bool:
        return self.features.is_deterministic

    def fit(self, images: Iterable[np.ndarray], labels: np.ndarray) -> Self:
        images = Images.of(images)
        self.classes_, targets = one_against_rest(labels)
        with Stopwatch() as describing:
            vectors = self.features.fit(images, self.seed).transform(images)
        with Stopwatch() as solving:
            self.machine.fit(vectors, targets)
        self.times_ = {"features_seconds": describing.seconds, "solver_seconds": solving.seconds}
        return self

    def scalars(self) -> dict[str, float]:
        return self.times_

    def decision_function(self, images: Iterable[np.ndarray]) -> np.ndarray:
        return self.features.through(self.machine.margins, Images.of(images))

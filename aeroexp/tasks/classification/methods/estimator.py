"""Any scikit-learn classifier, on features of the images."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.svm import SVC, NuSVC

from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.methods.features import FeatureName, features_named
from aeroexp.tasks.classification.scoring import per_class
from aeroexp.tasks.contracts import require
from aeroexp.trainers.trainer import Trainer


class OnFeatures:
    """With several labels an image, a copy of the estimator learns each class."""

    def __init__(
        self,
        estimator: Any,
        features: FeatureName = "pixels",
        feature_options: dict[str, Any] | None = None,
    ) -> None:
        require(estimator, "an estimator", "fit(X, y)", "predict(X)", "get_params()")
        self.estimator = estimator
        self.features = features_named(features, feature_options)

    @property
    def is_deterministic(self) -> bool:
        parts = [self.estimator, *self.estimator.get_params().values()]
        return self.features.is_deterministic and not any(map(_may_draw, parts))

    def fit(
        self, images: Iterable[np.ndarray], labels: np.ndarray, trainer: Trainer | None = None
    ) -> Self:
        images, labels, seed = Images.of(images), np.asarray(labels), trainer.seed if trainer else 0
        vectors = self.features.fit(images, seed).transform(images)
        self.multi_label_ = labels.ndim == 2
        if self.multi_label_:
            self.classes_ = np.arange(labels.shape[1])
            self.models_ = [self._fitted(vectors[y >= 0], y[y >= 0], seed) for y in labels.T]
        else:
            self.models_ = [self._fitted(vectors, labels, seed)]
            self.classes_ = self.models_[0].classes_
        return self

    def predict(self, images: Iterable[np.ndarray]) -> np.ndarray:
        if self.multi_label_:
            return self.classes_[self.decision_function(images).argmax(axis=1)]
        return self.features.through(self.models_[0].predict, Images.of(images))

    def decision_function(self, images: Iterable[np.ndarray]) -> np.ndarray:
        return self.features.through(self._scores, Images.of(images))

    def _fitted(self, vectors: np.ndarray, labels: np.ndarray, seed: int) -> Any:
        model = clone(self.estimator) if len(set(labels)) > 1 else DummyClassifier()
        unseeded = [
            k for k, v in model.get_params().items() if k.endswith("random_state") and v is None
        ]
        return model.set_params(**dict.fromkeys(unseeded, seed)).fit(vectors, labels)

    def _scores(self, vectors: np.ndarray) -> np.ndarray:
        if not self.multi_label_:
            return _class_scores(self.models_[0], vectors)
        return np.column_stack([_presence(model, vectors) for model in self.models_])


def _may_draw(part: Any) -> bool:
    """scikit-learn's classes draw only through `random_state`. Of others' nothing is known."""
    module = (
        part.__module__ if callable(part) and hasattr(part, "__name__") else type(part).__module__
    )
    if not module.startswith("sklearn."):
        return callable(part) or hasattr(part, "fit")
    if module.startswith("sklearn.linear_model") and hasattr(part, "solver"):
        return part.solver in ("sag", "saga", "liblinear")
    if isinstance(part, SVC | NuSVC):
        return part.probability is True
    return hasattr(part, "random_state")


def _presence(model: Any, vectors: np.ndarray) -> np.ndarray:
    if model.classes_[-1] != 1:
        return np.full(len(vectors), -np.inf)
    return _class_scores(model, vectors)[:, -1]


def _class_scores(model: Any, vectors: np.ndarray) -> np.ndarray:
    if hasattr(model, "predict_proba"):
        return model.predict_proba(vectors)
    if not hasattr(model, "decision_function"):
        return (model.predict(vectors)[:, None] == model.classes_).astype(float)
    return per_class(model.decision_function(vectors))

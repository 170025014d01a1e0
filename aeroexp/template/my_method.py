"""A classifier to start from: the nearest class mean of colour histograms."""

from collections.abc import Sequence

import numpy as np


class MyMethod:
    def __init__(self, bins: int = 4) -> None:
        self.bins = bins

    def fit(self, images: Sequence[np.ndarray], labels: np.ndarray) -> None:
        """`images` are uint8 RGB arrays, and `labels` holds a class name for each."""
        features = self._features(images)
        self.classes_ = np.unique(labels)
        self.means_ = np.array([features[labels == name].mean(axis=0) for name in self.classes_])

    def decision_function(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """A score for each image and each of `classes_`; higher is more likely."""
        return -np.linalg.norm(self._features(images)[:, None] - self.means_, axis=2)

    def predict(self, images: Sequence[np.ndarray]) -> np.ndarray:
        return self.classes_[self.decision_function(images).argmax(axis=1)]

    def _features(self, images: Sequence[np.ndarray]) -> np.ndarray:
        return np.array([self._histogram(image) for image in images])

    def _histogram(self, image: np.ndarray) -> np.ndarray:
        counts, _ = np.histogramdd(image.reshape(-1, 3), self.bins, [(0, 256)] * 3)
        return np.sqrt(counts.ravel() / counts.sum())

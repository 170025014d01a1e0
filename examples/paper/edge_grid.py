"""The paper's method: how much edge lies in each cell of a grid, and a linear classifier."""

import cv2
import numpy as np
from sklearn.linear_model import RidgeClassifier

SIDE, DIRECTIONS = 64, 6


class EdgeGrid:
    is_deterministic = True

    def __init__(self, cells=4, alpha=0.1):
        self.cells, self.alpha = cells, alpha

    def fit(self, images, labels):
        self.ridge_ = RidgeClassifier(self.alpha).fit(self._features(images), labels)
        self.classes_ = self.ridge_.classes_
        return self

    def predict(self, images):
        return self.ridge_.predict(self._features(images))

    def decision_function(self, images):
        return self.ridge_.decision_function(self._features(images))

    def _features(self, images):
        return np.array([self._edges(image) for image in images])

    def _edges(self, image):
        grey = cv2.resize(image.mean(axis=2), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        dy, dx = np.gradient(grey)
        direction = (np.arctan2(dy, dx) / np.pi * DIRECTIONS).astype(int) % DIRECTIONS
        row, column = np.indices(grey.shape) * self.cells // SIDE
        bins = (row * self.cells + column) * DIRECTIONS + direction
        sums = np.bincount(bins.ravel(), np.hypot(dx, dy).ravel(), self.cells**2 * DIRECTIONS)
        return np.sqrt(sums / max(sums.sum(), 1))

"""Dense SIFT for texture and Hu's moments for outline, in one linear SVM."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.methods.features import Features
from aeroexp.tasks.classification.methods.svm import Svm
from aeroexp.tasks.classification.sampling import one_pass
from aeroexp.vision.resizing import square

_SILHOUETTE = 64  # pixels a side
_DEGREES = np.array([1, 2, 3, 3, 6, 4, 6])  # roots that bring the seven to comparable sizes


class SiftHuSvm(Svm):
    draws_epochs = True

    def __init__(
        self,
        feature_options: dict[str, Any] | None = None,
        hu_weight: NonNegativeFloat = 0.1,
        laps: PositiveInt = 12,
        balance_groups: bool = True,
        C: PositiveFloat = 10.0,
        seed: int = 0,
    ) -> None:
        super().__init__("dense_sift", feature_options, C, seed)
        self.features = WithHuMoments(self.features, hu_weight)
        self.laps, self.balance_groups = laps, balance_groups

    def fit(self, images: Iterable[np.ndarray], labels: np.ndarray, groups: Any = None) -> Self:
        balanced = groups if self.balance_groups else None
        shown, rows = one_pass(Images.of(images), balanced, self.seed, self.laps)
        return super().fit(shown, np.asarray(labels)[rows])


@dataclass
class WithHuMoments(Features):
    """`base`'s unit vector, then the standardised moments with a length of about `weight`."""

    is_deterministic = False

    base: Features
    weight: float

    def fit(self, images: Images, seed: int = 0) -> Self:
        self.base.fit(images, seed)
        moments = np.array(list(images.map(silhouette_moments)))
        self.mean_ = moments.mean(axis=0)
        self.scale_ = self.weight / np.sqrt(len(_DEGREES) * moments.var(axis=0) + 1e-12)
        return self

    def vectors(self, images: Images) -> Iterable[np.ndarray]:
        pairs = zip(self.base.vectors(images), images.map(silhouette_moments), strict=True)
        return (np.r_[vector, (moments - self.mean_) * self.scale_] for vector, moments in pairs)


def silhouette_moments(image: np.ndarray) -> np.ndarray:
    """Hu's seven invariants of what differs from the ground, which is the median colour."""
    small = cv2.medianBlur(square(image, _SILHOUETTE), 3).astype(np.float32)
    offset = small - np.median(small[::4, ::4], axis=(0, 1))
    contrast = cv2.convertScaleAbs(np.sqrt(np.vecdot(offset, offset) / 3))
    _, silhouette = cv2.threshold(contrast, 0, 1, cv2.THRESH_OTSU)
    invariants = cv2.HuMoments(cv2.moments(silhouette)).ravel()
    invariants[6] = abs(invariants[6])  # its sign only tells a mirror image
    return np.sign(invariants) * np.abs(invariants) ** (1 / _DEGREES)

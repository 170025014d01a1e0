"""What a classifier, a dataset and an augmentation have. `contracts` says how to read these."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

import numpy as np

from aeroexp.io.depth import Range
from aeroexp.tasks import base
from aeroexp.tasks.classification.images import Images, Item
from aeroexp.trainers.trainer import Trainer


class Classifier(base.MayBeRandom, Protocol):
    """Images are `uint8` RGB arrays of any size. One of the two kinds of score is needed."""

    classes_: np.ndarray = np.empty(0)  # set by `fit`, in the order of the score columns
    draws_epochs: bool = False  # True if `fit` asks for fresh images with `images.epoch(n)`
    predicts_top_score: bool = False  # set by aeroexp, for a subclass of `TopScore`

    @abstractmethod
    def fit(
        self,
        images: Images,
        labels: np.ndarray,  # as in `Samples`
        *,
        validation: tuple[Images, np.ndarray] | None = None,
        groups: np.ndarray | None = None,  # each image's group of near-copies
        validation_groups: np.ndarray | None = None,
        trainer: Trainer | None = None,  # has the seed, logs curves and trains Lightning modules
    ) -> object: ...

    @abstractmethod
    def predict(self, images: Images) -> np.ndarray:
        """One of `classes_` for each image."""

    def predict_proba(self, images: Images) -> np.ndarray:
        """(images, classes)."""
        return self.decision_function(images)

    def decision_function(self, images: Images) -> np.ndarray:
        """(images, classes), higher for a likelier class. For two classes, (images,) will do."""
        raise NotImplementedError

    def diagnose(self, images: Images, labels: np.ndarray) -> Mapping[str, np.ndarray]:
        """Further columns of the predictions, each (images,)."""
        return {}

    def exhibits(self, images: Images) -> Mapping[str, np.ndarray]:
        """Arrays for figures, made from four clean test images."""
        return {}

    def scalars(self) -> Mapping[str, float]:
        """Numbers to log with the run."""
        return {}


class Samples(NamedTuple):
    images: Images
    labels: np.ndarray  # class names (n,), or (n, classes) of 1 present, 0 absent, -1 ignored
    units: np.ndarray


class Dataset(base.Dataset, Protocol):
    """`FileDataset` and `GeneratedDataset` supply all of this."""

    ap_variant: Literal["all-point", "11-point"]

    @property
    @abstractmethod
    def classes(self) -> list[str]: ...

    @property
    @abstractmethod
    def pixel_ranges(self) -> dict[str, Range]:
        """How its images of more than 8 bits are scaled."""

    @abstractmethod
    def part(self, name: str) -> Samples:
        """`train`, `val` or `test`."""


class Augmentation(base.HasConditions, base.MayBeRandom, Protocol):
    changes_training: bool = True  # False to train as without an augmentation
    copies: int = 1  # the epochs that a method gets at once, unless it `draws_epochs`
    validation_conditions: Sequence[str] = (base.CLEAN,)  # each validation image gets one

    @abstractmethod
    def train(self, item: Item, epoch: int) -> Item:
        """The image as training sees it in one epoch."""

    @abstractmethod
    def test(self, item: Item, condition: str) -> Item:
        """The image under a condition. It must be the same for every method, in any order."""

"""Classification: fit once on the training part, then label a part under each condition."""

import sys
from pkgutil import resolve_name
from typing import Any, cast

import numpy as np
import pandas as pd

from aeroexp.clock import Stopwatch, paused
from aeroexp.errors import UserError
from aeroexp.provenance.sources import is_own, is_users
from aeroexp.tasks.base import CLEAN, Attachments, Part, Task, conditions_of, set_apart
from aeroexp.tasks.classification.conditions import for_testing, for_training
from aeroexp.tasks.classification.corrupted import CorruptedImages
from aeroexp.tasks.classification.exhibits import evenly, exhibits_of
from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.metrics import METRICS, SCORE, TRUTH
from aeroexp.tasks.classification.protocols import Augmentation, Classifier, Dataset, Samples
from aeroexp.tasks.classification.scoring import TopScore, classify, require_consistent
from aeroexp.tasks.classification.subset import FewerImages
from aeroexp.tasks.contracts import adapt, require
from aeroexp.tasks.corruption import CustomCorruption
from aeroexp.tasks.subsets import Sizes
from aeroexp.trainers.trainer import Trainer

_FIRST_COLUMNS = ["item", "path", "unit", "condition", "label", "predicted", "latency_ms"]
_TIMED = 30  # images whose latency is taken, shared among the conditions
_SHOWN = 4  # images that a method's `exhibits` gets


class Classification(Task[Classifier, Dataset, Augmentation]):
    name = "classification"
    metrics = METRICS
    protocols = Classifier, Dataset, Augmentation

    def adopt(self, method: object) -> object:
        # The wrappers are imported by name, so that only the runs that use one depend on it.
        torch = sys.modules.get("torch")
        if torch and isinstance(method, torch.nn.Module) and not hasattr(method, "fit"):
            wrapper = resolve_name(f"{__package__}.networks.classifier:NetworkClassifier")
            return wrapper.around(method)
        if _expects_vectors(method):
            return resolve_name(f"{__package__}.methods.estimator:OnFeatures")(method)
        return method

    def check_method(self, method: object) -> Classifier:
        top_score = getattr(type(method), "predict", None) is TopScore.predict
        classifier = adapt(method, Classifier, "a classifier", predicts_top_score=top_score)
        if not hasattr(method, "decision_function"):
            require(method, "a classifier without decision_function", "predict_proba(images)")
        return classifier

    def corrupting(self, corruption: CustomCorruption) -> object:
        return CorruptedImages(corruption)

    def narrowed(self, dataset: Dataset, sizes: Sizes, seed: int) -> Dataset:
        return cast(Dataset, FewerImages(dataset, sizes, seed))

    def fit(
        self,
        method: Classifier,
        dataset: Dataset,
        augmentation: Augmentation | None,
        trainer: Trainer,
    ) -> bool:
        (images, labels, units), val = dataset.part("train"), dataset.part("val")
        if augmentation is not None and not augmentation.changes_training:
            with paused():  # a fault in it should not wait for the end of the training
                augmentation.test(images.items[0], augmentation.conditions[-1]).load()
        elif augmentation is not None:
            images = for_training(augmentation, images)
            if not method.draws_epochs:
                epochs = range(augmentation.copies)
                images = Images(item for epoch in epochs for item in images.epoch(epoch).items)
                labels, units = (np.concatenate([each] * len(epochs)) for each in (labels, units))
        spread = _validation_conditions(augmentation, len(val.images))
        validation = (for_testing(augmentation, val.images, spread), val.labels) if spread else None
        groups = {"groups": units, "validation_groups": val.units if spread else None}
        trainer.fit(method, (images, labels), validation, **groups)

        learnt = () if method.classes_ is None else method.classes_
        if labels.ndim == 2 and len(learnt) == len(dataset.classes):
            numbered = sorted(learnt) == list(range(len(learnt)))
            method.classes_ = np.array(dataset.classes)[list(learnt) if numbered else slice(None)]
        elif sorted(map(str, learnt)) != sorted(dataset.classes):
            raise UserError(
                f"{type(method).__name__}.fit must set `classes_` to the classes that it was "
                "given, in the order of its score columns."
            )
        return True

    def evaluate(
        self, method: Classifier, dataset: Dataset, augmentation: Augmentation | None, part: Part
    ) -> pd.DataFrame:
        """A test image is seen under every condition, and a validation image under one."""
        samples = dataset.part(part)
        if not (count := len(samples.images)):
            return pd.DataFrame()
        if part == "val":
            rounds, timed = [_validation_conditions(augmentation, count)], 0
        else:
            rounds = [[condition] * count for condition in conditions_of(augmentation)]
            timed = max(_TIMED // len(rounds), 5)
        known = _known(samples, dataset)
        tables = []
        for conditions in rounds:
            images = for_testing(augmentation, samples.images, conditions)
            answers = _answers(method, images, samples.labels, timed)
            tables.append(known.assign(condition=conditions).join(answers))
        table = pd.concat(tables, ignore_index=True)
        return table[_FIRST_COLUMNS + [name for name in table if name not in _FIRST_COLUMNS]]

    def attachments(
        self,
        method: Classifier,
        dataset: Dataset,
        augmentation: Augmentation | None,
        predictions: pd.DataFrame,
    ) -> Attachments:
        images = dataset.part("test").images
        exhibits = exhibits_of(images, augmentation, predictions)
        shown = images[evenly(len(images), _SHOWN)]
        exhibits |= method.exhibits(for_testing(augmentation, shown, [CLEAN] * len(shown)))
        return Attachments(dict(method.scalars()), exhibits, pixel_ranges=dataset.pixel_ranges)


def _expects_vectors(model: Any) -> bool:
    """True of an estimator whose `fit` is a library's. One that the user wrote gets images."""
    if not hasattr(model, "get_params") or not hasattr(model, "fit"):
        return False
    if steps := getattr(model, "steps", None):  # a pipeline takes what its first step takes
        return _expects_vectors(steps[0][1])
    module = getattr(model.fit, "__module__", "__main__")
    return not is_own(module) and not is_users(module)


def _validation_conditions(augmentation: Augmentation | None, count: int) -> list[str]:
    """One for each image. They are not `conditions`, which must have no effect on a fit."""
    names = [CLEAN] if augmentation is None else list(augmentation.validation_conditions)
    return [names[i % len(names)] for i in range(count)]


def _known(samples: Samples, dataset: Dataset) -> pd.DataFrame:
    """The columns that do not depend on the method."""
    ids, labels, truth = [item.id for item in samples.images.items], samples.labels, {}
    if labels.ndim == 2:
        truth = {
            TRUTH + name: column for name, column in zip(dataset.classes, labels.T, strict=True)
        }
        labels = np.array([", ".join(np.array(dataset.classes)[row == 1]) for row in labels])
    columns = {"item": ids, "path": ids, "unit": samples.units, "label": labels}
    return pd.DataFrame({**columns, "ap_variant": dataset.ap_variant, **truth})


def _answers(method: Classifier, images: Images, labels: np.ndarray, timed: int) -> pd.DataFrame:
    predicted, scores = classify(method, images)
    require_consistent(method, predicted, scores)
    taken = {*_FIRST_COLUMNS, "ap_variant", SCORE[:-1], TRUTH[:-1]}
    diagnosis = set_apart(method.diagnose(images, labels), taken)
    latencies = _latencies(method, images, timed)
    table = pd.DataFrame({"predicted": predicted.astype(str), "latency_ms": latencies, **diagnosis})
    return table.join(pd.DataFrame(scores, columns=[f"{SCORE}{name}" for name in method.classes_]))


def _latencies(method: Classifier, images: Images, count: int) -> np.ndarray:
    """Milliseconds for single, decoded images, which bypass every cache; NaN for the rest."""
    latencies = np.full(len(images), np.nan)
    rows = evenly(len(images), count)
    for row in [*rows[:1], *rows]:  # the first is a warm-up, and is timed again
        single = Images.of([images[row]])
        with Stopwatch() as watch:
            method.predict(single)
        latencies[row] = watch.seconds * 1000
    return latencies

"""Classification: fit once on the training part, then label a part under each condition."""

import inspect
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from aeroexp.clock import Stopwatch
from aeroexp.errors import UserError
from aeroexp.provenance.sources import code_of, settings_digest
from aeroexp.tasks.base import CLEAN, Attachments, Part, Task, require, set_apart
from aeroexp.tasks.classification.exhibits import evenly, exhibits_of, under
from aeroexp.tasks.classification.images import Images, Item, derived
from aeroexp.tasks.classification.metrics import METRICS, SCORE, TRUTH
from aeroexp.tasks.classification.scoring import classify, require_consistent
from aeroexp.trainers.trainer import Trainer

_FIRST_COLUMNS = ["item", "path", "unit", "condition", "label", "predicted", "latency_ms"]
_TIMED = 30  # images whose latency is taken, shared among the conditions
_SHOWN = 4  # images that a method's `exhibits` gets


class Classification(Task):
    name = "classification"
    metrics = METRICS
    augmentation_interface = ("train(item, epoch)", "test(item, condition)")

    def adopt(self, method: Any) -> Any:
        torch = sys.modules.get("torch")
        if torch and isinstance(method, torch.nn.Module) and not hasattr(method, "fit"):
            from aeroexp.tasks.classification.networks.classifier import NetworkClassifier

            return NetworkClassifier(network=method)
        if _expects_vectors(method):
            from aeroexp.tasks.classification.methods.estimator import OnFeatures

            return OnFeatures(method)
        scores = "decision_function" if hasattr(method, "decision_function") else "predict_proba"
        calls = ("fit(images, labels)", "predict(images)", f"{scores}(images)")
        require(method, "a classifier", *calls)
        return method

    def fit(self, method: Any, dataset: Any, augmentation: Any, trainer: Trainer) -> bool:
        train, val = dataset.part("train"), dataset.part("val")
        images, labels, units = train.images, train.labels, train.units
        if augmentation is not None:
            maker = settings_digest(augmentation)

            def redraw(item: Item, epoch: int) -> Item:
                return derived(augmentation.train(item, epoch), item, maker, epoch)

            images = Images(images.items, redraw)
            if not getattr(method, "draws_epochs", False):
                epochs = range(getattr(augmentation, "copies", 1))
                images = Images(item for epoch in epochs for item in images.epoch(epoch).items)
                labels, units = (np.concatenate([each] * len(epochs)) for each in (labels, units))
        spread = _validation_conditions(augmentation, len(val.images))
        validation = (under(augmentation, val.images, spread), val.labels) if spread else None
        offered = {"groups": units, "validation_groups": val.units if spread else None}
        wanted = offered.keys() & inspect.signature(method.fit).parameters.keys()
        trainer.fit(
            method, (images, labels), validation, **{name: offered[name] for name in wanted}
        )

        learnt = getattr(method, "classes_", None)
        if labels.ndim == 2 and learnt is not None and len(learnt) == len(dataset.classes):
            numbered = sorted(learnt) == list(range(len(learnt)))
            method.classes_ = np.array(dataset.classes)[list(learnt) if numbered else slice(None)]
        elif learnt is None or sorted(map(str, learnt)) != sorted(dataset.classes):
            raise UserError(
                f"{type(method).__name__}.fit must set `classes_` to the classes that it was "
                "given, in the order of its score columns."
            )
        return True

    def evaluate(self, method: Any, dataset: Any, augmentation: Any, part: Part) -> pd.DataFrame:
        """A test image is seen under every condition, and a validation image under one."""
        samples = dataset.part(part)
        if not (count := len(samples.images)):
            return pd.DataFrame()
        if part == "val":
            rounds, timed = [_validation_conditions(augmentation, count)], 0
        else:
            rounds = [[condition] * count for condition in _conditions(augmentation)]
            timed = max(_TIMED // len(rounds), 5)
        known = _known(samples, dataset)
        tables = [
            known.assign(condition=conditions).join(
                _answers(
                    method, under(augmentation, samples.images, conditions), samples.labels, timed
                )
            )
            for conditions in rounds
        ]
        table = pd.concat(tables, ignore_index=True)
        return table[_FIRST_COLUMNS + [name for name in table if name not in _FIRST_COLUMNS]]

    def attachments(
        self, method: Any, dataset: Any, augmentation: Any, predictions: pd.DataFrame
    ) -> Attachments:
        images = dataset.part("test").images
        exhibits = exhibits_of(images, augmentation, predictions)
        if hasattr(method, "exhibits"):
            shown = images[evenly(len(images), _SHOWN)]
            exhibits |= method.exhibits(under(augmentation, shown, [CLEAN] * len(shown)))
        scalars = method.scalars() if hasattr(method, "scalars") else {}
        return Attachments(scalars, exhibits, pixel_ranges=dataset.pixel_ranges)


def _expects_vectors(method: Any) -> bool:
    """True of an estimator whose `fit` is a library's. One that the user wrote gets images."""
    if not hasattr(method, "get_params") or not hasattr(method, "fit"):
        return False
    if steps := getattr(method, "steps", None):  # a pipeline takes what its first step takes
        return _expects_vectors(steps[0][1])
    module = getattr(method.fit, "__module__", "__main__")
    code = code_of([module])
    return bool(code.libraries) and not code.files


def _conditions(augmentation: Any) -> Sequence[str]:
    return [CLEAN] if augmentation is None else list(augmentation.conditions)


def _validation_conditions(augmentation: Any, count: int) -> list[str]:
    """One for each image. They are not `conditions`, which must have no effect on a fit."""
    names = list(getattr(augmentation, "validation_conditions", [CLEAN]))
    return [names[i % len(names)] for i in range(count)]


def _known(samples: Any, dataset: Any) -> pd.DataFrame:
    """The columns that do not depend on the method."""
    ids, labels, truth = [item.id for item in samples.images.items], samples.labels, {}
    if labels.ndim == 2:
        truth = {
            TRUTH + name: column for name, column in zip(dataset.classes, labels.T, strict=True)
        }
        labels = [", ".join(np.array(dataset.classes)[row == 1]) for row in labels]
    columns = {"item": ids, "path": ids, "unit": samples.units, "label": labels}
    return pd.DataFrame({**columns, "ap_variant": dataset.ap_variant, **truth})


def _answers(method: Any, images: Images, labels: np.ndarray, timed: int) -> pd.DataFrame:
    predicted, scores = classify(method, images)
    require_consistent(method, predicted, scores)
    diagnosis = method.diagnose(images, labels) if hasattr(method, "diagnose") else {}
    diagnosis = set_apart(diagnosis, {*_FIRST_COLUMNS, "ap_variant", SCORE[:-1], TRUTH[:-1]})
    latencies = _latencies(method, images, timed)
    table = pd.DataFrame({"predicted": predicted.astype(str), "latency_ms": latencies, **diagnosis})
    return table.join(pd.DataFrame(scores, columns=[f"{SCORE}{name}" for name in method.classes_]))


def _latencies(method: Any, images: Images, count: int) -> np.ndarray:
    """Milliseconds for single, decoded images, which bypass every cache; NaN for the rest."""
    latencies = np.full(len(images), np.nan)
    rows = evenly(len(images), count)
    for row in [*rows[:1], *rows]:  # the first is a warm-up, and is timed again
        single = Images.of([images[row]])
        with Stopwatch() as watch:
            method.predict(single)
        latencies[row] = watch.seconds * 1000
    return latencies

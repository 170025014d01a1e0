"""Between labels and scores: what classifiers, the task and `aeroexp predict` share."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from aeroexp.errors import UserError
from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.protocols import Classifier

_ENOUGH, _AGREEMENT = 3, 0.9  # images, and their share, that show a fixed mismatch


def one_against_rest(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and targets (n, classes) that are 1 if present, 0 if absent, -1 if ignored."""
    labels = np.asarray(labels)
    if labels.ndim == 2:
        return np.arange(labels.shape[1]), labels.astype(np.int8)
    classes = np.unique(labels)
    return classes, (labels[:, None] == classes).astype(np.int8)


class TopScore:
    """A classifier whose answer is its highest score, so that one pass gives both."""

    classes_: np.ndarray

    def predict(self: Any, images: Iterable[np.ndarray]) -> np.ndarray:
        score = getattr(self, "predict_proba", None) or self.decision_function
        return np.asarray(self.classes_)[per_class(score(Images.of(images))).argmax(axis=1)]


def per_class(scores: np.ndarray) -> np.ndarray:
    """scikit-learn gives one score an image for two classes."""
    return (
        np.column_stack([np.negative(scores), scores])
        if np.ndim(scores) == 1
        else np.asarray(scores)
    )


def classify(method: Classifier, images: Images) -> tuple[np.ndarray, np.ndarray]:
    """Each image's class, and its scores in the order of `method.classes_`."""
    classes, owner = np.asarray(method.classes_), type(method).__name__
    scores, call = per_class(method.predict_proba(images)), "predict_proba or decision_function"
    if scores.shape != (len(images), len(classes)):
        raise UserError(
            f"{owner}.{call} gave the shape {scores.shape} for {len(images)} images and "
            f"{len(classes)} classes. It needs a row an image and a column a class."
        )
    if np.isnan(scores).any():
        raise UserError(f"{owner}.{call} gave NaN. Has its training diverged?")
    top = classes[scores.argmax(axis=1)]
    if method.predicts_top_score:
        return top, scores
    answers = np.asarray(method.predict(images))
    if answers.shape == scores.shape:  # several labels an image
        return top, scores
    if answers.shape != top.shape or not set(answers.tolist()) <= set(classes.tolist()):
        raise UserError(f"{owner}.predict must give one of its `classes_` for each image.")
    return answers, scores


def require_consistent(method: Classifier, answers: np.ndarray, scores: np.ndarray) -> None:
    """Refuse scores whose columns are not in the order of `classes_`, or that run backwards.

    A method may answer with another class than its highest score, by a threshold say. But then
    it still gives that class wherever its score is highest, or only there.
    """
    classes = np.asarray(method.classes_)
    given = answers[:, None] == classes
    highest = scores == scores.max(axis=1, keepdims=True)
    never_both = given.any(axis=0) & highest.any(axis=0) & ~(given & highest).any(axis=0)
    wrong = given[:, never_both].any(axis=1)
    if wrong.sum() < min(len(answers), _ENOUGH):
        return
    lowest = scores == scores.min(axis=1, keepdims=True)
    reordered = (given.T.astype(int) @ highest).max(axis=1).sum()  # agreement, at best
    if max(reordered, (given & lowest).sum()) >= _AGREEMENT * len(answers):
        first = wrong.argmax()
        raise UserError(
            f"The scores of {type(method).__name__} contradict its `predict`: it answers "
            f"'{answers[first]}' where '{classes[scores[first].argmax()]}' scores highest. Give "
            "the columns in the order of `classes_`, with higher scores for likelier classes."
        )

"""Accuracy and mean average precision, from the predictions alone.

Beside `label` and `predicted` there is a column `score/CLASS` for each class. Multi-label data
also have `truth/CLASS`: 1 present, 0 absent, -1 ignored.
"""

import numpy as np
import pandas as pd

from aeroexp.tasks.metrics import SHARE, Metric, Weigh, weighted_mean

SCORE, TRUTH = "score/", "truth/"


def classes_in(predictions: pd.DataFrame) -> list[str]:
    return [name.removeprefix(SCORE) for name in predictions.columns if name.startswith(SCORE)]


def scores_in(predictions: pd.DataFrame) -> np.ndarray:
    return predictions[[SCORE + name for name in classes_in(predictions)]].to_numpy()


def truth_in(predictions: pd.DataFrame) -> np.ndarray:
    """(rows, classes), as the `truth/` columns are."""
    classes = classes_in(predictions)
    if TRUTH + classes[0] in predictions:
        return predictions[[TRUTH + name for name in classes]].to_numpy()
    codes = pd.Index(classes).get_indexer(predictions["label"])
    return (codes[:, None] == np.arange(len(classes))).astype(np.int8)


def hits(predictions: pd.DataFrame) -> np.ndarray:
    """1 where the predicted class is in the image, 0 where not, NaN where it is marked ignored."""
    chosen = pd.Index(classes_in(predictions)).get_indexer(predictions["predicted"])
    found = truth_in(predictions)[np.arange(len(chosen)), chosen]
    return np.where(found < 0, np.nan, found)


def accuracy(predictions: pd.DataFrame, weigh: Weigh) -> np.ndarray:
    return weighted_mean(pd.Series(hits(predictions)), predictions["unit"], weigh)


def balanced_accuracy(predictions: pd.DataFrame, weigh: Weigh) -> np.ndarray:
    """The mean over the classes of the accuracy on each one's images."""
    codes, weights = _unit_weights(predictions, weigh)
    hit = hits(predictions)
    rows, classes = np.nonzero((truth_in(predictions) == 1) & ~np.isnan(hit)[:, None])
    right = hit[rows] == 1
    count = len(classes_in(predictions))
    seen = _totals(classes, codes[rows], count, weights)
    correct = _totals(classes[right], codes[rows][right], count, weights)
    with np.errstate(invalid="ignore"):
        return _mean_of_defined(correct / seen)


def mean_average_precision(predictions: pd.DataFrame, weigh: Weigh) -> np.ndarray:
    """The mean one-against-rest AP, in the variant that the column `ap_variant` names."""
    codes, weights = _unit_weights(predictions, weigh)
    eleven_point = (predictions["ap_variant"] == "11-point").all()
    per_class = [
        average_precision(
            score[truth >= 0], truth[truth >= 0] == 1, codes[truth >= 0], weights, eleven_point
        )
        for score, truth in zip(scores_in(predictions).T, truth_in(predictions).T, strict=True)
    ]
    return _mean_of_defined(np.array(per_class))


def average_precision(
    scores: np.ndarray,
    positive: np.ndarray,
    units: np.ndarray,
    weights: np.ndarray,
    eleven_point: bool = False,
) -> np.ndarray:
    """AP in each draw. Row i weighs `weights[units[i]]`; `weights` is (units, draws).

    Recall moves only at a positive's score, so only those are thresholds. Tied rows enter together.
    """
    thresholds = np.unique(-scores[positive])
    if not len(thresholds):
        return np.full(weights.shape[1], np.nan)
    steps = np.searchsorted(thresholds, -scores)
    reached = steps < len(thresholds)
    gained = _totals(steps[positive], units[positive], len(thresholds), weights)
    retrieved = _totals(steps[reached], units[reached], len(thresholds), weights).cumsum(axis=0)
    found = gained.cumsum(axis=0)
    precision = found / np.where(retrieved > 0, retrieved, 1)
    positives = np.where(found[-1] > 0, found[-1], np.nan)
    if not eleven_point:
        return (precision * gained).sum(axis=0) / positives
    best_from_here = np.maximum.accumulate(precision[::-1])[::-1]
    first = np.array([(found * 10 < tenths * positives - 1e-9).sum(axis=0) for tenths in range(11)])
    return np.where(positives > 0, np.take_along_axis(best_from_here, first, 0).mean(0), np.nan)


def _unit_weights(predictions: pd.DataFrame, weigh: Weigh) -> tuple[np.ndarray, np.ndarray]:
    """For a mean over classes, in which an image of a rare class counts for more."""
    codes, units = pd.factorize(predictions["unit"], sort=True)
    present = truth_in(predictions) == 1
    sizes = np.bincount(codes, present @ (1 / np.maximum(present.sum(axis=0), 1)))
    return codes, np.ascontiguousarray(weigh(np.asarray(units), sizes).T, float)


def _totals(bins: np.ndarray, units: np.ndarray, count: int, weights: np.ndarray) -> np.ndarray:
    """(count, draws): the weight of the rows in each bin."""
    if weights.shape[1] == 1:
        return np.bincount(bins, weights[units, 0], count)[:, None]
    from scipy.sparse import coo_array

    return coo_array((np.ones(len(bins)), (bins, units)), (count, len(weights))) @ weights


def _mean_of_defined(per_class: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.nansum(per_class, axis=0) / np.isfinite(per_class).sum(axis=0)


METRICS = {
    "accuracy": Metric(
        "Accuracy", accuracy, bounds=SHARE, meaning="the share of images given their true class"
    ),
    "balanced_accuracy": Metric(
        "Balanced accuracy",
        balanced_accuracy,
        bounds=SHARE,
        meaning="the mean of the classes' accuracies",
    ),
    "map": Metric(
        "MAP",
        mean_average_precision,
        bounds=SHARE,
        needs_all_items=True,
        meaning="mean average precision, or how well each class's images are ranked first",
    ),
}

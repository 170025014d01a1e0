"""How the OTB benchmark scores each frame."""

import numpy as np

from aeroexp.io.boxes import blank_empty
from aeroexp.tasks.tracking.geometry import centre_error, overlap
from aeroexp.tasks.tracking.trials import Trial

OVERLAPS = np.arange(21) / 20  # the thresholds of the success plot
DISTANCES = np.arange(51)  # and of the precision plot, in pixels


def judge(trial: Trial) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The boxes as they are scored, their overlaps and their centre errors, NaN if unscored."""
    truth = trial.target.boxes[trial.start :]
    boxes = blank_empty(trial.boxes)
    if np.isnan(boxes[0, 0]):
        boxes[0] = truth[0]
    reported = np.where(np.isnan(boxes[:, 0]), 0, np.arange(len(boxes)))
    boxes = boxes[np.maximum.accumulate(reported)]  # no answer repeats the last one
    boxes[0] = truth[0]
    overlaps, errors = overlap(boxes, truth), centre_error(boxes, truth)
    if trial.target.waived is not None:
        waived = trial.target.waived[trial.start :]
        overlaps[waived] = errors[waived] = 0
    return boxes, overlaps, errors


def success(overlaps: np.ndarray) -> np.ndarray:
    """The share of the thresholds that each overlap is strictly above. Its mean is the AUC."""
    return np.where(np.isnan(overlaps), np.nan, np.searchsorted(OVERLAPS, overlaps) / len(OVERLAPS))


def precision(errors: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(errors), np.nan, errors <= 20)


def metric_name(protocol: str, measure: str) -> str:
    return measure if protocol == "ope" else f"{protocol}_{measure}"

"""How well patches were located."""

from functools import partial

import numpy as np
import pandas as pd

from aeroexp.tasks import metrics
from aeroexp.tasks.metrics import POSITIVE, SHARE, Metric, Weigh, column_mean, column_quantile

TOLERANCE_PX = 5.0  # a patch is matched if it is found at most this far from its true place


def _mean_over_scenes(predictions: pd.DataFrame, weigh: Weigh) -> np.ndarray:
    """Each scene counts alike, so that one long video does not decide."""
    rates = predictions.groupby("unit")["matched"].mean()
    return metrics.weighted_mean(rates, rates.index.to_series(), weigh)


METRICS = {
    "match_rate": Metric(
        "Share within 5 px",
        partial(column_mean, "matched"),
        bounds=SHARE,
        meaning="the share of patches found at most 5 px from their true place",
    ),
    "error_median_px": Metric(
        "Median error",
        partial(column_quantile, "error_px", 0.5),
        higher_is_better=False,
        digits=1,
        bounds=POSITIVE,
        unit="px",
        meaning="the distance from where a patch was found to its true place",
    ),
    "scene_match_rate": Metric(
        "Share within 5 px, by scene",
        _mean_over_scenes,
        bounds=SHARE,
        meaning="the mean of the scenes' shares, so that a long video counts as one",
    ),
}

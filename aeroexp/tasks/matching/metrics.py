"""How well patches were located."""

from functools import partial

from aeroexp.tasks.metrics import POSITIVE, SHARE, Metric, column_mean, column_quantile

TOLERANCE_PX = 5.0  # a patch is matched if it is found at most this far from its true place

METRICS = {
    "match_rate": Metric("Within 5 px", partial(column_mean, "matched"), bounds=SHARE),
    "error_median_px": Metric(
        "Median error (px)",
        partial(column_quantile, "error_px", 0.5),
        higher_is_better=False,
        digits=1,
        bounds=POSITIVE,
    ),
}

"""The few small pictures that a run keeps for its figures.

They are named after a row of the predictions: `patch_7`, `visible_7` and `infrared_7`. The last
two are shrunk, and `extent_7` is their true (width, height).
"""

from collections.abc import Callable

import cv2
import numpy as np
import pandas as pd

from aeroexp.tasks.matching.queries import Query

_SIDE = 320
_SCENES, _PLACES, _MISSES = 2, 4, 4


def first_frames(predictions: pd.DataFrame) -> pd.DataFrame:
    """The rows of each scene's first test frame."""
    frames = predictions["item"].str.rpartition("#")[0]
    return predictions[frames == frames.groupby(predictions["unit"]).transform("first")]


def shown(predictions: pd.DataFrame) -> pd.DataFrame:
    """The rows of the patches that figures and tables show: a few from each of two scenes."""
    rows = first_frames(predictions)
    rows = rows[rows["unit"].isin(rows["unit"].unique()[:_SCENES])]
    items = rows.drop_duplicates("item").groupby("unit").head(_PLACES)["item"]
    return rows[rows["item"].isin(items)]


def studied(predictions: pd.DataFrame) -> pd.DataFrame:
    """A row for each of the three patches that a method's `scalars` gets."""
    return shown(predictions).drop_duplicates("item").head(3)


def misses(predictions: pd.DataFrame) -> pd.DataFrame:
    """The furthest misses, one a scene."""
    missed = predictions[~predictions["matched"]]
    worst_first = missed.sort_values("error_px", ascending=False, kind="stable")
    return worst_first.drop_duplicates("unit").head(_MISSES)


class Exhibits:
    def __init__(self, predictions: pd.DataFrame) -> None:
        self._scenes = shown(predictions).drop_duplicates("unit").index
        self._misses = misses(predictions).index
        self._rows = predictions.loc[shown(predictions).index.union(self._misses)]
        self.items = list(self._rows["item"].unique())
        self.studied = list(studied(predictions)["item"])

    def pictures(self, query_of: Callable[[str, str], Query]) -> dict[str, np.ndarray]:
        """`query_of(item, condition)` is the query as the method got it."""
        pictures = {}
        for row, (item, condition) in self._rows[["item", "condition"]].iterrows():
            query = query_of(item, condition)
            pictures[f"patch_{row}"] = _small(query.patch())
            if row in self._scenes or row in self._misses:
                pictures[f"visible_{row}"] = _small(query.visible)
                pictures[f"extent_{row}"] = np.array(query.visible.shape[1::-1])
            if row in self._scenes:
                pictures[f"infrared_{row}"] = _small(query.infrared)
        return pictures


def _small(image: np.ndarray) -> np.ndarray:
    scale = min(_SIDE / max(image.shape[:2]), 1.0)
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)

"""The few small pictures that a run keeps for its figures."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from aeroexp.tasks.classification.conditions import for_testing
from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.metrics import hits, scores_in, truth_in
from aeroexp.tasks.classification.protocols import Augmentation
from aeroexp.vision.resizing import square

_SIZE = 96
_PER_CONDITION, _CLASSES, _WORST = 3, 8, 8


def evenly(count: int, wanted: int) -> list[int]:
    """Up to `wanted` positions, spread over `count`."""
    return np.linspace(0, count - 1, min(wanted, count)).astype(int).tolist()


def exhibits_of(
    images: Images, augmentation: Augmentation | None, predictions: pd.DataFrame
) -> dict[str, np.ndarray]:
    """Stacks of thumbnails: `sample/CONDITION`, `samples/images` and `worst/images`.

    `samples/labels` captions the second, and `worst/captions` the third.
    """
    position = {item.id: i for i, item in enumerate(images.items)}

    def pictures(rows: pd.DataFrame) -> Images:
        return images[[position[item] for item in rows["item"]]]

    shown = images[evenly(len(images), _PER_CONDITION)]
    exhibits = {
        f"sample/{name}": _stack(for_testing(augmentation, shown, [name] * len(shown)))
        for name in predictions["condition"].unique()
    }
    single = predictions[(truth_in(predictions) == 1).sum(axis=1) == 1].drop_duplicates("label")
    single = single.iloc[evenly(len(single), _CLASSES)]
    worst = _worst(predictions)
    captions = [
        f"{row.label}\nas {row.predicted}" + ("" if augmentation is None else f"\n{row.condition}")
        for row in worst[["label", "predicted", "condition"]].itertuples()
    ]
    return exhibits | {
        "samples/images": _stack(pictures(single)),
        "samples/labels": np.array(single["label"].tolist(), str),
        "worst/images": _stack(for_testing(augmentation, pictures(worst), worst["condition"])),
        "worst/captions": np.array(captions, str),
    }


def _worst(predictions: pd.DataFrame) -> pd.DataFrame:
    """The mistakes in which the true class trails furthest, one for each unit."""
    scores = np.nan_to_num(scores_in(predictions).astype(float), posinf=1e30, neginf=-1e30)
    lead = scores.max(axis=1) - np.where(truth_in(predictions) == 1, scores, -np.inf).max(axis=1)
    order = np.argsort(-lead, kind="stable")
    wrong = order[hits(predictions)[order] == 0]
    return predictions.iloc[wrong].drop_duplicates("unit").head(_WORST)


def _stack(images: Sequence[np.ndarray]) -> np.ndarray:
    thumbnails = np.array([square(image, _SIZE) for image in images], np.uint8)
    return thumbnails.reshape(-1, _SIZE, _SIZE, 3)

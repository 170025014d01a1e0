"""The few small pictures that a run keeps for its figures."""

import numpy as np
import pandas as pd

from aeroexp.io.thumbnails import as_jpeg
from aeroexp.provenance.cache import Stage
from aeroexp.tasks.classification.conditions import for_testing
from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.metrics import hits, scores_in, truth_in
from aeroexp.tasks.classification.protocols import Augmentation
from aeroexp.vision.resizing import square

MISTAKE = "mistake/"
_SIZE = 96
_PER_CONDITION, _CLASSES, _WORST, _MISTAKES = 3, 8, 8, 40


def evenly(count: int, wanted: int) -> list[int]:
    """Up to `wanted` positions, spread over `count`."""
    return np.linspace(0, count - 1, min(wanted, count)).astype(int).tolist()


def exhibits_of(
    images: Images, augmentation: Augmentation | None, predictions: pd.DataFrame
) -> dict[str, np.ndarray]:
    """Stacks of thumbnails: `sample/CONDITION`, `samples/images` and `worst/images`.

    `samples/labels` captions the second, and `worst/captions` the third. `mistake/ROW` is a JPEG
    for each of the worst rows of the predictions.
    """
    position = {item.id: i for i, item in enumerate(images.items)}

    def pictures(rows: pd.DataFrame) -> Images:
        return images[[position[item] for item in rows["item"]]]

    def as_tested(rows: pd.DataFrame) -> np.ndarray:
        return _stack(for_testing(augmentation, pictures(rows), rows["condition"]))

    shown = images[evenly(len(images), _PER_CONDITION)]
    exhibits = {
        f"sample/{name}": _stack(for_testing(augmentation, shown, [name] * len(shown)))
        for name in predictions["condition"].unique()
    }
    single = predictions[(truth_in(predictions) == 1).sum(axis=1) == 1].drop_duplicates("label")
    single = single.iloc[evenly(len(single), _CLASSES)]
    wrong = predictions.iloc[worst_first(predictions)[: (hits(predictions) == 0).sum()]]
    worst, listed = wrong.drop_duplicates("unit").head(_WORST), wrong.head(_MISTAKES)
    for row, picture in zip(listed.index, as_tested(listed), strict=True):
        exhibits[f"{MISTAKE}{row}"] = as_jpeg(picture)
    captions = [
        f"{row.label}\nas {row.predicted}" + ("" if augmentation is None else f"\n{row.condition}")
        for row in worst[["label", "predicted", "condition"]].itertuples()
    ]
    return exhibits | {
        "samples/images": _stack(pictures(single)),
        "samples/labels": np.array(single["label"].tolist(), str),
        "worst/images": as_tested(worst),
        "worst/captions": np.array(captions, str),
    }


def worst_first(predictions: pd.DataFrame) -> np.ndarray:
    """The rows' positions: the mistakes, from where the true class trails most, then the rest."""
    scores = np.nan_to_num(scores_in(predictions).astype(float), posinf=1e30, neginf=-1e30)
    lead = scores.max(axis=1) - np.where(truth_in(predictions) == 1, scores, -np.inf).max(axis=1)
    return np.lexsort((-lead, hits(predictions) != 0))


def _stack(images: Images) -> np.ndarray:
    """The jobs of a sweep mostly show the same images, so the thumbnails are cached."""
    thumbnails = images.map(lambda image: square(image, _SIZE), Stage(__name__))
    return np.array(list(thumbnails), np.uint8).reshape(-1, _SIZE, _SIZE, 3)

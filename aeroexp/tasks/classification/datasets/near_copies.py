"""The near-copy groups of a dataset, found once."""

import numpy as np

from aeroexp.io.cache import Stage
from aeroexp.io.files import digest
from aeroexp.progress import progress
from aeroexp.resources import thread_map
from aeroexp.tasks.classification.images import Images

_AT_ONCE = 16  # classes


def near_copies(images: Images, labels: np.ndarray, threshold: float) -> np.ndarray:
    """For each image, the position of one member of its group.

    Only a copy with the same label can flatter a score, so each class is searched by itself.
    """

    def within(rows: np.ndarray) -> np.ndarray:
        from aeroexp.vision import copies  # scipy is slow to import, and the result mostly cached

        thumbnails = np.array(list(images[rows].map(copies.thumbnail)))
        return rows[copies.copy_groups(thumbnails, threshold)]

    def search() -> np.ndarray:
        classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        groups = np.empty(len(images), int)
        for start in progress(range(0, len(classes), _AT_ONCE), "near-copies"):
            some = classes[start : start + _AT_ONCE]
            groups[np.concatenate(some)] = np.concatenate(thread_map(within, some))
        return groups

    content = digest([item.key for item in images.items], labels.tolist())
    return Stage(__name__, threshold).one(content, search)

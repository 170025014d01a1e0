"""The near-copy groups of a dataset, found once."""

import numpy as np

from aeroexp.io.cache import Stage
from aeroexp.io.files import digest
from aeroexp.progress import progress
from aeroexp.tasks.classification.images import Images


def near_copies(images: Images, labels: np.ndarray, threshold: float) -> np.ndarray:
    """For each image, the position of one member of its group.

    Only a copy with the same label can flatter a score, so each class is searched by itself.
    """

    def search() -> np.ndarray:
        from aeroexp.vision import copies  # scipy is slow to import, and the result mostly cached

        groups = np.arange(len(images))
        for label in progress(np.unique(labels), "near-copies"):
            rows = np.flatnonzero(labels == label)
            thumbnails = np.array(list(images[rows].map(copies.thumbnail)))
            groups[rows] = rows[copies.copy_groups(thumbnails, threshold)]
        return groups

    content = digest([item.key for item in images.items], labels.tolist())
    return Stage(__name__, threshold).one(content, search)

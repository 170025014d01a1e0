"""The near-copies and clips of a dataset, found once."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from aeroexp.io.files import digest
from aeroexp.io.images import read_image
from aeroexp.progress import progress
from aeroexp.provenance.cache import Stage
from aeroexp.resources import thread_map
from aeroexp.tasks.classification.datasets.split_folders import part_of

_AT_ONCE = 64  # images


def copies_and_clips(
    table: pd.DataFrame, files: Sequence[Path], digests: Sequence[str], threshold: float
) -> np.ndarray:
    """(2, n): for each row the first of its copies, and the first frame of its clip."""
    items, labels = table["item"].tolist(), table["label"].tolist()

    def search() -> np.ndarray:
        from aeroexp.vision.near_copies import (
            groups,  # scipy is slow to import, and the result mostly cached
        )

        views = np.empty(len(files), groups.VIEW)
        for start in progress(range(0, len(files), _AT_ONCE), "near-copies"):
            some = slice(start, start + _AT_ONCE)
            views[some] = thread_map(
                lambda file: groups.view(read_image(file, stretch=True)), files[some]
            )
        paths = zip(*map(_ever_shorter, items, labels), strict=True)
        return groups.find_groups(views, list(dict.fromkeys(paths)), np.array(labels), threshold)

    return Stage(__name__, threshold).one(digest(digests, items, labels), search)


def _ever_shorter(item: str, label: str) -> tuple[str, str, str]:
    """The path, then without its split folder, then without its class folder as well."""
    *folders, name = item.split("/")
    unsplit = [folder for folder in folders if folder == label or not part_of(folder)]
    unlabelled = [folder for folder in unsplit if folder != label]
    return item, "/".join([*unsplit, name]), "/".join([*unlabelled, name])

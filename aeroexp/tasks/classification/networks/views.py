"""An image seen four ways. From above, each is as likely as the original; in a photograph, not."""

from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from aeroexp.provenance.sources import code_digest
from aeroexp.tasks.classification.images import Images, Item, derived


def views_of(images: Images, count: int) -> list[Images]:
    """The first `count` of: the images, mirrored in a diagonal, turned by half, and both."""
    others = (Images(_viewed(item, view) for item in images.items) for view in range(1, count))
    return [images, *others]


def worth_averaging(one: np.ndarray, four: np.ndarray, weights: np.ndarray) -> bool:
    """True unless four views raise the images' validation losses by over a standard error.

    Averaging helps wherever the views keep the class, but a small set often cannot show it.
    """
    rise = np.average(four - one, weights=weights)
    variance = np.average((four - one - rise) ** 2, weights=weights)
    return bool(rise <= np.sqrt(variance / weights.sum()))


def _viewed(item: Item, view: int) -> Item:
    viewed = replace(item, load=partial(_load, item, view))
    return derived(viewed, item, code_digest(__name__), view)


def _load(item: Item, view: int) -> np.ndarray:
    image = cv2.transpose(item.load()) if view % 2 else item.load()
    return cv2.flip(image, -1) if view > 1 else image

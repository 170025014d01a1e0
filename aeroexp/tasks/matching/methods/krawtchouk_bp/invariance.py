"""The changes under which the paper tabulates its invariants."""

from dataclasses import replace

import numpy as np

from aeroexp.tasks.matching.queries import Query
from aeroexp.vision.greyscale import grey

_SHIFT, _TURN, _ZOOM = 10, 10.0, 0.5  # pixels right and up, degrees clockwise, and a factor


def altered(query: Query) -> dict[str, np.ndarray]:
    """The patch under each change, by `case/change`.

    As an `object`, the whole patch moves on a zero background, which is what the theory covers.
    From the `scene`, it is cut afresh, so that content enters and leaves.
    """
    margin = query.size // 2
    alone = np.pad(grey(query.patch()), margin)
    whole = replace(query, infrared=alone, x=0, y=0, size=len(alone))
    images = {}
    for case, source in (("object", whole), ("scene", query)):
        images[f"{case}/original"] = source.patch()
        images[f"{case}/shifted"] = source.patch(dx=_SHIFT, dy=-_SHIFT)
        images[f"{case}/turned"] = replace(source, angle=_TURN).patch()
        images[f"{case}/halved"] = source.patch(zoom=_ZOOM)
    return images

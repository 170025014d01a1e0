"""How tightly features gather around their classes."""

import numpy as np

from aeroexp.vision.pca import principal_axes


def diagnosis(features: np.ndarray, labels: np.ndarray) -> dict[str, np.ndarray]:
    """For features (N, D): `spread`, `projection_x` and `projection_y`, each (N,).

    The mean of `spread` is the within-class variance over the total variance, so shrinking every
    feature gains nothing. The projection is on the first two principal axes, in the same unit.
    """
    centred = features - features.mean(axis=0, dtype=np.float64)
    centred /= np.sqrt(np.square(centred).sum(axis=1).mean()) or 1.0
    spread = np.empty(len(centred))
    for label in np.unique(labels):
        members = centred[labels == label]
        spread[labels == label] = np.square(members - members.mean(axis=0)).sum(axis=1)
    x, y = principal_axes(centred.T @ centred)[1][:2] @ centred.T
    return {"spread": spread, "projection_x": x, "projection_y": y}

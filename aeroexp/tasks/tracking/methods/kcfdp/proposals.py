"""Object proposals near a box, by EdgeBoxes (Zitnick and Dollár, ECCV 2014)."""

import math

import cv2
import numpy as np

from aeroexp.vision.edges.boundaries import normals, thin
from aeroexp.vision.edges.forest import Forest
from aeroexp.vision.patches import Pair, sample_patch, to_rgb

_SIDE = 96  # √area that the window is resampled to; a proposal has a few of its pixels to spare
_SHORTEST, _LONGEST = 16, 256


def edge_boxes(
    frame: np.ndarray, centre: Pair, size: Pair, window: float, forest: Forest, limit: int
) -> np.ndarray:
    """Up to `limit` boxes (x, y, w, h) in `window` times the target, best first: (N, 4).

    The settings are KCFDP's.
    """
    aspect, extent = size[0] / size[1], np.multiply(size, window)
    columns, rows = (
        min(max(round(_SIDE * math.sqrt(ratio)), _SHORTEST), _LONGEST)
        for ratio in (aspect, 1 / aspect)
    )
    patch = sample_patch(frame, centre, (extent[0], extent[1]), (rows, columns))
    edges = forest.edges(to_rgb(patch))
    finder = cv2.ximgproc.createEdgeBoxes(
        alpha=0.65,
        beta=0.75,
        minScore=0.0005,
        maxBoxes=limit,
        maxAspectRatio=1.5 * max(columns / rows, rows / columns),
        minBoxArea=0.3 * rows * columns / window**2,
        kappa=1.4,
    )
    boxes = np.reshape(finder.getBoundingBoxes(thin(edges), normals(edges))[0], (-1, 4))
    boxes = boxes * np.tile(extent / (columns, rows), 2)
    boxes[:, :2] += centre - extent / 2
    return boxes

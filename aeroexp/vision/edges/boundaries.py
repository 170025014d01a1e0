"""Boundary maps: making them, thinning them, and scoring them against people's."""

from collections.abc import Sequence

import cv2
import numpy as np

_LEVELS = np.linspace(0, 1, 101)[1:] ** 2  # thresholds, finest where maps are faint


def borders(segments: np.ndarray) -> np.ndarray:
    """The pixels whose right or lower neighbour is in another segment."""
    marked = np.zeros(segments.shape, bool)
    marked[:, :-1] = segments[:, :-1] != segments[:, 1:]
    marked[:-1] |= segments[:-1] != segments[1:]
    return marked


def gradient_magnitude(rgb: np.ndarray, sigma: float = 2.0) -> np.ndarray:
    """The classic edge map, which a learned one has to beat: float32 (H, W), at most about 1."""
    lab = cv2.cvtColor(rgb.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
    smooth = cv2.GaussianBlur(lab, (0, 0), sigma)
    dx, dy = cv2.Sobel(smooth, cv2.CV_32F, 1, 0), cv2.Sobel(smooth, cv2.CV_32F, 0, 1)
    return np.sqrt((dx * dx + dy * dy).sum(axis=2)) * np.float32(sigma / 300)


def normals(edges: np.ndarray) -> np.ndarray:
    """The angle across the ridge at each pixel, from the x axis towards y, in [0, π)."""
    smooth = cv2.GaussianBlur(edges, (0, 0), 1.5)
    xx, yy, xy = (cv2.Sobel(smooth, cv2.CV_32F, *order) for order in ((2, 0), (0, 2), (1, 1)))
    return cv2.phase(yy - xx, -2 * xy) / 2


def thin(edges: np.ndarray) -> np.ndarray:
    """Keep only the pixels that are highest across their ridge."""
    dx, dy = cv2.polarToCart(None, normals(edges))
    y, x = np.indices(edges.shape, np.float32)
    ahead, behind = (
        cv2.remap(edges, x + s * dx, y + s * dy, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for s in (1, -1)
    )
    return np.where(edges >= np.maximum(ahead, behind), edges, 0)


def boundary_f(
    maps: Sequence[np.ndarray], truths: Sequence[np.ndarray], tolerance: float = 0.0075
) -> float:
    """The F-measure of thin edge maps, at the one threshold that is best for all (ODS).

    A truth is boolean, (people, H, W). A pixel is matched by any within `tolerance` of the
    diagonal; BSDS matches one to one, which is slower and gives lower figures.
    """
    counts = np.zeros((4, len(_LEVELS)))
    for edges, people in zip(maps, truths, strict=True):
        radius = max(tolerance * np.hypot(*edges.shape), 1.5)
        steps = np.arange(-int(radius), int(radius) + 1)
        disc = (np.hypot(steps[:, None], steps) <= radius).view(np.uint8)
        near_truth = cv2.dilate(people.any(axis=0).view(np.uint8), disc) > 0
        found = np.broadcast_to(cv2.dilate(edges, disc), people.shape)[people]
        for row, values in enumerate((edges[near_truth], edges[edges > 0], found)):
            counts[row] += len(values) - np.searchsorted(np.sort(values), _LEVELS)
        counts[3] += people.sum()
    precision, recall = counts[::2] / np.maximum(counts[1::2], 1)
    return float((2 * precision * recall / np.maximum(precision + recall, 1e-12)).max())

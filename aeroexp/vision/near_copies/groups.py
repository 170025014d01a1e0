"""Which images of a dataset are copies of each other, and which are frames of one clip."""

from collections.abc import Callable, Sequence
from functools import partial

import cv2
import numpy as np
import pandas as pd

from aeroexp.resources import thread_map
from aeroexp.vision.components import linked
from aeroexp.vision.greyscale import grey
from aeroexp.vision.near_copies.clips import clip_groups
from aeroexp.vision.near_copies.copies import copy_groups, describe, is_plain, thumbnail
from aeroexp.vision.near_copies.overlap import SAME_SCENE, overlap
from aeroexp.vision.resizing import square

_LEVELS = 6  # of each channel, in a colour histogram
_SAMPLE = 41  # images that stand for a class or a dataset
VIEW = np.dtype(
    [
        ("centre", np.uint8, (80, 80)),
        ("whole", np.uint8, (64, 64)),
        ("colours", np.float32, _LEVELS**3),
        ("size", np.int32, 2),
    ]
)


def view(image: np.ndarray) -> np.ndarray:
    """All that the searches need of an RGB image, as one record."""
    luma = grey(image)
    counts = cv2.calcHist([square(image, 64)], [0, 1, 2], None, [_LEVELS] * 3, [0, 256] * 3)
    colours = np.sqrt(counts.ravel() / counts.sum())
    return np.array((thumbnail(luma), square(luma, 64), colours, luma.shape), VIEW)


def find_groups(
    views: np.ndarray, paths: Sequence[Sequence[str]], labels: np.ndarray, threshold: float
) -> np.ndarray:
    """(2, n): for each view the first of its copies, and the first frame of its clip.

    Each class is searched for copies by itself. A strict search then crosses the classes.
    """
    if fixed_camera := _shares_backdrop(views, labels):
        views = _without_backdrop(views)
    centres = views["centre"]
    classes = list(pd.Series(labels).groupby(labels).indices.values())
    described = describe(centres)

    def within(rows: np.ndarray) -> np.ndarray:
        return rows[copy_groups(centres[rows], threshold, described=described[rows])]

    # The searches are independent, and the two long ones start first.
    searches: list[Callable[[], np.ndarray]] = [
        partial(copy_groups, centres, threshold, strict=True, described=described),
        partial(clip_groups, views, paths, labels, fixed_camera),
        *(partial(within, rows) for rows in classes),
    ]
    certain, clips, *found = thread_map(lambda search: search(), searches)
    alike = np.arange(len(views))
    for rows, groups in zip(classes, found, strict=True):
        # Being plain is slow to tell, and matters only to a class with a large group.
        matters = _largest(groups) > 0.25 or _largest(certain[rows]) > 0.5
        plain = matters and np.mean([_is_simple(centres[row]) for row in _sample(rows)]) > 0.5
        has_evidence = max(_largest(certain[rows]), _largest(clips[rows])) > 0.5
        # Shapes, digits and stripes chain up through look-alikes, without being copies.
        if _largest(groups) <= (0.25 if plain else 1 if has_evidence else 0.9):
            alike[rows] = groups
        if plain and _largest(certain[rows]) > 0.5:
            certain[rows] = -1 - rows
    return np.array([linked(alike, certain), clips])


def _is_simple(image: np.ndarray) -> bool:
    """Two-toned, or with too little detail of its own to be recognised even in itself."""
    return is_plain(image) or overlap(image, image) < SAME_SCENE


def _largest(groups: np.ndarray) -> float:
    """The share of the rows that the largest group holds, its first row aside."""
    return (np.unique(groups, return_counts=True)[1].max() - 1) / max(len(groups) - 1, 1)


def _sample(rows: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).permutation(rows)[:_SAMPLE]


def _shares_backdrop(views: np.ndarray, labels: np.ndarray) -> bool:
    """A backdrop that all classes share, as under a fixed camera, makes no two images copies."""
    rows = _sample(np.arange(len(views)))
    pairs = [[a, b] for a, b in zip(rows, np.roll(rows, 1), strict=True) if labels[a] != labels[b]]
    return bool(np.median([overlap(*views["whole"][pair]) for pair in pairs] or [0]) >= SAME_SCENE)


def _without_backdrop(views: np.ndarray) -> np.ndarray:
    views, rows = views.copy(), _sample(np.arange(len(views)))
    for field in ("centre", "whole"):
        backdrop = np.median(views[field][rows], axis=0).astype(np.int16)
        views[field] = np.clip(views[field] - backdrop + 128, 0, 255)
    return views

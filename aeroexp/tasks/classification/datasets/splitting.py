"""Dividing groups of images between parts, class by class."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def linked(*groupings: np.ndarray) -> np.ndarray:
    """For each row, the first row that it reaches through shared values in any grouping."""
    codes = [pd.factorize(grouping)[0] for grouping in groupings]
    first, previous = np.arange(len(codes[0])), None
    while previous is None or (first != previous).any():
        previous = first
        for code in codes:
            lowest = np.full(len(first), len(first))
            np.minimum.at(lowest, code, first)
            first = first[lowest[code]]
    return first


def deal(
    labels: np.ndarray, groups: np.ndarray, shares: Sequence[float], rng: np.random.Generator
) -> np.ndarray:
    """Each row's part, numbered as `shares` is. A group stays whole.

    A group of n images weighs √n. By images alone, one much-copied picture could fill a class's
    training part and leave it no other.

    Groups come in random order, but those too large for the smallest part come first. Each goes
    where it most reduces the χ² distance from the `shares` of its classes, unless it is a class's
    last chance to reach a part.
    """
    (classes, names), codes = pd.factorize(labels), pd.factorize(groups)[0]
    pairs, counts = np.unique(codes * len(names) + classes, return_counts=True)
    owners, kinds = divmod(pairs, len(names))
    weights = counts / np.sqrt(np.bincount(codes))[owners]
    wanted = np.outer(np.bincount(kinds, weights), shares)  # (classes, parts)
    bounds = np.searchsorted(owners, np.arange(codes.max() + 2))
    bulk = np.maximum.reduceat((weights - 1) / wanted.min(axis=1)[kinds], bounds[:-1])
    order = np.lexsort((rng.random(len(bulk)), np.where(bulk > 0.5, -bulk, 0)))

    held, groups_left = np.zeros_like(wanted), np.bincount(kinds)
    parts = np.empty(len(bulk), int)
    for group in order:
        span = slice(bounds[group], bounds[group + 1])
        kind, weight = kinds[span], weights[span, None]
        gain = weight * (1 - (held[kind] + weight / 2) / wanted[kind])
        empty = held[kind] == 0
        urgent = empty & (groups_left[kind] <= empty.sum(axis=1))[:, None]
        parts[group] = (gain + 1e9 * urgent).sum(axis=0).argmax()
        held[kind, parts[group]] += weight[:, 0]
        groups_left[kind] -= 1
    return parts[codes]

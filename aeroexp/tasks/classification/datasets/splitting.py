"""Dividing groups of images between parts, class by class."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

_LARGE = 0.25  # of a class's weight in a part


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

    Groups come in random order, the large ones first. Each goes where it most reduces the χ²
    distance from the `shares` of its classes, with two exceptions. A class's last groups go to the
    parts that still lack it. And no group dominates a lesser part that small ones can fill.
    """
    (classes, names), codes = pd.factorize(labels), pd.factorize(groups)[0]
    pairs, counts = np.unique(codes * len(names) + classes, return_counts=True)
    owners, kinds = divmod(pairs, len(names))
    weights = counts / np.sqrt(np.bincount(codes))[owners]
    wanted = np.outer(np.bincount(kinds, weights), shares)  # (classes, parts)
    bounds = np.searchsorted(owners, np.arange(codes.max() + 2))
    large = (weights[:, None] - 1) / wanted[kinds] > _LARGE  # (pairs, parts)
    in_small = np.column_stack([np.bincount(kinds, weights * ~column) for column in large.T])
    barred = large & (in_small >= wanted)[kinds] & (np.array(shares) < max(shares))
    early = np.bincount(owners, large.any(axis=1)) > 0
    order = np.lexsort((rng.random(len(early)), ~early))

    held, groups_left = np.zeros_like(wanted), np.bincount(kinds)
    parts = np.empty(len(order), int)
    for group in order:
        span = slice(bounds[group], bounds[group + 1])
        kind, weight = kinds[span], weights[span, None]
        gain = weight * (1 - (held[kind] + weight / 2) / wanted[kind])
        empty = held[kind] == 0
        urgent = empty & (groups_left[kind] <= empty.sum(axis=1))[:, None]
        parts[group] = (gain + 1e12 * urgent - 1e6 * barred[span]).sum(axis=0).argmax()
        held[kind, parts[group]] += weight[:, 0]
        groups_left[kind] -= 1
    return parts[codes]

"""Dividing groups of images between parts, class by class."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from aeroexp.seeding import rng_for

USUAL_VAL_FRACTION = 0.15
_LARGE = 0.25  # of a class's weight in a part


def holdout_split(
    labels: np.ndarray, groups: np.ndarray, test_fraction: float, val_fraction: float, seed: int
) -> np.ndarray:
    """Each row's part. Validation starts from a reserve that no seed tests on.

    The reserve does not depend on `val_fraction`, and so neither does the test part.
    """
    share = USUAL_VAL_FRACTION * (1 - test_fraction)
    reserve = _reserve(labels, groups, share, needed=2)
    test = draw(labels, groups, ~reserve, test_fraction / (1 - share), rng_for(seed, "test"))
    if val_fraction > USUAL_VAL_FRACTION:
        val = draw(labels, groups, ~test, val_fraction, rng_for(seed, "val"), taken=reserve)
    elif 0 < val_fraction < USUAL_VAL_FRACTION:
        val = draw(labels, groups, reserve, val_fraction / USUAL_VAL_FRACTION, rng_for("val"))
        val |= np.isin(groups, groups[reserve & ~np.isin(labels, labels[val])])
    else:
        val = reserve & (val_fraction > 0)
    return np.select([test, val], ["test", "val"], "train")


def fold_split(
    labels: np.ndarray,
    groups: np.ndarray,
    folds: int,
    fold: int,
    val_fraction: float,
    seed: int,
    reserve: bool = True,
) -> np.ndarray:
    """Each row's part. Validation is a reserve that is in no fold, or else from the other folds."""
    val = _reserve(labels, groups, reserve * val_fraction * (1 - 1 / folds), needed=folds)
    test = np.zeros(len(labels), bool)
    shares, rng = [1 / folds] * folds, rng_for(seed, "test")
    test[~val] = split_groups(labels[~val], groups[~val], shares, rng) == fold
    if not reserve:
        val[~test] = _reserve(labels[~test], groups[~test], val_fraction, needed=1)
    return np.select([test, val], ["test", "val"], "train")


def _reserve(labels: np.ndarray, groups: np.ndarray, share: float, needed: int) -> np.ndarray:
    """Whole groups, the same for every seed, that leave each class `needed` others."""

    def in_small_class(counted: np.ndarray, least: int) -> np.ndarray:
        counts = pd.Series(groups).where(counted).groupby(labels).transform("nunique")
        return np.isin(groups, groups[counts < least])

    spare = ~in_small_class(np.ones(len(labels), bool), needed + 1)
    reserve = draw(labels, groups, spare, share, rng_for("reserve"))
    while (short := reserve & in_small_class(~reserve, needed)).any():
        reserve &= groups != groups[short][0]
    return reserve


def draw(
    labels: np.ndarray,
    groups: np.ndarray,
    among: np.ndarray,
    share: float,
    rng: np.random.Generator,
    taken: np.ndarray | None = None,
) -> np.ndarray:
    """A mask of whole groups: `share` of each class's rows in `among`, with those `taken`."""
    chosen = np.zeros(len(labels), bool)
    if share and among.any():
        last = None if taken is None else taken[among]
        chosen[among] = (
            split_groups(labels[among], groups[among], [1 - share, share], rng, last) == 1
        )
    return chosen


def split_groups(
    labels: np.ndarray,
    groups: np.ndarray,
    shares: Sequence[float],
    rng: np.random.Generator,
    in_last: np.ndarray | None = None,
) -> np.ndarray:
    """Each row's part, numbered as `shares` is. A group stays whole. `in_last` fixes rows there.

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
    fixed = np.zeros_like(early) if in_last is None else np.bincount(codes, in_last) > 0
    order = np.lexsort((rng.random(len(early)), ~early, ~fixed))

    held, groups_left = np.zeros_like(wanted), np.bincount(kinds)
    parts = np.empty(len(order), int)
    for group in order:
        span = slice(bounds[group], bounds[group + 1])
        kind, weight = kinds[span], weights[span, None]
        gain = weight * (1 - (held[kind] + weight / 2) / wanted[kind])
        empty = held[kind] == 0
        urgent = empty & (groups_left[kind] <= empty.sum(axis=1))[:, None]
        best = (gain + 1e12 * urgent - 1e6 * barred[span]).sum(axis=0).argmax()
        parts[group] = len(shares) - 1 if fixed[group] else best
        held[kind, parts[group]] += weight[:, 0]
        groups_left[kind] -= 1
    return parts[codes]

"""A part of any dataset: `dataset.limit` and `dataset.train_per_class`."""

import itertools
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from pydantic import PositiveInt

from aeroexp.seeding import rng_for
from aeroexp.tasks.contracts import Adapter

Classes = Mapping[str, Collection[str]]  # each item's


@dataclass(frozen=True)
class Sizes:
    limit: PositiveInt | None = None
    train_per_class: PositiveInt | None = None


def shuffled(names: Iterable[str], *seed: str | int) -> list[str]:
    """In a random order, in which two names stand alike whatever the others are."""
    return sorted(names, key=lambda name: rng_for(*seed, name).random())


def in_turns(classes: Classes, *seed: str | int) -> Iterator[tuple[int, str]]:
    """Each item with its turn. After turn k, every class has k items, or all that it can have.

    An item of several classes counts for each. One of none is never drawn.
    """
    queues: dict[str, deque[str]] = defaultdict(deque)
    for item in shuffled(classes, *seed):
        for name in classes[item]:
            queues[name].append(item)
    counts: Counter[str] = Counter()
    waiting, drawn, turn = shuffled(queues, *seed), set(), 0
    while waiting := [name for name in waiting if queues[name]]:
        turn += 1
        for name in waiting:
            while queues[name] and counts[name] < turn:
                if (item := queues[name].popleft()) not in drawn:
                    drawn.add(item)
                    counts.update(classes[item])
                    yield turn, item


def at_most(limit: int | None, classes: Classes) -> set[str]:
    """That many items, shared evenly among the classes. They are the same for every seed."""
    turns = in_turns({item: names or [""] for item, names in classes.items()}, "limit")
    return {item for _, item in itertools.islice(turns, limit)}


class Subset(Adapter):
    """A dataset with fewer items. A task's subclass leaves the others out of what it reads."""

    def __init__(self, original: Any, sizes: Sizes, seed: int) -> None:
        super().__init__(original)
        vars(self).update(_sizes=sizes, _seed=seed)

    @property
    def follows_seed(self) -> bool:
        return self._sizes.train_per_class is not None

    @cached_property
    def kept(self) -> set[str]:
        """Those of each part are spread over its units."""
        return {
            item
            for _, rows in self._original.splits().groupby("part")
            for item in at_most(self._sizes.limit, {r.item: [r.unit] for r in rows.itertuples()})
        }

    def splits(self) -> pd.DataFrame:
        table = self._original.splits()
        return table[table["item"].isin(self.kept)].reset_index(drop=True)

    def describe(self) -> str:
        if self._sizes.limit is None:
            return self._original.describe()
        counts = self.splits()["part"].value_counts()
        parts = ", ".join(f"{counts[p]:,} {p}" for p in ("train", "val", "test") if p in counts)
        return (
            f"A trial, limited to {self._sizes.limit:,} item(s) a part ({parts}). "
            f"They are drawn from: {self._original.describe()}"
        )

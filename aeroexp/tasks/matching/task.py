"""Matching: locate infrared patches in visible images, under each condition."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from aeroexp.clock import Stopwatch
from aeroexp.errors import UserError
from aeroexp.progress import progress
from aeroexp.tasks.base import CLEAN, Attachments, Part, Task, conditions_of
from aeroexp.tasks.contracts import adapt
from aeroexp.tasks.corruption import CustomCorruption
from aeroexp.tasks.matching.exhibits import Exhibits
from aeroexp.tasks.matching.match import locate
from aeroexp.tasks.matching.metrics import METRICS, TOLERANCE_PX
from aeroexp.tasks.matching.protocols import Augmentation, Dataset, Matcher
from aeroexp.tasks.matching.queries import Example, Query
from aeroexp.tasks.subsets import Subset
from aeroexp.trainers.trainer import Trainer


class FewerPatches(Subset):
    def items(self, part: str, trained: bool = True) -> list[str]:
        items = [item for item in self._original.items(part, trained) if item in self.kept]
        return items[: self._sizes.limit]  # `val` may have the training patches too


class CorruptedInfrared:
    """The user's own corruption, of the image that the patch is cut from."""

    def __init__(self, corruption: CustomCorruption) -> None:
        self.corruption, self.conditions = corruption, corruption.conditions

    def test(self, query: Query, condition: str) -> Query:
        if condition == CLEAN:
            return query
        return replace(query, infrared=self.corruption(query.infrared, condition, query.item))


class Matching(Task[Matcher, Dataset, Augmentation]):
    name = "matching"
    metrics = METRICS
    protocols = Matcher, Dataset, Augmentation
    test_settings = ("protocol", "patch_size", "seed")
    subset = FewerPatches

    def corrupting(self, corruption: CustomCorruption) -> object:
        return CorruptedInfrared(corruption)

    def check_method(self, method: object) -> Matcher:
        return adapt(method, Matcher, "a matcher", learns=hasattr(method, "fit"))

    def fit(
        self, method: Matcher, dataset: Dataset, augmentation: Augmentation | None, trainer: Trainer
    ) -> bool:
        if not method.learns:
            return False
        train = Examples(dataset, dataset.items("train"), augmentation)
        if not train:
            raise UserError(
                f"{type(method).__name__} needs training patches, but the dataset is too small to "
                "have any. Add pairs or frames, or lower dataset.test_share."
            )
        validation = Examples(dataset, dataset.items("val"), None)
        trainer.fit(method, (train,), validation=validation or None)
        return True

    def evaluate(
        self, method: Matcher, dataset: Dataset, augmentation: Augmentation | None, part: Part
    ) -> pd.DataFrame:
        """A test patch is sought under every condition, and a validation patch under one."""
        items = dataset.items(part, trained=method.learns)
        conditions = conditions_of(augmentation)
        rows: list[dict[str, Any]] = []
        for index, query in enumerate(progress(dataset.queries(items), "patches", len(items))):
            if not index:
                locate(method, query.visible.copy(), query.patch())  # warm up
            for name in conditions if part == "test" else [conditions[index % len(conditions)]]:
                rows.append(_answer(method, _shown(augmentation, query, name), name))
        return pd.DataFrame(rows)

    def attachments(
        self,
        method: Matcher,
        dataset: Dataset,
        augmentation: Augmentation | None,
        predictions: pd.DataFrame,
    ) -> Attachments:
        exhibits = Exhibits(predictions)
        queries = {query.item: query for query in dataset.queries(exhibits.items)}
        pictures = exhibits.pictures(lambda item, name: _shown(augmentation, queries[item], name))
        scalars = dict(method.scalars([queries[item] for item in exhibits.studied]))
        return Attachments(scalars, pictures, pixel_ranges=dataset.pixel_ranges())


@dataclass(frozen=True)
class Examples:
    """Training examples, decoded afresh on each pass, so that a long video takes no memory."""

    dataset: Dataset
    items: list[str]
    augmentation: Augmentation | None

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Example]:
        for query in self.dataset.queries(self.items):
            seen = query if self.augmentation is None else self.augmentation.train(query)
            yield Example(seen.visible, seen.patch(), (seen.x, seen.y))


def _shown(augmentation: Augmentation | None, query: Query, condition: str) -> Query:
    return query if augmentation is None else augmentation.test(query, condition)


def _answer(method: Matcher, query: Query, condition: str) -> dict[str, Any]:
    reference, patch = query.visible.copy(), query.patch()  # the method may write on them
    with Stopwatch() as watch:
        found = locate(method, reference, patch)
    dx, dy = found[0] - query.x, found[1] - query.y
    return {
        "item": query.item,
        "unit": query.unit,
        "condition": condition,
        "x": query.x,
        "y": query.y,
        "size": query.size,
        "angle": float(query.angle),
        "found_x": found[0],
        "found_y": found[1],
        "found_angle": found.angle,
        "confidence": found.confidence,
        "dx": dx,
        "dy": dy,
        "error_px": math.hypot(dx, dy),
        "matched": math.hypot(dx, dy) <= TOLERANCE_PX,
        "latency_ms": watch.seconds * 1000,
    }

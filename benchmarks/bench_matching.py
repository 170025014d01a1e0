"""Matching: our search, beside OpenCV's. Times are for all the calls of a row."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import cv2
import numpy as np

from aeroexp.io.files import data_dir
from aeroexp.tasks.matching.datasets.folder import PairFolder
from aeroexp.tasks.matching.datasets.pairs import Pairs
from aeroexp.tasks.matching.datasets.synthetic import SyntheticPairs
from aeroexp.tasks.matching.methods.structure_correlation import StructureCorrelation
from aeroexp.tasks.matching.queries import Query
from aeroexp.vision.greyscale import grey
from benchmarks.harness import Row, measure

MATCH_TEMPLATE = "cv2.matchTemplate on grey"


def rows() -> Iterator[Row]:
    root = data_dir() / "roadscene"
    if root.exists():
        real = PairFolder(root=root, infrared="cropinfrared", visible="crop_LR_visible", patches=1)
        usual = _queries(real, real.items("test")), "RoadScene pairs"
    else:
        usual = (
            _queries(SyntheticPairs(count=50, frames=1, size=(520, 300), patches=1)),
            "of 520×300",
        )
    large = _queries(SyntheticPairs(count=3, frames=1, size=(1640, 950), patches=1)), "of 1640×950"
    for queries, kind in (usual, large):
        size = f"{len(queries)} {kind}, 128 px patches"
        yield from _searches(queries, size)


def _queries(dataset: Pairs, items: Iterable[str] | None = None) -> list[Query]:
    return list(dataset.queries(dataset.splits()["item"] if items is None else items))


def _locating(method: Any, inputs: list[tuple[np.ndarray, np.ndarray]]) -> Callable[[], object]:
    return lambda: [method.locate(reference, patch) for reference, patch in inputs]


def _searches(queries: list[Query], size: str) -> Iterator[Row]:
    """Ours start from RGB; the peer is spared even the conversion to grey."""
    inputs = [(query.visible, query.patch()) for query in queries]
    greys = [(grey(reference), grey(patch)) for reference, patch in inputs]

    def peer() -> object:
        return [cv2.matchTemplate(*pair, cv2.TM_CCOEFF_NORMED).argmax() for pair in greys]

    for method, target, difference in (
        (StructureCorrelation(max_rotation=0), 2.0, "compares structure, not grey levels"),
        (StructureCorrelation(), 1 / 3, "compares structure, and also searches turns of ±16°"),
    ):
        ours, options = _locating(method, inputs), {"target": target, "difference": difference}
        ours(), peer()
        yield measure("`structure_correlation`", size, ours, MATCH_TEMPLATE, peer, **options)

"""Sequences under `dataset.limit`, and under the user's own corruption."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from aeroexp.tasks.corruption import CustomCorruption
from aeroexp.tasks.subsets import Subset
from aeroexp.tasks.tracking.sequences import Sequence


class FewerTargets(Subset):
    def sequences(self) -> list[Sequence]:
        return self.part("val") + self.part("test")

    def part(self, part: str) -> list[Sequence]:
        sequences = []
        for sequence in self._original.part(part):
            if targets := tuple(t for t in sequence.targets if t.name in self.kept):
                mask = sequence.mask if targets[0] is sequence.targets[0] else Sequence.mask
                sequences.append(replace(sequence, targets=targets, mask=mask))
        return sequences


class CorruptedFrames:
    def __init__(self, corruption: CustomCorruption) -> None:
        self.corruption, self.conditions = corruption, corruption.conditions

    def apply(self, sequence: Sequence, condition: str) -> Sequence:
        def frames() -> Iterator[np.ndarray]:
            for number, frame in enumerate(sequence.frames()):
                yield self.corruption(frame, condition, sequence.name, number)

        return replace(sequence, frames=frames)

"""What every tracking dataset shares. A subclass supplies `sequences()`."""

from collections import Counter
from pathlib import Path

import pandas as pd

from aeroexp.errors import UserError, suggest
from aeroexp.tasks.tracking.protocols import Dataset
from aeroexp.tasks.tracking.sequences import SCALE_GROUPS, Sequence
from aeroexp.tasks.tracking.task import Tracking
from aeroexp.tasks.tracking.trials import PROTOCOLS, Protocol


class SequenceDataset(Dataset):
    task = Tracking()

    def __init__(
        self,
        protocols: tuple[Protocol, ...] = ("ope",),
        tre_starts: int = 20,
        validation: tuple[str, ...] = (),
    ) -> None:
        """OPE is always run. `validation` names the sequences that are set aside from the test."""
        self.protocols = tuple(name for name in PROTOCOLS if name == "ope" or name in protocols)
        self.tre_starts, self.validation = tre_starts, validation

    @property
    def tests_on_development_data(self) -> bool:
        """Whether a tested sequence is one that defaults were chosen on."""
        return False

    def files(self) -> list[Path]:
        return []

    def problems(self) -> list[str]:
        return []

    def part(self, part: str) -> list[Sequence]:
        sequences = self.sequences()
        check_names(self.validation, [sequence.name for sequence in sequences], "validation")
        if all(sequence.name in self.validation for sequence in sequences):
            raise UserError("dataset.validation leaves no sequence to test on.")
        return [s for s in sequences if (s.name in self.validation) == (part == "val")]

    def splits(self) -> pd.DataFrame:
        rows = [
            (target.name, part, sequence.name)
            for part in ("val", "test")
            for sequence in self.part(part)
            for target in sequence.targets
        ]
        return pd.DataFrame(rows, columns=["item", "part", "unit"])

    def describe(self) -> str:
        tested = self.part("test")
        groups = Counter(target.scale_group for sequence in tested for target in sequence.targets)
        by_scale = ", ".join(f"{groups[group]} {words}" for group, words in SCALE_GROUPS.items())
        aside = (
            f" Set aside for validation: {', '.join(self.validation)}." if self.validation else ""
        )
        return (
            f"Videos: {len(tested)}; frames: {sum(map(len, tested)):,}; "
            f"targets: {groups.total()} (by scale: {by_scale}).{aside}"
        )


def check_names(wanted: tuple[str, ...], names: list[str], key: str) -> None:
    for name in wanted:
        if name not in names:
            raise UserError(f"dataset.{key}: there is no sequence '{name}'. {suggest(name, names)}")

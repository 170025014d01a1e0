"""What every tracking dataset shares. A subclass supplies `sequences()`."""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from aeroexp.errors import UserError, suggest
from aeroexp.provenance.identity import some
from aeroexp.tasks.tracking.datasets.attributes import OTB, key_of, read_attributes
from aeroexp.tasks.tracking.protocols import Dataset
from aeroexp.tasks.tracking.sequences import SCALE_GROUPS, Sequence
from aeroexp.tasks.tracking.task import Tracking
from aeroexp.tasks.tracking.trials import PROTOCOLS, Protocol


class SequenceDataset(Dataset):
    task = Tracking()
    attributes: str | None = None

    def __init__(
        self,
        protocols: tuple[Protocol, ...] = ("ope",),
        tre_starts: int = 20,
        validation: tuple[str, ...] = (),
        attributes: str | None = None,
    ) -> None:
        """OPE is always run. `validation` names the sequences that are set aside from the test."""
        self.protocols = tuple(name for name in PROTOCOLS if name == "ope" or name in protocols)
        self.tre_starts, self.validation, self.attributes = tre_starts, validation, attributes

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
        chosen = [s for s in sequences if (s.name in self.validation) == (part == "val")]
        return list(map(self._with_attributes, chosen)) if self.attributes else chosen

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
        ) + self._describe_attributes(tested)

    def _names(self) -> list[str]:
        """Of all its sequences, also of those that this run does not read."""
        return [sequence.name for sequence in self.sequences()]

    def _with_attributes(self, sequence: Sequence) -> Sequence:
        """A row that names a sequence holds for all of its targets."""
        targets = []
        for target in sequence.targets:
            rows = (self._listed.get(key_of(name), []) for name in (sequence.name, target.name))
            every = [*target.attributes, *(attribute for row in rows for attribute in row)]
            targets.append(replace(target, attributes=tuple(dict.fromkeys(every))))
        return replace(sequence, targets=tuple(targets))

    @cached_property
    def _listed(self) -> dict[str, list[str]]:
        names = {key_of(name) for name in self._names()}
        targets = {key_of(t.name) for sequence in self.sequences() for t in sequence.targets}
        listed = read_attributes(str(self.attributes), names | targets)
        if self.attributes == OTB:
            return listed
        sequences = {key: key if key in names else key.rpartition("-")[0] for key in listed}
        unknown = [key for key in listed if key not in targets and sequences[key] not in names]
        unlisted = names - {*sequences.values()}
        # A benchmark's table may have more sequences than the folder, but then it lacks none.
        if unknown and unlisted:
            raise UserError(
                f"dataset.attributes: there is no sequence '{unknown[0]}'. "
                f"{suggest(unknown[0], unlisted)} A table with more sequences than the dataset "
                "needs a row for each of the dataset's."
            )
        if not any(listed.values()):
            raise UserError(
                f"dataset.attributes: {self.attributes} gives no sequence an attribute. Write a "
                "row for each, such as boat1,OCC,SV."
            )
        return listed

    def _describe_attributes(self, tested: list[Sequence]) -> str:
        targets = [target for sequence in tested for target in sequence.targets]
        counts = Counter(attribute for target in targets for attribute in target.attributes)
        by_attribute = ", ".join(f"{name} {count}" for name, count in sorted(counts.items()))
        bare = [target.name for target in targets if not target.attributes]
        without = f" Without an attribute: {some(bare)}." * bool(bare and self.attributes)
        return f" Targets by attribute: {by_attribute}." * bool(counts) + without


def check_names(wanted: tuple[str, ...], names: list[str], key: str) -> None:
    for name in wanted:
        if name not in names:
            raise UserError(f"dataset.{key}: there is no sequence '{name}'. {suggest(name, names)}")

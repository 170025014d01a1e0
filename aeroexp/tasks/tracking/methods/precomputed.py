"""Someone else's result files, as a method."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from aeroexp.errors import UserError, suggest
from aeroexp.tasks.tracking.results import find_results, read_trials
from aeroexp.tasks.tracking.sequences import Target
from aeroexp.tasks.tracking.trials import Trial


@dataclass
class Precomputed:
    is_deterministic = True

    results: Path
    tracker: str | None = None

    def recorded(self, targets: Sequence[Target], protocols: Collection[str]) -> list[Trial]:
        """The trials that the files hold, of those protocols. They have no timings."""
        found = find_results(self.results, targets)
        if self.tracker is None and len(found) > 1:
            raise UserError(f"Set method.tracker: {self.results} has {', '.join(sorted(found))}.")
        tracker = self.tracker or next(iter(found))
        if tracker not in found:
            raise UserError(f"{self.results} has no tracker '{tracker}'. {suggest(tracker, found)}")
        if not (trials := read_trials(tracker, found[tracker], targets, protocols)):
            raise UserError(f"{tracker} has no results under dataset.protocols={list(protocols)}.")
        return trials

"""Keeping the sequences or scenes that defaults were chosen on out of a dataset's test."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from aeroexp.errors import UserError, suggest

TestOn = Literal["test", "development", "all"]
_DEVELOPMENT = "development data, which the defaults were chosen on"
_NAMED = 20  # names in one sentence


@dataclass(frozen=True)
class Selection:
    tested: list[str]
    on_development: bool  # whether any of those is development data
    note: str  # for the run's description


def select(
    present: Sequence[str], development: Sequence[str], test: Sequence[str], test_on: TestOn
) -> Selection:
    """Which of the `present` names to test on.

    All that is not `development` is test data, and `test` says what that should be. Where there
    is none, the development data is tested.
    """
    if not test:  # only a published split may name more than the folder holds
        for name in development:
            if name not in present:
                raise UserError(
                    f"dataset.development: there is no '{name}'. {suggest(name, present)}"
                )
    used = [name for name in present if name in development]
    unused = [name for name in present if name not in development]
    if test_on == "development" and not used:
        raise UserError("dataset.test_on=development, but none of dataset.development is there.")
    if used and (test_on == "development" or not unused):
        absent = "; the folder has none of the test part" * bool(test and not unused)
        return Selection(used, True, f"Scored on {_DEVELOPMENT}{absent}.")
    notes = []
    if used and test_on == "all":
        notes.append(f"Scored partly on {_DEVELOPMENT}: {_listed(used)}.")
    elif used:
        notes.append(f"Scored on the test part, without the {len(used)} for development.")
    if missing := [name for name in test if name not in present]:
        notes.append(f"The test part lacks {len(missing)} of its {len(test)}: {_listed(missing)}.")
    if test and (extra := [name for name in unused if name not in test]):
        notes.append(f"It has {len(extra)} more than dataset.test names: {_listed(extra)}.")
    tested = list(present) if test_on == "all" else unused
    return Selection(tested, test_on == "all" and bool(used), " ".join(notes))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + f" and {len(names) - _NAMED} more" * (len(names) > _NAMED)

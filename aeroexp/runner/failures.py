"""Saying in a line why runs failed."""

import traceback
from collections.abc import Sequence
from pathlib import Path

from aeroexp.errors import UserError


class RunsFailed(UserError):
    """Some jobs failed. The others are in the store."""

    def __init__(self, failures: Sequence[BaseException], total: int) -> None:
        if total == 1:
            super().__init__(cause_of(failures[0]))
        else:
            super().__init__(
                f"{len(failures)} of {total} runs failed, the first with: {cause_of(failures[0])}"
                "\nThe same command retries only those."
            )
        self.__cause__ = failures[0]


def cause_of(error: BaseException) -> str:
    """One line. The whole traceback is the run's `error.txt`."""
    if isinstance(error, UserError):
        return str(error)
    lines = str(error).strip().splitlines() or [""]
    frames = traceback.extract_tb(error.__traceback__)
    where = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {lines[-1 if 'Traceback' in str(error) else 0]}{where}"

"""The one kind of error that is shown without a traceback."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """Something the user can fix. The message names the cause and the fix."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """The closing sentence of a message about a name that does not exist."""
    names = sorted(choices)
    close = difflib.get_close_matches(word, names, n=1, cutoff=0.7)
    return f"Did you mean '{close[0]}'?" if close else f"Choose from: {', '.join(names)}."

"""Keeping the password of a store's address out of everything that is shown or saved."""

import re
from urllib.parse import unquote

HIDDEN = "***"
_PASSWORDS = (
    re.compile(r"://[^:/@]*:(.+)@"),  # up to the last @, as people seldom escape their own
    re.compile(r"://([^:/@]{20,})@"),  # a token in place of a user
    re.compile(r"[?&;](?:password|pwd|passwd|token)=([^&;]+)", re.IGNORECASE),
)


def passwords_in(uri: str) -> list[str]:
    if uri.startswith("sqlite:///"):  # a path, in which these marks mean nothing
        return []
    return [found[1] for pattern in _PASSWORDS if (found := pattern.search(uri))]


def masked(text: str, uri: str) -> str:
    """`text` with *** for each password of `uri`, wherever it stands as a whole word."""
    for password in passwords_in(uri):
        for form in (password, unquote(password)):
            text = re.sub(rf"(?<![^\W_]){re.escape(form)}(?![^\W_])", HIDDEN, text)
    return text

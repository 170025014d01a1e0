"""Telling this user's own runs, whose code may be run unasked, from other people's."""

import hmac
import secrets
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import platformdirs
from filelock import FileLock

from aeroexp.errors import UserError
from aeroexp.io.files import cache_dir, is_private, replacing, scratch_dir
from aeroexp.store.record import SIGNATURE, SUMMARY, Record


def signature(summary: bytes) -> bytes:
    """The summary holds the config and the hashes of the method and the code, so it covers all.

    With nowhere to keep a key, the run is stored all the same, and counts as someone else's.
    """
    with suppress(UserError, OSError):
        for path in _key_files():
            with suppress(OSError):
                _create(path)
                if found := _signed(summary, path):
                    return found
    return b""


def is_mine(record: Record) -> bool:
    with suppress(UserError, OSError):
        stored, summary = record.read(SIGNATURE), record.read(SUMMARY)
        ours = filter(None, (_signed(summary, path) for path in _key_files()))
        return any(hmac.compare_digest(stored, each) for each in ours)
    return False


def _key_files() -> Iterator[Path]:
    """Best first. The later ones serve where the home is read-only or full."""
    yield platformdirs.user_config_path("aeroexp") / "signing.key"
    yield cache_dir() / "signing.key"
    yield scratch_dir() / "signing.key"


def _create(path: Path) -> None:
    if not path.exists():
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                with replacing(path) as partial:
                    partial.touch(mode=0o600)
                    partial.write_bytes(secrets.token_bytes(32))


def _signed(summary: bytes, key: Path) -> bytes | None:
    """A key that someone else could have put there proves nothing."""
    with suppress(OSError):
        if is_private(key.resolve()):
            return hmac.new(key.read_bytes(), summary, "sha256").hexdigest().encode()
    return None

"""The names of the tags that aeroexp writes, and so of those that are left to the user."""

COMPLETE = "aeroexp.complete"  # holds the fingerprint; written after all else that the run has
FINGERPRINT, FIT, REPEAT = "aeroexp.fingerprint", "aeroexp.fit", "aeroexp.slot"
REPORT, HOST, STORE_FORMAT = "aeroexp.report", "aeroexp.host", "aeroexp.format"
NAME, SWEEP = "aeroexp.name", "aeroexp.sweep"  # its name in full, and the runs that it came with
DESCRIPTION = "mlflow.note.content"
_FAMILIES = {"aeroexp", "mlflow", "resources", "budget", "version"}
_SINGLE = {"data_hash", "code_hash", "machine", "timing", "run_ids"}


def is_reserved(key: str) -> bool:
    """In any case of letters, since some servers' databases ignore it."""
    family, dot, _ = key.lower().partition(".")
    return family in (_FAMILIES if dot else _SINGLE)

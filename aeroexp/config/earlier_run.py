"""`method.init_from=RUN_ID`: an earlier run's weights, which must not have seen the test."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from aeroexp.errors import UserError
from aeroexp.store.record import DATA_HASHES, SPLITS, SUMMARY, WEIGHTS, Record
from aeroexp.store.store import Store


def with_weights_file(method: dict[str, Any], store: Store) -> dict[str, Any]:
    """The method's config, with the id replaced by a file that any worker can read."""
    source = str(method.get("init_from"))
    if not re.fullmatch(r"[0-9a-f]{6,32}", source) or Path(source).exists():
        return method
    record = store.get(source)
    if not record.path(WEIGHTS[0]).exists():
        raise UserError(f"method.init_from: run {source} has no network weights. Train it again.")
    for name in (SPLITS, DATA_HASHES):
        record.path(name)  # from a server, these are downloaded beside the weights
    return method | {"init_from": str(record.path(WEIGHTS[0]))}


def require_unseen(method: dict[str, Any], splits: pd.DataFrame, hashes: dict[str, str]) -> None:
    """Files are told apart by their bytes, and generated items by their units."""
    folder = Path(method.get("init_from") or "").parent.parent
    if not method.get("init_from") or not (folder / SUMMARY).exists():
        return
    earlier = Record(folder.parent.name, folder.joinpath)

    def contents(table: pd.DataFrame, hashes: dict[str, str]) -> set[str]:
        return set(table["item"].map(hashes) if hashes else table["unit"])

    seen = earlier.table(SPLITS).query("part != 'test'")
    tested = splits.query("part == 'test'")
    if count := len(contents(seen, earlier.data_hashes) & contents(tested, hashes)):
        raise UserError(
            f"method.init_from: that run trained or validated on {count} of this run's test "
            "images. Give both the same dataset.split_seed and fold."
        )

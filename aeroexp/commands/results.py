"""`aeroexp.results()`: the store's finished runs as a table."""

import json
import logging
from collections.abc import Sequence
from typing import Any

import pandas as pd

from aeroexp.config.capture import without_version
from aeroexp.config.compose import flatten
from aeroexp.errors import UserError, suggest
from aeroexp.runner.handover import open_store
from aeroexp.store.inventory import Listed, all_runs
from aeroexp.store.record import Summary

log = logging.getLogger("aeroexp")
_FIRST = {"run_id": "string", "superseded": "bool", "started": "datetime64[ms, UTC]"}


def results(experiment: str | None = None) -> pd.DataFrame:
    """A row for each finished run, oldest first, with its settings, metrics and your tags.

    `superseded` marks a run that a later one with the same settings has replaced.
    """
    everything = all_runs(open_store())
    runs = finished(everything)
    replaced = superseded(runs)
    wanted = {run.run_id for run in in_experiment(everything, experiment)}
    runs = [run for run in runs if run.run_id in wanted]
    first = [(run.run_id, run.run_id in replaced, run.started) for run in runs]
    columns = dict(pd.DataFrame(first, columns=list(_FIRST)).astype(_FIRST).items())
    for rows in (
        [settings_of(run.record.summary) for run in runs],
        [run.record.summary.metrics for run in runs],
        [{f"tags.{key}": value for key, value in run.users_tags.items()} for run in runs],
    ):
        for name in dict.fromkeys(name for row in rows for name in row):
            # A method may log a value under the name of a setting.
            column = f"metrics.{name}" if name in columns else name
            columns[column] = _typed([row.get(name) for row in rows])
    return pd.DataFrame(columns)


def in_experiment(runs: Sequence[Listed], experiment: str | None) -> list[Listed]:
    known = {run.experiment for run in runs}
    if experiment is not None and experiment not in known:
        hint = suggest(str(experiment), known) if known else "The store is empty."
        raise UserError(f"No run is filed under the experiment '{experiment}'. {hint}")
    return [run for run in runs if experiment in (None, run.experiment)]


def finished(runs: Sequence[Listed]) -> list[Listed]:
    """The methods' finished runs whose summaries can be read."""
    readable = []
    for run in (run for run in runs if run.is_result):
        try:
            readable += [run] if run.record.summary else []
        except UserError as error:
            log.warning("%s It is left out.", error)
    return readable


def superseded(runs: Sequence[Listed]) -> set[str]:
    """The ids of the finished runs, given oldest first, that have been run again since.

    The files at a path may have changed meanwhile, or the same files may have moved.
    """
    ids: set[str] = set()
    later: set[str] = set()
    for run in reversed(runs):
        summary = run.record.summary
        asked = settings_of(summary) | {"experiment": None}
        found = summary.names, summary.settings, summary.data_hash
        keys = {without_version(json.dumps(each, sort_keys=True)) for each in (asked, found)}
        ids |= {run.run_id} if keys & later else set()
        later |= keys
    return ids


def settings_of(summary: Summary) -> dict[str, Any]:
    """The choice in each group, and the flat config."""
    flat = {k: v for k, v in flatten(summary.config).items() if v != {} and k != "force"}
    return summary.names | flat


def _typed(values: list[Any]) -> pd.Series:
    """Integers and booleans stay so where some runs lack them. Mixed values stay as they are."""
    kinds = {type(value) for value in values}
    present = kinds - {type(None)}
    if present == {int} and kinds != present:
        return pd.Series(values, dtype="Int64")
    if present == {bool} and kinds != present:
        return pd.Series(values, dtype="boolean")
    return pd.Series(values)

"""The files of a finished run, read the same way from a store, a bundle or an exported model."""

import hashlib
import io
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from aeroexp.errors import UserError
from aeroexp.provenance.identity import Identity
from aeroexp.store import migrations
from aeroexp.store.names import renamed, stable_name, todays_path

FORMAT = 2
SUMMARY, DATA_HASHES, EXHIBITS = "run.json", "data_hashes.json", "exhibits.npz"
PREDICTIONS, VAL_PREDICTIONS = "predictions.parquet", "val_predictions.parquet"
SPLITS, CURVES, CONFIG, SIGNATURE = "splits.parquet", "curves.parquet", "config.yaml", "signature"
PROBES, PREDICTIONS_PAGE = "probes.parquet", "predictions.html"
WEIGHTS = ("training/weights.pt", "training/model.ckpt")  # of a network


@dataclass
class Summary:
    """The content of `run.json`."""

    name: str
    names: dict[str, str]  # the choice in each config group
    task: str  # the class's dotted name
    config: dict[str, Any]
    seeded: list[str]  # the config keys that follow `seed`
    about: dict[str, Any]  # the dataset's title, credit and whether it is synthetic
    description: str  # of the data and its split
    data_dir: str
    settings: dict[str, Any]
    data_hash: str
    pixel_ranges: dict[str, list[float]]  # the values that became black and white, in deep images
    inputs: dict[str, str | None]  # the other files that the user's code read, with their hashes
    code: dict[str, str]
    sources: dict[str, str]  # the user's modules, and the file of this run that holds each
    source_hashes: dict[str, str]  # of those files' bytes
    versions: dict[str, str]
    aeroexp_version: str
    machine: str
    resources: dict[str, Any]  # the device, precision and threads there; any GPU's name and memory
    conditions: list[str]
    metrics: dict[str, float]
    budgets: dict[str, str]
    fit_timed_on: str | None  # the machine, or None if it was not ours alone
    evaluation_timed_on: str | None
    fitted: bool
    deterministic: bool  # known not to depend on the seed
    method_file: str | None
    method_hash: str | None
    format: int = FORMAT

    def timed_on(self, metric: str) -> str | None:
        return self.fit_timed_on if metric.endswith("_seconds") else self.evaluation_timed_on


@dataclass
class Outcome:
    """What executing a job hands back, to be stored."""

    summary: Summary
    curves: list[tuple[str, int, float]]
    files: dict[str, bytes] = field(default_factory=dict)

    def add_table(self, name: str, table: pd.DataFrame) -> None:
        self.files[name] = table.to_parquet(index=False)

    def add_exhibits(self, exhibits: Mapping[str, Any]) -> None:
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **exhibits)
        self.files[EXHIBITS] = buffer.getvalue()

    def add_summary(self, data_hashes: Mapping[str, str]) -> None:
        self.files[SUMMARY] = json.dumps(
            renamed(asdict(self.summary), stable_name), indent=1
        ).encode()
        self.files[DATA_HASHES] = json.dumps(data_hashes, indent=0).encode()
        config = yaml.safe_dump(self.summary.config, sort_keys=False, allow_unicode=True)
        self.files[CONFIG] = config.encode()
        self.add_table(CURVES, pd.DataFrame(self.curves, columns=["name", "step", "value"]))


class Record:
    """A finished run. `fetch` gives the local path of one of its files, existing or not."""

    def __init__(self, run_id: str, fetch: Callable[[str], Path]) -> None:
        self.run_id = run_id
        self._fetch = fetch

    def path(self, name: str) -> Path:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise UserError(f"Run {self.run_id} names a file outside itself: {name}.")
        return self._fetch(name)

    def read(self, name: str) -> bytes:
        try:
            return self.path(name).read_bytes()
        except OSError as error:
            raise UserError(f"Run {self.run_id} has lost its {name}.") from error

    @cached_property
    def summary(self) -> Summary:
        content = json.loads(self.read(SUMMARY))
        if content["format"] > FORMAT:
            raise UserError(f"Run {self.run_id} was stored by a newer aeroexp. Upgrade to read it.")
        if content["format"] == 1:
            content = renamed(migrations.summary_from_format_1(content), migrations.moved)
        return Summary(**renamed(content, todays_path))

    def method_file(self) -> tuple[str, bytes]:
        """The saved method's name and content."""
        content = self.read(name := str(self.summary.method_file))
        if hashlib.sha256(content).hexdigest() != self.summary.method_hash:
            raise UserError(f"The saved method of run {self.run_id} is damaged.")
        return name, content

    @cached_property
    def data_hashes(self) -> dict[str, str]:
        return json.loads(self.read(DATA_HASHES))

    @property
    def identity(self) -> Identity:
        summary = self.summary
        return Identity(summary.settings, self.data_hashes, summary.code, summary.versions)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return self.table(PREDICTIONS)

    def table(self, name: str) -> pd.DataFrame:
        return pd.read_parquet(io.BytesIO(self.read(name)))


class Scored:
    """A base for whatever stands for a finished run."""

    record: Record

    @property
    def metrics(self) -> Mapping[str, float]:
        return self.record.summary.metrics

    @property
    def predictions(self) -> pd.DataFrame:
        return self.record.predictions

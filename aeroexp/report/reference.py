"""The results that aeroexp publishes for an experiment."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from aeroexp.report.claims import Finding
from aeroexp.report.experiment_files import built_in
from aeroexp.report.expression import Term
from aeroexp.report.results import Results
from aeroexp.report.table import Table

PRESET = "public"
DIGITS = 6


class Score(BaseModel):
    value: float
    interval: tuple[float, float] | None  # 95%, over test items and seeds


class Entry(BaseModel):
    """A table's cell."""

    text: str
    best: bool = False
    score: str | None = None  # its key in `scores`


class StoredTable(BaseModel):
    title: str
    header: list[str]
    rows: list[list[Entry]]
    notes: list[str]


class Data(BaseModel):
    label: str
    description: str
    hashes: list[str]


class Reference(BaseModel):
    """Without the tables' times, which belong to one machine."""

    format: Literal[1]
    versions: dict[str, str]
    data: dict[str, Data]
    scores: dict[str, Score]
    tables: dict[str, StoredTable]
    claims: dict[str, Finding]

    @classmethod
    def of(
        cls, results: Results, tables: Mapping[str, Table], claims: Mapping[str, Finding]
    ) -> Self:
        summaries = [run.record.summary for run in results.by_id.values()]
        versions = {name: text for each in summaries for name, text in each.versions.items()}
        return cls(
            format=1,
            versions={"aeroexp": summaries[0].aeroexp_version, **dict(sorted(versions.items()))},
            data=data_of(results),
            scores={t.key: _score(results, t) for t in scores_in(tables, results)},
            tables={name: _stored(table, results) for name, table in tables.items()},
            claims={name: replace(each, run_ids=[]) for name, each in claims.items()},
        )

    @staticmethod
    def path(experiment: str) -> Path:
        return built_in()[experiment].with_name("reference") / f"{experiment}.json"

    @classmethod
    def published(cls, experiment: str) -> Self | None:
        if experiment not in built_in() or not cls.path(experiment).exists():
            return None
        return cls.model_validate_json(cls.path(experiment).read_bytes())


def is_cost(term: Term, results: Results) -> bool:
    runs = results.runs.get((term.method, term.dataset))
    return bool(runs and (runs[0].metric(term.metric).timing or term.metric == "peak_memory_mb"))


def scores_in(tables: Mapping[str, Table], results: Results) -> dict[Term, float]:
    scores = {}
    for table in tables.values():
        for cell in chain(*table.rows):
            if cell.term and cell.mean is not None and not is_cost(cell.term, results):
                scores[cell.term] = cell.mean
    return scores


def _score(results: Results, term: Term) -> Score:
    found = results.measure(lambda values: values[term], [term])
    low, high = round(found.low, DIGITS), round(found.high, DIGITS)
    return Score(
        value=round(found.value, DIGITS), interval=(low, high) if math.isfinite(low) else None
    )


def _stored(table: Table, results: Results) -> StoredTable:
    columns = [
        (heading, cells)
        for heading, *cells in zip(table.header, *table.rows, strict=True)
        if not any(cell.term and is_cost(cell.term, results) for cell in cells)
    ]
    rows = [
        [
            Entry(text=c.text, best=c.best, score=c.term.key if c.term and c.run_ids else None)
            for c in row
        ]
        for row in zip(*(cells for _, cells in columns), strict=True)
    ]
    notes = [note for note in table.notes if not note.startswith(("Timed on", "Left out: times"))]
    return StoredTable(title=table.title, header=[h for h, _ in columns], rows=rows, notes=notes)


def data_of(results: Results) -> dict[str, Data]:
    found = {}
    for name in results.experiment.datasets:
        if runs := results.runs_on(name):
            found[name] = Data(
                label=results.dataset_label(name),
                description=runs[0].record.summary.description,
                hashes=sorted({part.record.summary.data_hash for r in runs for part in r.parts}),
            )
    return found

"""`aeroexp compare`: any set of runs as a table, with paired intervals."""

import json
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aeroexp.commands.run import LAST_SWEEP, Session
from aeroexp.errors import UserError, suggest
from aeroexp.io.files import digest
from aeroexp.report.experiment import Entry, Experiment, Output
from aeroexp.report.report import Report
from aeroexp.report.results import Results
from aeroexp.runs import saved
from aeroexp.runs.compose import expand
from aeroexp.runs.search import require_validation_metric, validation_score
from aeroexp.store.record import Record


@dataclass
class _Row:
    """The repeats of one setting."""

    setting: dict[str, Any]
    runs: list[Record]


def compare(
    words: Sequence[str] = (),
    *,
    select: str | None = None,
    metrics: Sequence[str] | None = None,
    experiment: str | None = None,
    where: str | None = None,
    name: str = "compare",
) -> Report:
    """`words` are run ids, or a sweep's overrides. With no selection, the last sweep is taken."""
    require_validation_metric(select)
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise UserError(f"--name {name} will not do. Use letters, digits, _ and -.")
    records = _chosen(words, experiment, where)
    if not records:
        raise UserError("There are no finished runs to compare. Make some with `aeroexp run -m`.")
    known = {metric for record in records for metric in record.summary.metrics}
    for metric in metrics or []:
        if metric not in known:
            raise UserError(f"No run has the metric '{metric}'. {suggest(metric, known)}")

    entries, datasets, tables, stored = {}, {}, {}, {}
    for number, (dataset, rows) in enumerate(_rows_by_dataset(records).items(), 1):
        _require_same_test(rows)
        labelled = dict(zip(_labels(rows), rows, strict=True))
        labelled = _best_of_each_method(labelled, select) if select else labelled
        keys = [f"row{number}_{index}" for index in range(len(labelled))]
        for key, (label, row) in zip(keys, labelled.items(), strict=True):
            entries[key], stored[key, dataset] = Entry(label=label), row.runs
        datasets[dataset] = Entry()
        first = rows[0].runs[0]
        shown = (
            metrics or [m for m in saved.task_of(first).metrics if m in first.summary.metrics][:3]
        )
        tables[f"table{number}"] = Output(
            title=f"Test scores on {dataset}",
            note=f"Each method at its best setting by {select}." if select else None,
            methods=keys,
            datasets=[dataset],
            metrics=[*shown, *([select] if select else [])],
        )
        if len(keys) > 1:
            tables[f"table{number}_paired"] = Output(
                title=f"Differences on {dataset}",
                methods=keys,
                datasets=[dataset],
                metrics=[*shown],
                paired=True,
            )
    spec = Experiment(
        name=name, title="Comparison", variants=entries, datasets=datasets, tables=tables
    )
    report = Report.of(Results(spec, stored, trust=False), with_figures=False)
    report.write(Path("reports", name))
    return report


def _chosen(words: Sequence[str], experiment: str | None, where: str | None) -> list[Record]:
    session = Session([word for word in words if "=" in word])
    store = session.store
    records = [store.get(word) for word in words if "=" not in word]
    if session.overrides:
        jobs = session.plan(expand(session.overrides))
        with session.executor() as executor:
            found = executor.look_up(jobs)
        if missing := [job.name for job in jobs if job.identity.fingerprint not in found]:
            raise UserError(
                f"{missing[0]} has not been run as things now stand. Run the sweep first."
            )
        records += [found[job.identity.fingerprint].record for job in jobs]
    if experiment or where:
        records += store.search(where or "", experiment)[::-1]
    elif not words and (last := store.notes / LAST_SWEEP).exists():
        records = [store.get(run_id) for run_id in json.loads(last.read_bytes())]
    elif not words:
        records = store.search()[::-1]
    return records


def _rows_by_dataset(records: Sequence[Record]) -> dict[str, list[_Row]]:
    """Group the repeats of each setting. A later run of the same job replaces an earlier one."""
    groups: dict[str, tuple[dict[str, Any], dict[tuple, Record]]] = {}
    for record in records:
        summary = record.summary
        repeat = {key: summary.settings.get(key) for key in ("seed", "dataset.fold")}
        setting = {**summary.names, **summary.settings}
        setting = {k: v for k, v in setting.items() if k not in (*repeat, *summary.seeded)}
        # Runs from before an edit are another row, not more repeats.
        setting["code"] = digest(summary.code, summary.versions)[:6]
        groups.setdefault(digest(setting), (setting, {}))[1][tuple(repeat.values())] = record
    rows: dict[str, list[_Row]] = {}
    for setting, repeats in groups.values():
        ordered = [repeats[key] for key in sorted(repeats, key=lambda key: (key[0], key[1] or 0))]
        rows.setdefault(setting["dataset"], []).append(_Row(setting, ordered))
    return rows


def _require_same_test(rows: list[_Row]) -> None:
    first = rows[0].runs[0].summary
    splits = {run.summary.test_hash for run in rows[0].runs}
    for row in rows[1:]:
        other = row.runs[0].summary
        if set(other.conditions) != set(first.conditions):
            difference = "under different conditions"
        elif {run.summary.test_hash for run in row.runs} != splits:
            difference = "on different splits (other data, seeds or dataset settings)"
        else:
            continue
        raise UserError(
            f"'{first.name}' and '{other.name}' were tested {difference}, so one table would "
            "mislead. Name the runs to compare by their ids or overrides, or with --where."
        )


def _labels(rows: list[_Row]) -> list[str]:
    """The method's name, and whatever sets a row apart from the method's other rows."""
    labels = []
    for row in rows:
        siblings = [
            other.setting for other in rows if other.setting["method"] == row.setting["method"]
        ]
        varying = [k for k, v in row.setting.items() if any(s.get(k) != v for s in siblings)]
        varying = [k for k in varying if k.partition(".")[0] not in varying or "." not in k]
        varying = [k for k in varying if k != "code"] or varying
        words = [f"{key.removeprefix('method.')}={_brief(row.setting[key])}" for key in varying]
        label = " ".join([row.setting["method"], *words])
        labels.append(f"{label} code={row.setting['code']}" if label in labels else label)
    return labels


def _brief(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _best_of_each_method(rows: dict[str, _Row], metric: str) -> dict[str, _Row]:
    def score(label: str) -> float:
        runs = rows[label].runs
        return statistics.mean(validation_score(run, metric) for run in runs)

    by_method: dict[str, list[str]] = {}
    for label, row in rows.items():
        by_method.setdefault(row.setting["method"], []).append(label)
    best = [max(labels, key=score) for labels in by_method.values()]
    return {label: rows[label] for label in best}

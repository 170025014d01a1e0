"""`aeroexp compare`: any set of runs as a table, with paired intervals."""

import json
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from aeroexp.commands.run import LAST_SWEEP
from aeroexp.commands.session import Session
from aeroexp.config.compose import expand
from aeroexp.errors import UserError, suggest
from aeroexp.io.files import digest
from aeroexp.report.experiment import Entry, Experiment, Point
from aeroexp.report.outputs import Output
from aeroexp.report.report import Report
from aeroexp.report.results import Results
from aeroexp.report.view import Run
from aeroexp.runner.restore import task_of
from aeroexp.runner.selection import require_validation_metric, tested_items, validation_score
from aeroexp.store.record import VAL_PREDICTIONS, Record
from aeroexp.store.store import MissingRun, Store

log = logging.getLogger("aeroexp")
_REPEATS = ("seed", "dataset.fold")


@dataclass
class _Row:
    """The repeats of one setting."""

    setting: dict[str, Any]
    repeats: dict[tuple, Run]  # by seed and fold

    @property
    def runs(self) -> list[Run]:
        return [self.repeats[key] for key in sorted(self.repeats)]

    @property
    def records(self) -> list[Record]:
        return [run.record for run in self.runs]

    def takes(self, setting: dict[str, Any], record: Record) -> bool:
        """Runs that read other weights are another row, not more repeats."""
        inputs = record.summary.inputs
        return digest(setting) == digest(self.setting) and all(
            inputs.get(name, then) == then
            for earlier in self.records
            for name, then in earlier.summary.inputs.items()
        )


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
    session = Session([word for word in words if "=" in word])
    records = _chosen(session, words, experiment, where)
    if not records:
        raise UserError("There are no finished runs to compare. Make some with `aeroexp run -m`.")
    known = {metric for record in records for metric in record.summary.metrics}
    for metric in metrics or []:
        if metric not in known:
            raise UserError(f"No run has the metric '{metric}'. {suggest(metric, known)}")

    entries, datasets, tables, stored, figures = {}, {}, {}, {}, dict[str, Output]()
    for number, (dataset, rows) in enumerate(_rows_by_dataset(records).items(), 1):
        _require_same_test(rows)
        labelled = dict(zip(_labels(rows), rows, strict=True))
        labelled = _best_of_each_method(labelled, select) if select else labelled
        keys = [f"row{number}_{index}" for index in range(len(labelled))]
        for key, (label, row) in zip(keys, labelled.items(), strict=True):
            method, varying = row.setting["method"], _varying(row, list(labelled.values()))
            at = {name: row.setting[name] for name in varying}
            entries[key] = Entry(label=label, point=Point(of=key, label=method, at=at))
            stored[key, dataset] = row.records
        datasets[dataset] = Entry()
        first = rows[0].runs[0]
        shown = metrics or [name for name in first.task.metrics if name in first.metrics][:3]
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
            plots = _plots({key: entries[key] for key in keys}, dataset, shown[0])
            figures |= {f"figure{number}_{word}": plot for word, plot in plots.items()}
    spec = Experiment(
        name=name,
        title="Comparison",
        variants=entries,
        datasets=datasets,
        tables=tables,
        figures=figures,
    )
    report = Report.of(Results(spec, stored, trust=False), with_worst_cases=False)
    report.publish(session.store)
    return report


def _plots(rows: dict[str, Entry], dataset: str, metric: str) -> dict[str, Output]:
    """A line against each number that varies; without one, a bar for each row."""
    settings = [entry.point.at for entry in rows.values() if entry.point]
    common: dict[str, Any] = {"y": metric, "datasets": [dataset], "methods": list(rows)}
    plots = {}
    for key in dict.fromkeys(key for setting in settings for key in setting):
        values = [setting[key] for setting in settings if key in setting]
        if all(type(value) in (int, float) for value in values):
            sizes = sorted({abs(value) for value in values} - {0})
            log_x = len(sizes) > 2 and sizes[-1] >= 8 * sizes[0] and sizes[1] >= 1.5 * sizes[0]
            plots[re.sub(r"\W", "_", key)] = Output(plot="line", x=key, log_x=log_x, **common)
    return plots or {"methods": Output(plot="bars", **common)}


def _chosen(
    session: Session, words: Sequence[str], experiment: str | None, where: str | None
) -> list[Record]:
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
    named = [word for word in words if not word.startswith("--")]
    if experiment or where:
        records += store.search(where or "", experiment)[::-1]
    elif not named and (last := store.notes / LAST_SWEEP).exists():
        records = _still_there(store, json.loads(last.read_bytes()))
    elif not named:
        records = store.search()[::-1]
    return records


def _still_there(store: Store, run_ids: Sequence[str]) -> list[Record]:
    records = []
    for run_id in run_ids:
        try:
            records.append(store.get(run_id))
        except MissingRun:
            log.info("Run %s of the last sweep has been deleted, and is left out.", run_id[:8])
    return records


def _rows_by_dataset(records: Sequence[Record]) -> dict[str, list[_Row]]:
    """Group the repeats of each setting. A later run of the same job replaces an earlier one."""
    tables: dict[tuple[str, str], list[_Row]] = {}
    for record in records:
        summary, run = record.summary, Run(record, "", "", task_of(record))
        setting = {**summary.names, **summary.settings}
        setting = {k: v for k, v in setting.items() if k not in (*_REPEATS, *summary.seeded)}
        # Runs from before an edit are another row, not more repeats.
        setting["code"] = digest(summary.code, summary.versions)[:6]
        rows = tables.setdefault((summary.names["dataset"], run.data), [])
        if not (row := next((row for row in rows if row.takes(setting, record)), None)):
            rows.append(row := _Row(setting, {}))
        row.repeats[tuple(summary.settings.get(key) or 0 for key in _REPEATS)] = run
    return dict(zip(_dataset_labels(tables), tables.values(), strict=True))


def _dataset_labels(tables: dict[tuple[str, str], list[_Row]]) -> list[str]:
    """The dataset's name; where that is not enough, its root; and then its files' hash."""
    levels = [
        (name, f"at {rows[0].runs[0].config['dataset'].get('root')}", f"({data[:6]})")
        for (name, data), rows in tables.items()
    ]
    return [
        " ".join(
            words[: next(n for n in (1, 2, 3) if [w[:n] for w in levels].count(words[:n]) == 1)]
        )
        for words in levels
    ]


def _require_same_test(rows: list[_Row]) -> None:
    first = rows[0].records[0].summary
    splits = {run.test_set for run in rows[0].runs}
    for row in rows[1:]:
        other = row.records[0].summary
        if set(other.conditions) != set(first.conditions):
            difference = "under different conditions"
        elif {run.test_set for run in row.runs} != splits:
            difference = "on different splits (other seeds or dataset settings)"
        else:
            continue
        raise UserError(
            f"'{first.name}' and '{other.name}' were tested {difference}, so one table would "
            "mislead. Name the runs to compare by their ids or overrides, or with --where."
        )


def _varying(row: _Row, rows: list[_Row]) -> dict[str, list[Any]]:
    """The keys that set a row apart from its method's other rows, with the values of them all."""
    own = row.setting
    siblings = [other.setting for other in rows if other.setting["method"] == own["method"]]
    keys = dict.fromkeys(key for setting in (own, *siblings) for key in setting)
    varying = [k for k in keys if any(repr(s.get(k)) != repr(own.get(k)) for s in siblings)]
    varying = [k for k in varying if k.partition(".")[0] not in varying or "." not in k]
    varying = [k for k in varying if k != "code"] or varying
    return {key: [setting.get(key) for setting in siblings] for key in varying if key in own}


def _labels(rows: list[_Row]) -> list[str]:
    labels = []
    for row in rows:
        words = [
            f"{key.removeprefix('method.')}={_brief(row.setting[key], values)}"
            for key, values in _varying(row, rows).items()
        ]
        label = " ".join([row.setting["method"], *words])
        labels.append(f"{label} run={row.records[0].run_id[:8]}" if label in labels else label)
    return labels


def _brief(value: object, others: list[object]) -> str:
    """A float in few digits, unless another value would then look the same."""

    def short(each: object) -> str:
        return f"{each:.6g}" if isinstance(each, float) else str(each)

    ambiguous = any(short(each) == short(value) and repr(each) != repr(value) for each in others)
    return repr(value) if ambiguous else short(value)


def _best_of_each_method(rows: dict[str, _Row], metric: str) -> dict[str, _Row]:
    tested = tested_items([record for row in rows.values() for record in row.records])
    scores = {label: validation_score(row.records, metric, tested) for label, row in rows.items()}
    by_method: dict[str, list[str]] = {}
    for label, row in rows.items():
        by_method.setdefault(row.setting["method"], []).append(label)
    for labels in by_method.values():
        tables = (rows[label].records[0].table(VAL_PREDICTIONS) for label in labels)
        if len({frozenset(table["condition"]) for table in tables}) > 1:
            raise UserError(
                f"The settings of {labels[0]} were validated under different conditions, so the "
                "easiest would win. Give them the same augmentation.validation_conditions."
            )
    best = [max(labels, key=scores.__getitem__) for labels in by_method.values()]
    return {label: rows[label] for label in best}

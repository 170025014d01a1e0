"""What a report says about its data."""

from collections.abc import Sequence

from aeroexp.report.experiment import Pair
from aeroexp.report.results import Results
from aeroexp.report.view import Run


def data_name(results: Results, dataset: str) -> str:
    """The title of a dataset that has runs, and whether it is real and the paper's."""
    marks = ["synthetic"] if results.is_synthetic(dataset) else []
    if results.experiment.paper and not results.is_papers(dataset):
        marks.append("not the paper's data")
    title = str(results.runs_on(dataset)[0].record.summary.about["title"])
    return title + (f" ({', '.join(marks)})" if marks else "")


def data_names(results: Results, pairs: Sequence[Pair]) -> list[str]:
    return list(dict.fromkeys(data_name(results, p[1]) for p in pairs if results.runs.get(p)))


def data_notes(results: Results, pairs: Sequence[Pair]) -> list[str]:
    """A sentence for each dataset: what it is, whose, and whether it is the paper's."""
    notes = list(dict.fromkeys(filter(None, map(results.experiment.why_unavailable, pairs))))
    labels_of: dict[str, list[str]] = {}  # entries on the same data share their sentence
    for name in dict.fromkeys(dataset for _, dataset in pairs):
        rows = [runs for pair in pairs if pair[1] == name and (runs := results.runs.get(pair))]
        if not rows:
            continue
        summary, entry = rows[0][0].record.summary, results.experiment.datasets[name]
        label, title = results.dataset_label(name), str(summary.about["title"])
        obvious = len(results.experiment.datasets) == 1 or label.lower() in title.lower()
        credit = summary.about.get("credit")
        chosen = results.experiment.chosen.get(name, {}).items()
        choices = "; ".join(
            f"{v} for {results.method_label(m)}" for m, v in chosen if (m, name) in pairs
        )
        parts = [
            data_name(results, name),
            *_descriptions(rows),
            choices and f"Chosen on validation: {choices}",
        ]
        parts += [entry.note or "", f"Credit: {credit}" if credit else ""]
        text = " ".join(f"{part.rstrip('.')}." for part in parts if part)
        labels_of.setdefault(text, []).append("" if obvious else label)
    for text, labels in labels_of.items():
        notes.append(f"{' and '.join(dict.fromkeys(labels))}: {text}" if all(labels) else text)
    return notes


def _descriptions(rows: Sequence[Sequence[Run]]) -> list[str]:
    """What the runs say of their data. Where rows differ, each says which rows it is about."""
    methods: dict[str, list[str]] = {}
    for first, *_ in rows:
        methods.setdefault(first.record.summary.description, []).append(first.method)
    texts = [
        f"For {'; '.join(names)}: {text}" if len(methods) > 1 else text
        for text, names in methods.items()
    ]
    varies = any(len({run.record.summary.description for run in row}) > 1 for row in rows)
    if (folds := len(rows[0][0].parts)) > 1:
        pooled = f"Scores pool {folds} folds, so every item is tested once"
        return [*texts, f"These counts are the first fold's. {pooled}"]
    return [*texts, *["These counts are the first run's; they differ between repeats"] * varies]

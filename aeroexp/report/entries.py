"""Writing out an experiment's `like` and `sweep`, so that every entry is one plain setting."""

import itertools
from typing import Any

from aeroexp.errors import suggest
from aeroexp.report.experiment import Entry, Experiment, Point
from aeroexp.report.expression import point_name
from aeroexp.report.labels import label_of

_RUNNABLE = ("methods", "variants")


def written_out(experiment: Experiment) -> dict[str, Any]:
    """The experiment's content, with an entry for each point of each sweep."""
    content = experiment.model_dump(exclude_unset=True, exclude={"settings"})
    for section in (*_RUNNABLE, "datasets"):
        entries: dict[str, Entry] = {}
        for name, entry in getattr(experiment, section).items():
            where = f"{section}.{name}"
            if section in _RUNNABLE:
                entry = _inheriting(experiment, (name,))
            elif isinstance(entry.like, list):
                raise ValueError(f"{where}.like: a dataset is like one other dataset")
            elif entry.like in experiment.datasets and experiment.datasets[entry.like].sweep:
                raise ValueError(f"{where}.like: '{entry.like}' is a sweep, not one dataset")
            entries |= _points(experiment, where, name, entry) if entry.sweep else {name: entry}
        content[section] = {k: v.model_dump(exclude_unset=True) for k, v in entries.items()}
    return content


def _inheriting(experiment: Experiment, lineage: tuple[str, ...]) -> Entry:
    """The last entry of `lineage`, on top of those that it is like. A later one wins."""
    name = lineage[-1]
    known = {**experiment.settings, **experiment.variants, **experiment.methods}
    if name in lineage[:-1]:
        raise ValueError(f"{lineage[0]}.like: '{name}' is like itself")
    if name not in known:
        raise ValueError(f"{lineage[-2]}.like: there is no '{name}'. {suggest(name, known)}")
    entry, merged = known[name], dict[str, Any]()
    for parent in [entry.like] if isinstance(entry.like, str) else entry.like or []:
        inherited = _inheriting(experiment, (*lineage, parent)).model_dump(exclude_unset=True)
        if parent not in experiment.settings:
            inherited = {"method": parent, "label": parent} | inherited
        merged |= inherited
    merged |= entry.model_dump(exclude_unset=True, exclude={"like"})
    if "sweep" in entry.model_fields_set:  # an inherited value gives way to the entry's own sweep
        merged = {k: v for k, v in merged.items() if k not in entry.sweep or k in entry.overrides}
    return Entry.model_validate(merged)


def _points(experiment: Experiment, where: str, name: str, entry: Entry) -> dict[str, Entry]:
    _require_sweepable(where, entry)
    group = "dataset" if where.startswith("datasets.") else "method"
    common = {} if entry.like else {group: name}
    common |= entry.model_dump(exclude_unset=True, exclude={"sweep"})
    points = {}
    for values in itertools.product(*entry.sweep.values()):
        setting = dict(zip(entry.sweep, values, strict=True))
        at = {key.lstrip("+"): value for key, value in setting.items()}
        point = Point(of=name, label=entry.label or name, at=at)
        if (key := point_name(name, values)) in points:
            raise ValueError(f"{where}.sweep: {key} comes twice")
        label = label_of(experiment.label_at(point))
        points[key] = Entry.model_validate({**common, **setting, "label": label, "point": point})
    return points


def _require_sweepable(where: str, entry: Entry) -> None:
    if entry.otherwise:
        raise ValueError(f"{where}.sweep: put it into another entry, which is `like` this one")
    for key in entry.sweep:
        if key == "seed":
            raise ValueError(f"{where}.sweep: write `seeds: [...]` at the top instead")
        if key in entry.overrides or key in entry.choose:
            raise ValueError(f"{where}.sweep: {key} is also set or chosen in this entry")

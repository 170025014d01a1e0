"""The faults that an experiment file can have beyond its types. Each is `key: reason`."""

from collections.abc import Iterator

from aeroexp.errors import suggest
from aeroexp.report.experiment import Experiment, is_setting
from aeroexp.report.outputs import OVER_CONDITIONS, Output

_OF_METHODS = {"choose", "choose_by", "developed_on"}
_OF_DATASETS = {"folds", "otherwise", "paper_items"}


def faults_as_written(experiment: Experiment) -> Iterator[str]:
    """Keys that would have no effect, or another one than they seem to."""
    if "seed" in experiment.overrides:
        yield "overrides.seed: write `seeds: [...]` at the top instead"
    for section in ("settings", "methods", "variants", "datasets"):
        for name, entry in getattr(experiment, section).items():
            others = _OF_METHODS if section == "datasets" else _OF_DATASETS
            for key in sorted({*others, "point"} & entry.model_fields_set):
                yield f"{section}.{name}.{key}: it has no meaning under {section}"
            for key in entry.choose:
                if not key.lstrip("+").startswith("method."):
                    yield f"{section}.{name}.choose: {key} is not a setting of the method"
    for name in experiment.settings.keys() & {*experiment.methods, *experiment.variants}:
        yield f"settings.{name}: a method has the same name"
    for section in ("tables", "figures"):
        for name, output in getattr(experiment, section).items():
            yield from (f"{section}.{name}.{fault}" for fault in output.faults(section))
    for name, figure in experiment.figures.items():
        if not (figure.draw or figure.plot):
            yield f"figures.{name} needs `plot`, or `draw`, the function that draws it"


def faults_written_out(experiment: Experiment) -> Iterator[str]:
    """Names that lead nowhere, once every `like` and `sweep` is written out."""
    methods = experiment.methods | experiment.variants
    for section in ("methods", "variants", "datasets"):
        for name, entry in getattr(experiment, section).items():
            if entry.choose_by and not entry.choose:
                yield f"{section}.{name}.choose_by: it has no effect without `choose`"
            count = len(entry.seeds or [])
            firsts = (None, experiment.seeds[:count], list(range(count)))
            if "seed" in entry.overrides or entry.seeds not in firsts:
                yield (
                    f"{section}.{name}: an entry runs the experiment's seeds, or the first of "
                    f"them, as with `seeds: {experiment.seeds[:1]}`"
                )
    if not (pairs := experiment.pairs()):
        yield "it needs at least one entry under methods and one under datasets"
    likes = [str(entry.like) for entry in experiment.datasets.values() if entry.like]
    for name in [*likes, *(dataset for _, dataset in pairs)]:
        if name not in experiment.datasets:
            yield f"'{name}' is not in datasets. {suggest(name, experiment.datasets)}"
    references = [table.relative_to for table in experiment.tables.values() if table.relative_to]
    for name in [*(method for method, _ in pairs), *references]:
        points = [key for key in methods if experiment.entry_of(key) == name.partition("[")[0]]
        if name not in methods and (points or "[" in name):
            yield f"'{name}' is not one point of a sweep. {suggest('', points or methods)}"
    rows = {method for method, _ in pairs}
    if experiment.proposed not in {None, *rows, *experiment.removed}:
        hint = suggest(str(experiment.proposed), rows)
        yield f"proposed: no table, figure or claim has '{experiment.proposed}'. {hint}"
    if (name := experiment.main_figure or "") and name not in experiment.figures:
        yield f"main_figure: there is no figure '{name}'. {suggest(name, experiment.figures)}"
    used = {name.partition("[")[0] for pair in pairs for name in pair}
    for name in experiment.added:
        if name not in {*used, *experiment.removed}:
            yield f"no table, figure or claim uses '{name}'; name it in one"
    for section in ("tables", "figures"):
        for name, output in getattr(experiment, section).items():
            if not output.draw:
                yield from (f"{section}.{name}.{each}" for each in _formatting(experiment, output))


def _formatting(experiment: Experiment, output: Output) -> Iterator[str]:
    methods, datasets = experiment.methods_of(output), experiment.datasets_of(output)
    rows = {*methods, *map(experiment.entry_of, methods)}
    yield from output.faults_in_rules(rows, experiment.removed)
    metrics = experiment.metrics_of(output)
    for key in ("percent", "decimals"):
        named = getattr(output, key)
        for name in named if isinstance(named, list | dict) else []:
            if name not in metrics:
                yield f"{key}: '{name}' is not under its metrics. {suggest(name, metrics)}"
    known = {*metrics, *methods, *datasets, *(output.conditions or []), *output.xs}
    open_ended = not metrics or {*OVER_CONDITIONS} & set(output.xs)
    for name in [] if open_ended else sorted(output.names.keys() - known - {*experiment.removed}):
        yield f"names: it shows nothing called '{name}'. {suggest(name, known)}"
    columns = len(datasets) * len(metrics or [""]) * len(output.conditions or [""])
    for row in output.quoted:
        if len(row.values) != columns:
            yield f"quoted: give {columns} values, one for each column. A gap is null."
    if output.plot == "bars" and set(output.xs) & set(metrics):
        yield "x: bars stand at a setting, `method`, `dataset` or `condition`, not at a metric"
    if (output.x_label and len(output.xs) > 1) or (output.y_label and len(output.ys) > 1):
        yield "names: give several axes their labels here, not with x_label or y_label"
    for y in filter(is_setting, output.ys):
        yield f"y: {y} is a setting, not a metric"

"""A bundle's README. Its shell blocks, run in order, install it, rerun it and compare."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from aeroexp.commands.bundle_places import DATA, Places
from aeroexp.commands.fetch import Fetcher
from aeroexp.commands.redaction import REDACTED
from aeroexp.config.hydra_adapter import Catalogue
from aeroexp.report.experiment import Experiment
from aeroexp.store.record import Summary

_TEXT = """\
# {title}

`report/index.html` has the results, and `runs/` has the predictions behind them. This folder is
also a project that computes them again. Give the commands below here, in one shell.

## Install

The results were made with Python {python} on {machines}.
This installs the same libraries, and the authors' copy of aeroexp from `wheels/`.

```sh
python3 -m venv .venv
. .venv/bin/activate
pip install -r requirements.txt
```

## Check the numbers

This recomputes every table and claim from the stored predictions. It needs no data.{trust_note}

```sh
aeroexp verify .{trust}
```

## Get the data

{data}

## Rerun and compare

{rerun}

The last command prints `identical` and exits with 0 if every run has the scores that it has in
this bundle. Otherwise it lists those that differ. Times and memory are not compared. Another kind
of processor, or a GPU, can change the scores a little.
"""
_REPRODUCE = """\
This runs the authors' code, fits every method afresh and writes `reports/{name}/`.
To carry on after an interruption, leave out `force=true`.

```sh
aeroexp reproduce {command} force=true
aeroexp verify . --against {report}{trust}
```"""
_PLACES = """\
The runs read these, which are not in the bundle. Put each, or a link to it, at its place, unless a
command below fetches it. `runs/ID/data_hashes.json` lists the files of a run's dataset.

| place | what | fetched |
| --- | --- | --- |
"""
_RERUN = """\
This runs the authors' code, and fits every run afresh from its `runs/ID/config.yaml`.

```sh
aeroexp verify . --rerun --trust
```"""


def readme(
    experiment: Experiment,
    summaries: Sequence[Summary],
    places: Places,
    words: Sequence[str] | None,
    *,
    trust: bool,
    secrets: bool,
) -> str:
    """`words` followed the experiment's name in its command; None if there was no such command."""
    name, flag = experiment.name, " --trust" * trust
    rerun = _RERUN
    if words is not None:
        command, report = (
            shlex.join([name, *map(places.move, words)]),
            shlex.quote(f"reports/{name}"),
        )
        rerun = _REPRODUCE.format(name=name, command=command, report=report, trust=flag)
    if secrets:
        rerun = f"A password or token was replaced by `{REDACTED}`: put in your own.\n{rerun}"
    return _TEXT.format(
        title=experiment.title or name,
        python=", ".join(sorted({summary.versions["python"] for summary in summaries})),
        machines="; ".join(sorted({summary.machine.partition(": ")[2] for summary in summaries})),
        trust=flag,
        trust_note="\n`--trust` lets it run the authors' code, which is in this folder." * trust,
        data=_data(places),
        rerun=rerun,
    )


def _data(places: Places) -> str:
    commands = [f'export AEROEXP_DATA="$PWD/{DATA}"'] * any(
        map(places.is_in_data_dir, places.needs)
    )
    commands += [f"export {name}={shlex.quote(text)}" for name, text in places.variables.items()]
    fetches = _fetches(places)
    commands += dict.fromkeys(f"aeroexp data fetch {shlex.join(w)}" for w in fetches.values())
    rows = [
        f"| `{places.of(path)}` | {need.what} | {'yes' if path in fetches else 'no'} |"
        for path, need in sorted(places.needs.items())
    ]
    blocks = [_PLACES + "\n".join(rows)] if rows else []
    if places.unset:
        blocks.append(f"The configs or the code may also read {', '.join(places.unset)}.")
    blocks += ["\n".join(["```sh", *commands, "```"])] if commands else []
    return "\n\n".join(blocks) or "The data is generated, so there is nothing to fetch."


def _fetches(places: Places) -> dict[str, list[str]]:
    """For each path that has a download address, the arguments of `aeroexp data fetch`."""
    return {
        path: [name]
        for name, weights in Fetcher(Catalogue()).weights.items()
        for path in places.needs
        if Path(path).is_relative_to(weights.root) and weights.origins
    } | {
        path: [need.dataset, f"dataset.root={places.of(path)}"]
        for path, need in places.needs.items()
        if need.dataset
    }

"""Names for MLflow's table of runs, which shows only their beginning."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from aeroexp.runner.plan import Job

_SHOWN, _LONGEST, _LONGEST_VALUE = 18, 64, 20  # characters


def short_names(jobs: Sequence[Job]) -> dict[str, str]:
    """By fingerprint: `C=0.1 seed0 svm caltech101`, with what tells the jobs apart in front.

    Those whose names would still begin alike are numbered.
    """
    words = {job.identity.fingerprint: _words(job) for job in jobs}
    by_method: dict[str, list[dict[str, str]]] = {}
    for own in words.values():
        by_method.setdefault(own["method"], []).append(own)
    overall = _varying(list(words.values()))
    # Two methods have different settings anyway, and their names say more.
    leading = {
        method: {key for key in overall if "." not in key} | _varying(group)
        for method, group in by_method.items()
    }
    names = {key: _joined(own, leading[own["method"]]) for key, own in words.items()}
    alike = Counter(name[:_SHOWN] for name in names.values())
    return {
        key: _cut(f"#{number} {name}" if alike[name[:_SHOWN]] > 1 else name, _LONGEST)
        for number, (key, name) in enumerate(names.items(), 1)
    }


def _words(job: Job) -> dict[str, str]:
    """The short ones first, so that the most of them show."""
    names, settings = job.recipe.names, job.overridden
    dataset = names["dataset"]
    if settings.pop("dataset.root", None) and job.root:
        dataset = Path(os.path.abspath(job.root)).name or dataset  # noqa: PTH100
    last = Counter(key.rpartition(".")[2] for key in settings)

    def word(key: str) -> str:
        name = key.rpartition(".")[2]
        return f"{name if last[name] == 1 else key}={_cut(settings[key], _LONGEST_VALUE)}"

    return {
        **{key: word(key) for key in settings if key.startswith("method.")},
        "seed": f"seed{job.config['seed']}",
        "method": names["method"],
        "dataset": dataset,
        "augmentation": names["augmentation"] if job.config["augmentation"] else "",
        "hardware_profile": names["hardware_profile"].removesuffix("auto"),
        **{key: word(key) for key in settings if not key.startswith("method.")},
    }


def _varying(group: Sequence[dict[str, str]]) -> set[str]:
    keys = {key for words in group for key in words}
    return {key for key in keys if len({words.get(key) for words in group}) > 1}


def _joined(words: dict[str, str], leading: set[str]) -> str:
    """Among other jobs, the settings that all share are left to the run's parameters."""
    first = sorted((words[key] for key in words if key in leading), key=lambda w: "=" not in w)
    rest = [words[key] for key in words if key not in leading and not (leading and "." in key)]
    return " ".join(filter(None, first + rest))


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"

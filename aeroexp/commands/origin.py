"""What a report was made from, noted as it is written, since the files may be edited later."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from aeroexp.config.compose import GROUPS, Recipe, flatten
from aeroexp.config.hydra_adapter import Catalogue
from aeroexp.errors import UserError
from aeroexp.io.files import replacing
from aeroexp.report import experiment_files
from aeroexp.report.report import RESULTS
from aeroexp.runner.plan import Job
from aeroexp.store.record import Summary

_FILE, _FORMAT = ".origin.json", 1
# They say where and whether the jobs run, and not what they compute.
_OF_THE_SITE = re.compile(r"[+~]*(force=|hydra[./](?!job\.env_))")
_EXTENDS = re.compile(r"""(\bextends["']?:\s*)("[^"]*"|'[^']*'|[^#\n,}]*\.ya?ml)""")


@dataclass(frozen=True)
class Need:
    """A file or a folder that a run reads."""

    path: str
    what: str  # for people
    dataset: str | None = None  # its name, if it has a download address


@dataclass(frozen=True)
class Origin:
    words: list[str] | None  # of the command, after the experiment's name; None if there was none
    files: dict[str, str]  # the text of the experiment's files, and of the configs that it used
    needs: list[Need]  # where the report looked, since a reused run's own paths may be others

    @classmethod
    def of(cls, name: str, words: Sequence[str], catalogue: Catalogue, jobs: Iterable[Job]) -> Self:
        kept = [word for word in words if not _OF_THE_SITE.match(word)]
        files = _experiment_texts(experiment_files.sources(name)) | _config_texts(catalogue)
        needs = (need for job in jobs for need in needs_of(job.recipe, job.identity.settings))
        return cls(kept, files, list(dict.fromkeys(needs)))

    def write(self, folder: Path) -> None:
        content = {"format": _FORMAT, "report": _hash_of_report(folder), **asdict(self)}
        with replacing(folder / _FILE) as partial:
            partial.write_text(json.dumps(content, indent=1))

    @classmethod
    def read(cls, folder: Path, summaries: Sequence[Summary]) -> Self:
        """For a report that `compare` or an earlier release wrote, it is told from the runs."""
        content = json.loads((folder / _FILE).read_bytes()) if (folder / _FILE).exists() else {}
        if content.get("report") == _hash_of_report(folder):
            return cls(content["words"], content["files"], [Need(**n) for n in content["needs"]])
        catalogue = Catalogue()
        for group, choice in {pair for summary in summaries for pair in summary.names.items()}:
            with suppress(UserError):  # an object has no file
                catalogue.compose({group: choice})
        needs = (need for summary in summaries for need in needs_of(summary, summary.settings))
        return cls(None, _config_texts(catalogue), list(dict.fromkeys(needs)))


def needs_of(run: Recipe | Summary, settings: Mapping[str, Any]) -> Iterator[Need]:
    """The paths in a run's config, but for the folder that it writes to."""
    for key, value in flatten({group: run.config[group] for group in GROUPS}).items():
        if key == "dataset.root" and value is not None:
            name = run.names["dataset"] if run.about.get("downloads") else None
            yield Need(value, f"the dataset {run.about['title']}", name)
        elif not key.endswith("_target_") and "${output_dir}" not in str(settings.get(key)):
            paths = (text for text in _texts(value) if Path(text).is_absolute() or exists(text))
            yield from (Need(path.rstrip("/"), f"`{key}`") for path in paths if Path(path).name)


def exists(text: str) -> bool:
    return os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111 - these never raise


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value


def _config_texts(catalogue: Catalogue) -> dict[str, str]:
    """A launcher's file is about the author's cluster. Only a primary config can depend on one."""
    return {
        path.as_posix(): path.read_text("utf-8-sig")
        for path in catalogue.users_files()
        if catalogue.config_name or path.parent.parent.name != "hydra"
    }


def _hash_of_report(folder: Path) -> str:
    return hashlib.sha256((folder / RESULTS).read_bytes()).hexdigest()


def _experiment_texts(lineage: Sequence[Path]) -> dict[str, str]:
    """The files side by side in `experiments/`, each extending the one before by its name there."""
    texts, parent = {}, ""
    stems = [path.stem for path in lineage]
    for number, path in enumerate(lineage):
        name = path.stem + f"_{number}" * (path.stem in stems[number + 1 :]) + ".yaml"
        text = path.read_text("utf-8-sig")
        texts[f"experiments/{name}"] = _EXTENDS.sub(rf"\g<1>{parent}", text) if parent else text
        parent = name
    return texts

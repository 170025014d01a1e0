"""What a report was made from, noted as it is written, since the files may be edited later."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from aeroexp.config.hydra_adapter import Catalogue
from aeroexp.io.files import replacing
from aeroexp.report import experiment_files
from aeroexp.report.report import RESULTS

_FILE, _FORMAT = ".origin.json", 1
# They say where and whether the jobs run, and not what they compute.
_OF_THE_SITE = re.compile(r"[+~]*(force=|hydra[./](?!job\.env_))")
_EXTENDS = re.compile(r"""(\bextends["']?:\s*)("[^"]*"|'[^']*'|[^#\n,}]*\.ya?ml)""")


@dataclass(frozen=True)
class Origin:
    words: list[str]  # of the command, after the experiment's name
    files: dict[str, str]  # the text of the experiment's files, and of the configs that it used

    @classmethod
    def of(cls, name: str, words: Sequence[str], catalogue: Catalogue) -> Self:
        kept = [word for word in words if not _OF_THE_SITE.match(word)]
        configs = config_texts(catalogue.users_files(), with_hydra=bool(catalogue.config_name))
        return cls(kept, _experiment_texts(experiment_files.sources(name)) | configs)

    def write(self, folder: Path) -> None:
        content = {"format": _FORMAT, "report": _hash_of_report(folder), **asdict(self)}
        with replacing(folder / _FILE) as partial:
            partial.write_text(json.dumps(content, indent=1))

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        """None for a report that `compare` or an earlier release wrote."""
        content = json.loads((folder / _FILE).read_bytes()) if (folder / _FILE).exists() else {}
        if content.get("report") != _hash_of_report(folder):
            return None
        return cls(content["words"], content["files"])


def config_texts(paths: Iterable[Path], *, with_hydra: bool = False) -> dict[str, str]:
    """A launcher's file is about the author's cluster. Only a primary config can depend on one."""
    kept = (path for path in paths if with_hydra or path.parent.parent.name != "hydra")
    return {path.as_posix(): path.read_text("utf-8-sig") for path in kept}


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

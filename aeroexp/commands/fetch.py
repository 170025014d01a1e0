"""`aeroexp data fetch`, and the fetching of what a run needs before it is planned."""

import logging
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pydantic

from aeroexp.config.build import build
from aeroexp.config.compose import Config, Overrides, Recipe, compose, flatten, resolved
from aeroexp.config.hydra_adapter import Catalogue
from aeroexp.errors import UserError, suggest
from aeroexp.io.downloads import checksum
from aeroexp.io.origins import Archive, Origin, Repository, install, is_filled
from aeroexp.provenance import project
from aeroexp.report import experiment_files
from aeroexp.report.experiment import Experiment

log = logging.getLogger("aeroexp")
_ORIGINS = pydantic.TypeAdapter(list[Origin])


@dataclass(frozen=True)
class Download:
    """A dataset or a method's weights: the folder, and the `about` of its config."""

    name: str
    root: Path
    about: Config

    @property
    def title(self) -> str:
        return self.about.get("title") or self.name

    @property
    def origins(self) -> list[Archive | Repository]:
        try:
            return _ORIGINS.validate_python(self.about.get("downloads") or [])
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            raise UserError(
                f"{self.name}: about.downloads.{first['loc'][0]}, {first['loc'][-1]}: "
                f"{first['msg']}. A download has a url and maybe an md5, or else git, a commit's "
                "full hash and take; either may have a second source under `otherwise`."
            ) from error

    def get(self, archives: Sequence[Path] = ()) -> None:
        origins = self.origins
        if not (archives or origins):
            raise UserError(
                f"It has no download address. Get it from its authors, then unpack it into "
                f"{self.root} or pass it with --archive."
            )
        _check_archives(archives, origins)
        step = self.about.get("prepare")
        prepare = build({**step, "_partial_": True}, "about.prepare") if step else None
        install(self.root, origins, archives, prepare)


def _check_archives(archives: Sequence[Path], origins: Sequence[Archive | Repository]) -> None:
    published = {origin.name: origin.md5 for origin in origins if isinstance(origin, Archive)}
    for archive in archives:
        if not archive.is_file():
            raise UserError(f"The archive {archive} does not exist.")
        if (md5 := published.get(archive.name)) and checksum(archive) != md5:
            raise UserError(f"{archive} does not have its published MD5, {md5}.")


class Fetcher:
    """Fetches each folder that is absent, and tries each only once."""

    def __init__(self, catalogue: Catalogue, *, download: bool = True) -> None:
        self.catalogue, self.download = catalogue, download
        self.failed: set[Path] = set()
        self.outcomes: dict[Path, str] = {}
        self.weights = {name: self._weights(name) for name in catalogue.choices("weights")}

    def missing(self, overrides: Overrides) -> str | None:
        """Fetch what this run needs. If something stays absent, a sentence that says so.

        A folder that has no download address, or that the overrides name, is the user's own to
        provide: planning the run reports it.
        """
        recipe = compose(self.catalogue, overrides)
        dataset = None if "dataset.root" in recipe.changed else _dataset_of(recipe)
        needs = [each for each in (dataset, *self.weights_of(recipe)) if each and each.origins]
        for need in needs:
            if not is_filled(need.root) and not (self.download and self.get(need)):
                state = "could not be fetched" if self.download else "not fetched yet"
                return f"{need.title}: {state}. Run `aeroexp data fetch {need.name}`."
        return None

    def get(self, need: Download, archives: Sequence[Path] = ()) -> bool:
        """Whether the folder is there afterwards. `outcomes` says what happened."""
        if need.root not in self.outcomes:
            self.outcomes[need.root] = self._attempt(need, archives)
        return need.root not in self.failed

    def weights_of(self, recipe: Recipe) -> list[Download]:
        """Those whose folder holds a path in the method's settings."""
        paths = [Path(v) for v in flatten(recipe.config["method"]).values() if isinstance(v, str)]
        return [w for w in self.weights.values() if any(p.is_relative_to(w.root) for p in paths)]

    def _attempt(self, need: Download, archives: Sequence[Path]) -> str:
        log.info("%s", need.title)
        for heading in ("credit", "terms", "size"):
            if need.about.get(heading):
                log.info("  %s: %s", heading.capitalize(), need.about[heading])
        if is_filled(need.root):
            return (
                f"{need.root} is there already, and was left as it is. To fetch it afresh, move "
                "it away or set AEROEXP_DATA to another folder."
            )
        try:
            need.get(archives)
        except (UserError, OSError) as error:
            self.failed.add(need.root)
            log.warning("%s", textwrap.indent(str(error), "  "))
            return f"{need.name} could not be fetched."
        return f"{need.name} is in {need.root}."

    def _weights(self, name: str) -> Download:
        config = resolved(self.catalogue.compose({"+weights": name}).config["weights"])
        if "root" not in config:
            raise UserError(f"conf/weights/{name}.yaml needs a root, the folder to fetch into.")
        return Download(name, Path(config["root"]).expanduser(), config.get("about") or {})


def _dataset_of(recipe: Recipe) -> Download | None:
    root = recipe.config["dataset"].get("root")
    return None if root is None else Download(recipe.names["dataset"], Path(root), recipe.about)


def fetch(
    name: str, overrides: Sequence[str] = (), archives: Sequence[Path] = ()
) -> tuple[bool, list[str]]:
    """Whether all that `name` needs is now there, and a line about each folder."""
    catalogue = Catalogue()
    project.import_from(Path.cwd())
    fetcher, extra = Fetcher(catalogue), catalogue.parse(overrides)
    needs = list({need.root: need for need in _needs(fetcher, name, extra) if need}.values())
    if archives and len(needs) != 1:
        raise UserError(f"--archive is for one dataset, but {name} needs {len(needs)}. Name one.")
    for need in needs:
        fetcher.get(need, archives)
    lines = list(fetcher.outcomes.values())
    return not fetcher.failed, lines or [
        f"{name} reads no public files: there is nothing to fetch."
    ]


def _needs(fetcher: Fetcher, name: str, extra: Overrides) -> Iterator[Download | None]:
    catalogue = fetcher.catalogue
    datasets, methods = catalogue.choices("dataset"), catalogue.choices("method")
    experiments = experiment_files.available()
    if name in datasets:
        yield _dataset_of(compose(catalogue, {"dataset": name, **extra}))
        return
    if name in experiments or name.endswith((".yaml", ".yml")):
        for run in _runs(_experiment(name, extra.pop("preset", None))):
            recipe = compose(catalogue, run)
            yield _dataset_of(recipe) if recipe.about.get("downloads") else None
            yield from fetcher.weights_of(recipe)
    elif name == "all":
        for each in datasets:
            if "downloads" in (
                catalogue.compose({"dataset": each}).config["dataset"].get("about") or {}
            ):
                yield _dataset_of(compose(catalogue, {"dataset": each}))
        yield from fetcher.weights.values()
    elif name in fetcher.weights:
        yield fetcher.weights[name]
    elif name in methods:
        yield from fetcher.weights_of(compose(catalogue, {"method": name}))
    else:
        known = {*datasets, *experiments, *fetcher.weights, "all"}
        raise UserError(
            f"There is no dataset, method or experiment '{name}'. {suggest(name, known)}"
        )
    if extra:
        raise UserError(
            f"Nothing reads '{next(iter(extra))}' when {name} is fetched. Set AEROEXP_DATA to "
            "choose the folder, or fetch one dataset by its name."
        )


def _experiment(name: str, preset: str | None) -> Experiment:
    """With the preset `public` where it has one, since `demo` needs no files."""
    try:
        return experiment_files.load(name, preset or "public")
    except UserError as error:
        if preset or "has no preset" not in str(error):
            raise
        return experiment_files.load(name)


def _runs(experiment: Experiment) -> Iterator[Overrides]:
    """A run of each method on each dataset, and on each that can stand in for one."""
    for pair in experiment.pairs():
        yield experiment.overrides_of(pair)
    for entry in experiment.datasets.values():
        while entry.otherwise:
            entry = entry.otherwise
            yield entry.overrides

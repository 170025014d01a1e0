"""One command's overrides, with the means to plan and execute jobs from them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from aeroexp.commands.garbage import seldom_collecting
from aeroexp.config.build import build
from aeroexp.config.compose import Overrides, compose, flatten, resolved_with_hydra, unresolved
from aeroexp.config.earlier_run import with_weights_file
from aeroexp.config.hydra_adapter import Catalogue, Choices, Interval
from aeroexp.config.objects import overrides_from
from aeroexp.errors import UserError
from aeroexp.io.files import as_text
from aeroexp.runner.executor import Executor
from aeroexp.runner.handover import open_store
from aeroexp.runner.launchers import Serial
from aeroexp.runner.plan import Job, Planner
from aeroexp.runner.preflight import check
from aeroexp.runner.search import Grid
from aeroexp.store.location import prepare_if_new

Given = Sequence[str] | Mapping[str, Any]
_FLAGS = ("--config-path", "--config-dir", "--config-name")
# A file that was written for one of Hydra's plugins gets our class, which takes the same keys.
_PLUGINS = {
    "BasicLauncher": "aeroexp.runner.launchers.Basic",
    "JoblibLauncher": "aeroexp.runner.launchers.Joblib",
    "RayLauncher": "aeroexp.runner.launchers.Ray",
    "LocalLauncher": "aeroexp.runner.cluster.Local",
    "SlurmLauncher": "aeroexp.runner.cluster.Slurm",
    "BasicSweeper": "aeroexp.runner.search.Grid",
    "OptunaSweeper": "aeroexp.runner.search.Search",
}


def catalogue_and_overrides(given: Given, *, sweep: bool = False) -> tuple[Catalogue, Overrides]:
    """Words or a dict: overrides, and Hydra's flags in the form `--config-name=NAME`."""
    values: Overrides = {}
    if isinstance(given, Mapping):
        words = [f"{key}={value}" for key, value in given.items() if key in _FLAGS]
        values = overrides_from({k: v for k, v in given.items() if k not in _FLAGS}, sweep=sweep)
    elif isinstance(given, list | tuple) and all(isinstance(word, str) for word in given):
        words = list(given)
    else:
        raise UserError(
            'Give the overrides as a list, ["dataset=otb", "method=kcf"], or as a dict, '
            '{"dataset": "otb", "method": "kcf"}.'
        )
    for text in (str(Path.cwd()), *words, *(v for v in values.values() if isinstance(v, str))):
        if as_text(text) != text:  # MLflow could not store it
            raise UserError(f"The name in {as_text(text)} is not UTF-8. Rename that folder.")
    flags = dict(word.partition("=")[::2] for word in words if word.startswith(_FLAGS))
    catalogue = Catalogue(**{flag[2:].replace("-", "_"): value for flag, value in flags.items()})
    return catalogue, values | catalogue.parse(w for w in words if not w.startswith(_FLAGS))


def is_swept(value: object) -> bool:
    return isinstance(value, Choices | Interval)


class Session:
    def __init__(self, words: Given, *, debug: bool = False, sweep: bool = False) -> None:
        """With `sweep`, a list in a dict holds the values to sweep."""
        self.catalogue, given = catalogue_and_overrides(words, sweep=sweep)
        self.planner, self.debug, self._planned = Planner(), debug, 0
        self._of_hydra, self.overrides = {}, {}
        for key, value in given.items():
            if is_swept(value) and (name := key.partition("hydra.sweeper.params.")[2]):
                self.overrides[name] = value
            elif not key.lstrip("+~").startswith(("hydra.", "hydra/")):
                self.overrides[key] = value
            elif is_swept(value):
                raise UserError(f"{key} has several values, but Hydra's settings cannot be swept.")
            else:
                self._of_hydra[key] = value

        # As in Hydra, the launcher and the sweeper come from the config without its sweeps.
        choices = {k: v for k, v in self.overrides.items() if self.catalogue.is_group(k)}
        raw = unresolved(
            self.catalogue, {k: v for k, v in choices.items() if not is_swept(v)} | self._of_hydra
        )
        if "${" in str([raw["hydra"][key] for key in ("launcher", "sweeper")]).replace(
            "${hydra", ""
        ):
            fixed = {key: value for key, value in self.overrides.items() if not is_swept(value)}
            raw = unresolved(self.catalogue, fixed | self._of_hydra)
        kept = {key: raw["hydra"][key] for key in ("launcher", "sweeper", "mode")}
        self.hydra = resolved_with_hydra(self.catalogue, raw | {"_": kept}, "_")
        if str(self.hydra["mode"]).upper() not in ("NONE", "RUN", "MULTIRUN"):
            raise UserError(f"hydra.mode={self.hydra['mode']} will not do. Use RUN or MULTIRUN.")
        self.multirun = str(self.hydra["mode"]).upper() == "MULTIRUN"
        self.params = flatten(self.hydra["sweeper"].pop("params", None) or {})
        swept = self.catalogue.parse(f"{key}={value}" for key, value in self.params.items())
        self.overrides = swept | self.overrides
        sweeper = self.hydra["sweeper"]
        if "sampler" in sweeper:
            sweeper["sampler"]["_partial_"] = True
        self.sweeper = _plugin(sweeper, "hydra.sweeper")
        self.searches = not isinstance(self.sweeper, Grid)
        self.store = open_store()

    def expect_runs(self) -> None:
        """Have the store made ready at the first sign that not all jobs can be reused."""
        if not self.debug:
            prepare_if_new()
            self.planner.on_new_settings = self.store.start_writer

    def plan(self, runs: Sequence[Overrides]) -> list[Job]:
        jobs = []
        for overrides in runs:
            number = self._planned if self.multirun else None
            extra = self._of_hydra | ({"force": True} if self.debug else {})
            recipe = compose(self.catalogue, overrides | extra, number)
            recipe.config["method"] = with_weights_file(recipe.config["method"], self.store)
            jobs.append(self.planner.plan(recipe))
            self._planned += 1
        return jobs

    @contextmanager
    def executor(self) -> Iterator[Executor]:
        launcher = Serial() if self.debug else _plugin(self.hydra["launcher"], "hydra.launcher")
        with closing(launcher), seldom_collecting():
            yield Executor(self.store, launcher, debug=self.debug, sweep=self._label, overlap=True)

    @property
    def _label(self) -> str | None:
        """`C × seed, 4 May 15:42:07`: what a sweep varies, and when it began."""
        keys = [k.lstrip("+").rpartition(".")[2] for k, v in self.overrides.items() if is_swept(v)]
        started = self.catalogue.started
        if not (keys and self.multirun):
            return None
        return f"{' × '.join(keys)[:200]}, {started.day} {started:%b %H:%M:%S}"

    def forecast(self, jobs: Sequence[Job]) -> list[str]:
        """What `--dry-run` prints: for each job, whether it would be reused, or why not."""
        unique = {job.identity.fingerprint: job for job in jobs}
        with self.executor() as executor:
            found = executor.look_up(jobs)
            misses = [job for key, job in unique.items() if key not in found]
            check(misses, on_this_machine=executor.launcher.on_this_machine, data=False)
            lines = [
                f"reuse  {job.name}  (run {found[key].run_id})"
                if key in found
                else f"run    {job.name}  ({executor.why(job)})"
                for key, job in unique.items()
            ]
        return [*lines, f"{len(found)} to reuse, {len(misses)} to run."]


def _plugin(config: dict[str, Any], where: str) -> Any:
    target = config.get("_target_")
    if target is None:
        raise UserError(
            f"{where} has no _target_. Start its file from one of aeroexp's, as with "
            "`defaults: [submitit_slurm]`."
        )
    if target.startswith("hydra") and (target := _PLUGINS.get(target.rpartition(".")[2])) is None:
        raise UserError(f"{config['_target_']} cannot apply: aeroexp has nothing of its kind.")
    return build({**config, "_target_": target}, where)

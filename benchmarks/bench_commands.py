"""The framework itself: its cost against a plain script, and each command as users call it."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

import aeroexp
from aeroexp.io.files import data_dir, subfolders
from aeroexp.io.images import images_in
from benchmarks.harness import Row, measure

AEROEXP = [sys.executable, "-m", "aeroexp"]
PLAIN = [sys.executable, str(Path(__file__).with_name("plain_sweep.py").absolute())]
PEER = "plain Hydra + scikit-learn + MLflow"
TINY = ["method=kmeans", "dataset.train_per_class=4", "dataset.test_per_class=2", "dataset.size=32"]
CALTECH = "caltech101/101_ObjectCategories"
EMPTY, USED = "empty store and cache", "existing store and cache"


def timed(*command: str) -> tuple[float, float]:
    """A whole command's seconds, and the peak memory of its processes together."""
    start, peak = time.perf_counter(), 0.0
    with tempfile.TemporaryFile() as log:
        process, polls = psutil.Popen(command, stdout=log, stderr=log), 0
        while process.poll() is None:
            if (polls := polls + 1) % 25 == 1:  # listing processes takes time from the command
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(each.memory_info().rss for each in family) / 2**20)
            time.sleep(0.01)
        if process.returncode:
            log.seek(0)
            raise subprocess.SubprocessError(f"{command}: {log.read().decode()[-2000:]}")
    return time.perf_counter() - start, peak


def command(size: str, *words: str, shown: str = "") -> Row:
    return Row(f"`aeroexp {shown or ' '.join(words)}`", size, *timed(*AEROEXP, *words))


@contextmanager
def new_project() -> Iterator[None]:
    os.environ["AEROEXP_DATA"] = str(data_dir())  # before the cache, its default home, changes
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"  # for the plain script too
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package comes compiled
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["AEROEXP_CACHE"] = str(Path(folder, "cache"))
        yield


def rows() -> Iterator[Row]:
    for section in (against_plain, growing_store, data_check, single_commands, demo):
        with new_project():
            yield from section()


@dataclass(frozen=True)
class Case:
    """An estimator on 32 px thumbnails. Its sweep is six values of a setting, by four seeds."""

    title: str
    source: str  # a folder of classes in the data folder
    images: int
    classes: int
    estimator: str
    setting: str
    values: Sequence[float]

    def linked(self) -> str | None:
        """A folder with the first images of the largest classes, taken from each in turn."""
        if not (source := data_dir() / self.source).exists():
            return None
        classes = [images_in(each) for each in subfolders(source) if "BACKGROUND" not in each.name]
        largest = sorted(classes, key=len, reverse=True)[: self.classes]
        ranked = sorted((place, path) for each in largest for place, path in enumerate(each))
        if len(ranked) < self.images:
            return None
        root = Path(f"{source.name}-{self.images}").absolute()
        shutil.rmtree(root, ignore_errors=True)
        for _, path in ranked[: self.images]:
            (root / path.parent.name).mkdir(parents=True, exist_ok=True)
            (root / path.parent.name / path.name).symlink_to(path)
        return str(root)


RIDGE = Case(
    *("RidgeClassifier, 600 Caltech images", CALTECH, 600, 10),
    *("sklearn.linear_model.RidgeClassifier", "alpha", (0.1, 0.3, 1, 3, 10, 30)),
)
NEIGHBOURS = Case(
    *("KNeighborsClassifier, 600 aircraft images", "aircraft5", 600, 5),
    *("sklearn.neighbors.KNeighborsClassifier", "n_neighbors", (1, 3, 5, 7, 9, 11)),
)
LARGE = replace(RIDGE, title="RidgeClassifier, 6,000 Caltech images", images=6000, classes=101)


def against_plain() -> Iterator[Row]:
    for state in (USED, EMPTY):
        yield from beside_plain(RIDGE, state, sweep=True)
        yield from beside_plain(RIDGE, state, sweep=False)
        yield from beside_plain(NEIGHBOURS, state, sweep=False)
        yield from beside_plain(LARGE, state, sweep=False, repeats=1)
    yield from beside_plain(RIDGE, USED, sweep=False, from_python=True)
    yield from beside_plain(NEIGHBOURS, EMPTY, sweep=True, from_python=True, repeats=1)
    yield from beside_plain(NEIGHBOURS, EMPTY, sweep=False, near_copies=False)
    yield from beside_plain(RIDGE, USED, sweep=True, read_once=True, repeats=1)


def beside_plain(
    case: Case,
    state: str,
    *,
    sweep: bool,
    from_python: bool = False,
    read_once: bool = False,
    near_copies: bool = True,
    repeats: int = 3,
) -> Iterator[Row]:
    """The medians of both sides, taken in turn. No job is reused: each time has new seeds."""
    if not (root := case.linked()):
        return
    Path("conf/method").mkdir(parents=True, exist_ok=True)
    config = f"_target_: {case.estimator}\n{case.setting}: 1"
    Path("conf/method/estimator_at_hand.yaml").write_text(config)

    def commands(values: Sequence[float], seeds: Sequence[int]) -> tuple[list[str], list[str]]:
        many = ["-m"] * (len(values) > 1)
        swept = f"{case.setting}={','.join(map(str, values))}"
        seed = f"seed={','.join(map(str, seeds))}"
        plain = [*PLAIN, f"root={root}", f"+estimator._target_={case.estimator}"]
        plain += [f"+estimator.{swept}", seed, f"read_once={read_once}", *many]
        if from_python:
            return [sys.executable, "-c", script(case, root, values, seeds)], plain
        ours = ["dataset=image_folder", f"dataset.root={root}", "method=estimator_at_hand"]
        ours += [] if near_copies else ["dataset.copy_threshold=null"]
        return [*AEROEXP, "run", *many, *ours, f"method.{swept}", seed], plain

    def empty(*names: str) -> None:
        for path in map(Path, names):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)

    everything = "cache", "mlruns", "mlflow.db"
    empty(*everything)
    for each in commands(case.values[:1], [1000]) if state != EMPTY else ():
        timed(*each)
    times = []
    for turn in range(repeats):
        empty(*everything if state == EMPTY else ())
        jobs = (case.values, range(4 * turn, 4 * turn + 4)) if sweep else (case.values[2:3], [turn])
        ours, plain = commands(*jobs)
        times.append((*timed(*ours), timed(*plain)[0]))
    seconds, peak, plain_seconds = map(statistics.median, zip(*times, strict=True))
    call = ("aeroexp.sweep", "aeroexp.run") if from_python else ("aeroexp run -m", "aeroexp run")
    work = f"`{call[0]}`, 24 jobs" if sweep else f"`{call[1]}`"
    peer = PEER + ", reading the images once for all jobs" * read_once
    extra = "fingerprints, timings and figures" + ", and a search for near-copies" * near_copies
    difference = f"aeroexp adds {extra}" + ", and reads cached thumbnails" * (
        sweep or state == USED
    )
    target = None if read_once else 2.0 if sweep else 1.2
    yield Row(
        work, f"{case.title}; {state}", seconds, peak, peer, plain_seconds, target, difference
    )


def script(case: Case, root: str, values: Sequence[float], seeds: Sequence[int]) -> str:
    module, _, name = case.estimator.rpartition(".")
    methods = ", ".join(f"{name}({case.setting}={value})" for value in values)
    call, jobs = ("run", f"{methods}, 'seed': {seeds[0]}")
    if len(values) > 1:
        call, jobs = "sweep", f"[{methods}], 'seed': {list(seeds)}"
    return (
        f"import aeroexp; from {module} import {name}; "
        f"aeroexp.{call}({{'dataset': 'image_folder', 'dataset.root': {root!r}, 'method': {jobs}}})"
    )


def growing_store() -> Iterator[Row]:
    """The commands that read a store, with a usual sweep in it and with ten times as many runs."""
    for settings in (6, 60):
        sweep = [*TINY, f"method.ssim_size=range(16,{16 + settings})", "seed=range(4)"]
        aeroexp.sweep(sweep)
        yield from reading(sweep, f"{4 * settings} runs")


def reading(sweep: Sequence[str], size: str) -> Iterator[Row]:
    yield command(f"{size}, all reused", "run", "-m", *sweep, shown="run -m")
    yield measure("`aeroexp.sweep`", f"{size}, all reused", lambda: aeroexp.sweep(sweep))
    yield command(size, "runs", "list")
    yield measure("`aeroexp.results()`", size, aeroexp.results)
    yield command(size, "compare")
    yield command(size, "bundle", "compare", shown="bundle")


def data_check() -> Iterator[Row]:
    for case in (RIDGE, LARGE):
        if root := case.linked():
            shutil.rmtree("cache", ignore_errors=True)
            size = f"{case.images:,} Caltech images, with the search for near-copies"
            words = "dataset=image_folder", f"dataset.root={root}"
            yield command(size, "data", "check", *words, shown="data check")


def single_commands() -> Iterator[Row]:
    run_id = aeroexp.run(TINY).run_id
    yield command("", "--help")
    yield command("reused", "run", *TINY, shown="run")
    yield measure("`aeroexp.load`", "kmeans", lambda: aeroexp.load(run_id))
    yield command("kmeans, 40 images", "verify", run_id, shown="verify RUN_ID")
    yield command("kmeans", "export", run_id, shown="export")
    if (images := data_dir() / "caltech101").exists():
        yield command("kmeans, Caltech", "predict", run_id, str(images), shown="predict")


def demo() -> Iterator[Row]:
    os.environ["NUMBA_CACHE_DIR"] = str(Path("compiled").absolute())
    yield command("empty store and cache, nothing compiled", "reproduce", "all")
    yield command("all reused", "reproduce", "all")
    os.environ["AEROEXP_CACHE"] += "-empty"
    yield command("runs reused, empty cache: every figure drawn again", "reproduce", "all")
    yield command("demo", "bundle", "fast_classifier")
    yield command("demo", "verify", "fast_classifier.bundle.zip", shown="verify BUNDLE")
    del os.environ["NUMBA_CACHE_DIR"]

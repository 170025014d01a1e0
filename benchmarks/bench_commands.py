"""The framework itself: sweeps, reuse, a large store, and each command as users call it."""

import os
import sqlite3
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import chdir, closing
from pathlib import Path

import psutil

import aeroexp
from aeroexp.io.files import data_dir
from benchmarks.harness import Row, measure

AEROEXP = [sys.executable, "-m", "aeroexp"]
PLAIN = [sys.executable, str(Path(__file__).with_name("plain_sweep.py").absolute())]
OPEN_MLFLOW = (
    "import mlflow; mlflow.MlflowClient('sqlite:///mlruns/mlflow.db').search_experiments()"
)
TINY = ["method=kmeans", "dataset.train_per_class=4", "dataset.test_per_class=2", "dataset.size=32"]


def timed(*command: str) -> tuple[float, float]:
    """A whole process's seconds and peak memory."""
    start, peak = time.perf_counter(), 0.0
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen(command, stdout=log, stderr=log)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss / 2**20)
            time.sleep(0.01)
        if process.returncode:
            log.seek(0)
            raise subprocess.SubprocessError(f"{command}: {log.read().decode()[-2000:]}")
    return time.perf_counter() - start, peak


def command(size: str, *words: str, shown: str = "") -> Row:
    return Row(f"`aeroexp {shown or ' '.join(words)}`", size, *timed(*AEROEXP, *words))


def beside(row: Row, peer: str, seconds: float, target: float) -> Row:
    return Row(row.work, row.size, row.seconds, row.peak_mb, peer, seconds, target)


def rows() -> Iterator[Row]:
    os.environ["AEROEXP_DATA"] = str(data_dir())  # before the cache, its default home, changes
    for section in (reuse, demo, cold_sweep):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            os.environ["AEROEXP_CACHE"] = str(Path(folder, "cache"))
            yield from section()


def reuse() -> Iterator[Row]:
    yield command("", "--help")
    yield command("", "list")
    yield command("40 small images, empty store and cache", "run", *TINY, shown="run")
    sweep = [*TINY, "seed=range(50)"]
    aeroexp.sweep(sweep)
    few = timed(*AEROEXP, "run", "-m", *sweep)[0], timed(*AEROEXP, "compare", *sweep)[0]
    sweep = [*TINY, "seed=range(100)"]
    yield command("100 small jobs, half of them new", "run", "-m", *sweep, shown="run -m")
    opening = min(timed(sys.executable, "-c", OPEN_MLFLOW)[0] for _ in range(2))
    reused = command("100 jobs, all reused", "run", "-m", *sweep, shown="run -m")
    yield beside(reused, "importing MLflow and opening the store", opening, 0.5)
    yield measure("`aeroexp.sweep`", "100 jobs, all reused", lambda: aeroexp.sweep(sweep))
    yield measure("`aeroexp.run`", "reused", lambda: aeroexp.run(TINY))

    pad_store(5000)
    for words, seconds in zip((["run", "-m"], ["compare"]), few, strict=True):
        size = "50 runs of the 5,000 in the store"
        row = command(size, *words, *TINY, "seed=range(50)", shown=" ".join(words))
        yield beside(row, "the same with 50 in the store", seconds, 0.8)

    run_id = aeroexp.run(TINY).run_id
    yield measure("`aeroexp.load`", "kmeans", lambda: aeroexp.load(run_id))
    yield command("kmeans, 40 images", "verify", run_id, shown="verify RUN_ID")
    yield command("kmeans", "export", run_id, shown="export")
    if (images := data_dir() / "caltech101").exists():
        yield command("kmeans, Caltech", "predict", run_id, str(images), shown="predict")
        yield command(
            "Caltech, empty cache", "data", "check", "dataset=caltech101", shown="data check"
        )


def pad_store(total: int) -> None:
    """Copy a run's rows under new ids and fingerprints: far quicker than running thousands."""
    with closing(sqlite3.connect("mlruns/mlflow.db")) as database, database:
        model, count = database.execute("SELECT run_uuid, count(*) FROM runs").fetchone()
        for table in ("runs", "params", "tags", "metrics", "latest_metrics"):
            found = database.execute(f"SELECT * FROM {table} WHERE run_uuid = ?", (model,))
            originals = found.fetchall()
            for number in range(total - count):
                new = uuid.UUID(int=number).hex
                copies = [[new if is_hash(cell) else cell for cell in row] for row in originals]
                marks = ",".join("?" * len(copies[0]))
                database.executemany(f"INSERT INTO {table} VALUES ({marks})", copies)


def is_hash(cell: object) -> bool:
    return isinstance(cell, str) and len(cell) == 32 and cell.isalnum()


def demo() -> Iterator[Row]:
    os.environ["NUMBA_CACHE_DIR"] = str(Path("compiled").absolute())
    yield command("empty store and cache, nothing compiled", "reproduce", "all")
    yield command("all reused", "reproduce", "all")
    os.environ["AEROEXP_CACHE"] += "-empty"
    yield command("runs reused, empty cache: every figure drawn again", "reproduce", "all")
    yield command("demo", "bundle", "fast_classifier")
    yield command("demo", "verify", "fast_classifier.bundle.zip", shown="verify BUNDLE")
    del os.environ["NUMBA_CACHE_DIR"]


def cold_sweep() -> Iterator[Row]:
    if not (root := data_dir() / "caltech101").exists():
        return
    costs, seeds = "0.1,1,10,100", "seed=0,1,2"
    ours = ["dataset=caltech101", "method=svm,ssim_bucket_svm", "method.features=hog"]
    size = "24 cold jobs on Caltech, HOG"
    row = command(size, "run", "-m", *ours, f"method.C={costs}", seeds, shown="run -m")
    theirs, _ = timed(*PLAIN, "-m", f"root={root}", "buckets=1,4", f"C={costs}", seeds)
    yield beside(row, "plain Hydra + scikit-learn + MLflow", theirs, 5)

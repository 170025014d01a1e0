"""Trackers beside OpenCV's, with their accuracy: their own time on the test sequences of `sea`."""

import tempfile
from collections.abc import Iterator
from contextlib import chdir

import aeroexp
from aeroexp.io.files import data_dir
from benchmarks.harness import Row

PEERS = {"nanotrack": "NanoTrack", "opencv_csrt": "CSRT"}
TARGETS = {  # against each peer
    "hybrid_tracker": (2.0, 2.0),
    "sea_tracker": (2.0, 10.0),
    "sea_kcf": (None, 3.0),
    "kcf": (2.0, 2.0),
}


def rows() -> Iterator[Row]:
    if not all((data_dir() / needed).is_dir() for needed in ("sea", "weights/nanotrack")):
        return
    seconds, auc = {}, {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in (*PEERS, *TARGETS):
            run = aeroexp.run(["dataset=sea", f"method={name}"])
            seconds[name] = run.predictions["latency_ms"].sum() / 1000
            auc[name], size = run.metrics["success_auc"], f"`sea`, {len(run.predictions):,} boxes"
    for name, targets in TARGETS.items():
        for (peer, label), target in zip(PEERS.items(), targets, strict=True):
            scores = f"AUC {auc[name]:.3f}, against {auc[peer]:.3f}"
            yield Row(f"`{name}`", size, seconds[name], 0, label, seconds[peer], target, scores)

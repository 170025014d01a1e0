"""Run each area's benchmarks in a process of its own, and print them as Markdown tables."""

import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Row

AREAS = [p.stem.removeprefix("bench_") for p in sorted(Path(__file__).parent.glob("bench_*.py"))]
HEADER = (
    "| work | input | aeroexp | peer | peer's time | ratio | target | how the work differs |\n"
    "| :-- | :-- | --: | :-- | --: | --: | :-- | :-- |"
)


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def line(row: Row) -> str:
    cells = [row.work, row.size, duration(row.seconds), row.peer, "", "", "", row.difference]
    if row.peer_seconds:
        ratio = row.peer_seconds / row.seconds
        cells[4:6] = duration(row.peer_seconds), f"{ratio:.{1 if ratio >= 3 else 2}f}×"
        if row.target:
            cells[6] = f"{row.target:.2g}×: {'met' if ratio >= row.target else '**missed**'}"
    return f"| {' | '.join(cells)} |"


def main(areas: list[str]) -> int:
    if unknown := set(areas) - set(AREAS):
        sys.exit(f"There is no area {unknown.pop()}. Choose from: {', '.join(AREAS)}.")
    if len(areas) != 1:
        command = [sys.executable, "-m", "benchmarks"]
        return max(subprocess.run([*command, area]).returncode for area in areas or AREAS)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["AEROEXP_CACHE"] = cache
        print(f"\n### {areas[0].capitalize()}\n\n{HEADER}", flush=True)
        for row in importlib.import_module(f"benchmarks.bench_{areas[0]}").rows():
            print(line(row), flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

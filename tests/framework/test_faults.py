"""Real processes, really killed."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import aeroexp
from aeroexp.commands.compare import compare
from aeroexp.store.store import Store


def test_eight_processes_share_an_empty_store(own, spawn, statuses):
    """Each has eight jobs of its own, and the first two also copy each other's."""
    weights = ["1,2", "1,2", *map(str, range(3, 9))]
    sweeps = [spawn("run", "-m", *own, f"method.weight={w}", "seed=range(8)") for w in weights]
    outputs = [sweep.communicate()[0] for sweep in sweeps]
    assert [sweep.returncode for sweep in sweeps] == [0] * 8, outputs
    assert statuses() == ["FINISHED"] * 64
    assert len(Path("fits.log").read_text().split()) == 64
    again = aeroexp.sweep([*own, "method.weight=range(1,9)", "seed=range(8)"])
    assert len({result.run_id for result in again if result.cached}) == 64
    assert any(result.record.summary.fit_timed_on is None for result in again)


def test_a_sweep_killed_twenty_times_ends_with_the_same_table(own, spawn, statuses, monkeypatch):
    sweep = [*own, "method.weight=0.2,1,5", "seed=range(8)", "method.pause=0.1"]

    def table():
        aeroexp.sweep(sweep)
        compare()
        frame = pd.read_csv("reports/compare/tables/table1.csv")
        return frame.drop(columns=[name for name in frame if name.endswith("runs")])

    def progress():
        return Path("fits.log").stat().st_size if Path("fits.log").exists() else 0

    rng = random.Random(0)
    for attempt in range(20):
        before, process = progress(), spawn("run", "-m", *sweep)
        # The first kills fall in start-up and the store's creation; the rest among the jobs.
        while attempt >= 4 and progress() == before and process.poll() is None:
            time.sleep(0.01)
        time.sleep(rng.uniform(0, 4 if attempt < 4 else 1.2))
        process.kill()
        process.wait()
    disturbed = table()
    assert set(statuses()) == {"FINISHED", "KILLED"}
    assert statuses().count("FINISHED") == 24
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///undisturbed/mlflow.db")
    pd.testing.assert_frame_equal(disturbed, table())


def test_a_failing_job_is_reported_at_once_and_the_others_go_on(own, cli, statuses):
    status, output = cli("run", "-m", *own, "method.fault=raise,none")
    assert status == 1
    assert output.index("RuntimeError: the method broke (quick.py") < output.index("[2/2]")
    assert statuses() == ["FAILED", "FINISHED"]
    [(failed, _, _)] = Store().tagged("aeroexp.format", ["2"], "FAILED")
    assert [each.path for each in Store().client.list_artifacts(failed)] == ["error.txt"]


def test_a_workers_death_costs_one_job(own, cli, statuses):
    jobs = ["method.fault=die,none", "seed=0,1"]
    status, output = cli("run", "-m", *own, *jobs, "hydra/launcher=joblib")
    assert status == 1
    assert "2 of 4 runs failed" in output
    assert statuses() == ["FAILED", "FAILED", "FINISHED", "FINISHED"]


def test_ctrl_c_ends_the_run_as_killed_and_the_command_carries_on(own, spawn, statuses):
    sweep = [*own, "method.fault=none,interrupt"]
    process = spawn("run", "-m", *sweep, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL))
    assert "Traceback" not in process.communicate()[0]
    assert process.returncode == 130
    assert statuses() == ["FINISHED", "KILLED"]
    assert [result.cached for result in aeroexp.sweep(sweep)] == [True, False]


def test_a_full_disk_loses_no_finished_run(own, statuses):
    if not shutil.which("unshare") or os.geteuid() != 0:
        pytest.skip("needs to mount a small file system")
    sweep = " ".join([sys.executable, "-m aeroexp run -m", *own, "'seed=range(10)'"])
    script = f"""
        mkdir small && mount -t tmpfs -o size=1600k none small || exit 77
        export MLFLOW_TRACKING_URI=sqlite:///small/mlflow.db
        {sweep} && exit 1
        mount -o remount,size=64m small && {sweep} && cp -r small mlruns
    """
    done = subprocess.run(["unshare", "-m", "sh", "-c", script], capture_output=True, text=True)
    if done.returncode == 77 or "unshare failed" in done.stderr:
        pytest.skip("needs to mount a small file system")
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
    assert "of 10 runs reused" in done.stderr
    assert statuses().count("FINISHED") == 10
    assert "RUNNING" not in statuses()

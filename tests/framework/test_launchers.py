import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import aeroexp
from aeroexp.commands.run import Session
from aeroexp.runner.hardware import cores
from aeroexp.runner.launchers import Joblib

# Ray looks for outside addresses as it starts, so clusters run where there is only loopback.
ISOLATED = """
ip link set lo up || exit 77
export RAY_USAGE_STATS_ENABLED=0 MLFLOW_DISABLE_TELEMETRY=true
export MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false PATH={bin}:$PATH
{script}
"""
SERVER = """
mlflow server --backend-store-uri sqlite:///mlruns/mlflow.db --workers 1 >server.log 2>&1 &
for attempt in $(seq 240); do (: </dev/tcp/127.0.0.1/5000) 2>/dev/null && break; sleep 0.5; done
export MLFLOW_TRACKING_URI=http://127.0.0.1:5000
"""


def isolated(script):
    if not (shutil.which("unshare") and shutil.which("ip")) or os.geteuid() != 0:
        pytest.skip("needs a network namespace")
    whole = ISOLATED.format(bin=Path(sys.executable).parent, script=script)
    # Its own process namespace too, so that servers end with the script.
    command = ["unshare", "-n", "-p", "-f", "--mount-proc", "--kill-child", "bash", "-ec", whole]
    done = subprocess.run(command, capture_output=True, text=True, timeout=420)
    if done.returncode == 77 or "unshare failed" in done.stderr:
        pytest.skip("needs a network namespace")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_sweep_on_ray_logs_to_an_mlflow_server(own, statuses):
    from aeroexp.store.store import Store

    Store().database.create()
    sweep = f"aeroexp run -m {' '.join(own)} seed=0,1,2"
    output = isolated(f"{SERVER}\n{sweep} hydra/launcher=ray\n{sweep}\naeroexp compare")
    assert "3 run, 0 reused" in output
    assert "0 run, 3 reused" in output
    assert "(n=3)" in output
    assert statuses() == ["FINISHED"] * 3
    assert len(list(Path("mlartifacts").rglob("predictions.parquet"))) == 3


def test_submitit_workers_hand_their_results_back(own, statuses):
    isolated(f"aeroexp run -m {' '.join(own)} seed=0,1 hydra/launcher=submitit_local")
    assert statuses() == ["FINISHED"] * 2
    assert all(result.cached for result in aeroexp.sweep([*own, "seed=0,1"]))


def test_parallel_and_serial_predictions_are_identical(project, tmp_path, monkeypatch):
    sweep = ["method=svm", "dataset.train_per_class=6", "dataset.test_per_class=4", "seed=0,1"]
    parallel = aeroexp.sweep([*sweep, "hydra/launcher=joblib", "hydra.launcher.n_jobs=2"])
    monkeypatch.setenv("AEROEXP_CACHE", str(tmp_path / "empty"))
    for first, second in zip(parallel, aeroexp.sweep([*sweep, "force=true"]), strict=True):
        first_rows, second_rows = (
            r.predictions.drop(columns="latency_ms") for r in (first, second)
        )
        assert first_rows.equals(second_rows)
        assert first.record.summary.fit_timed_on is None
        assert second.record.summary.fit_timed_on is not None


def test_workers_never_have_more_threads_than_cores(own):
    session = Session(own)
    [light] = session.plan([session.overrides])
    heavy = replace(light, resources=replace(light.resources, threads=cores()))
    launcher = Joblib(n_jobs=64)
    assert launcher.has_room(heavy, [])
    assert launcher.has_room(light, [light] * (cores() - 1))
    assert not launcher.has_room(light, [light] * cores())
    assert not launcher.has_room(light, [heavy])


def test_optuna_optimises_validation_and_is_reused(own, cli):
    search = [*own, "hydra/sweeper=optuna", "method.weight=tag(log,interval(0.01,100.0))"]
    search += ["hydra.sweeper.n_trials=3", "hydra.sweeper.metric=val/map", "seed=0,1"]
    status, output = cli("run", "-m", *search)
    results = aeroexp.sweep(search)
    assert status == 0
    assert [result.cached for result in results] == [True] * 6
    means = [
        (a.metrics["val/map"] + b.metrics["val/map"]) / 2
        for a, b in zip(*[iter(results)] * 2, strict=True)
    ]
    assert f"Best on validation ({max(means):.4f})" in output
    assert "never chosen on test" in cli("run", "-m", *search, "hydra.sweeper.metric=map")[1]
    assert "easy data" in cli("run", "-m", *search, "dataset.split_seed=0,1")[1]


def test_a_dataloader_can_start_workers_inside_a_joblib_worker(own):
    Path("helper.py").write_text(
        "from torch.utils.data import DataLoader\n"
        "[SCALE] = DataLoader([1.0], num_workers=1, collate_fn=lambda batch: batch[0])\n"
    )
    results = aeroexp.sweep([*own, "seed=0", "hydra/launcher=joblib"])
    assert results[0].record.summary.fit_timed_on is None  # it ran in a worker

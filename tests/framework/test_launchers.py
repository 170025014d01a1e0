import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import pytest

import aeroexp
from aeroexp.commands.session import Session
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
    ray = "hydra/launcher=ray hydra.launcher.ray.init.num_cpus=1"
    ray += " hydra.launcher.ray.remote.max_calls=9"
    output = isolated(f"{SERVER}\n{sweep} {ray}\n{sweep}\naeroexp compare")
    assert "3 run, 0 reused" in output
    assert "0 run, 3 reused" in output
    assert "(n=3)" in output
    assert statuses() == ["FINISHED"] * 3
    assert len(list(Path("mlartifacts").rglob("predictions.parquet"))) == 3


def test_submitit_jobs_outlive_their_command_and_a_dead_one_is_reported(own, cli, spawn, statuses):
    sweep = ["run", "-m", *own, "hydra/launcher=submitit_local"]
    command = spawn(*sweep, "method.pause=2")
    while not Path("fits.log").exists():
        assert command.poll() is None, command.stdout.read()
        time.sleep(0.05)
    command.kill()
    while not list(Path(".submitit").glob("*_result.pkl")):
        time.sleep(0.05)
    assert statuses() == ["RUNNING"]
    assert cli("compare")[0] == 0  # any command takes the result in
    assert statuses() == ["FINISHED"]

    status, output = cli(*sweep, "method.fault=die,raise,none")
    assert (status, "2 of 3 runs failed" in output) == (1, True)
    logs = [Path(name).read_text() for name in set(re.findall(r"Its log is (\S+)", output))]
    assert len(logs) == 2 and any("the method broke" in log for log in logs)
    assert statuses() == ["FAILED", "FINISHED", "FINISHED", "KILLED"]


NETWORK = """
import os, time
from pathlib import Path
import pytorch_lightning as pl, torch

class Net(pl.LightningModule):
    def __init__(self, num_classes):
        super().__init__()
        self.net = torch.nn.Sequential(torch.nn.Dropout(0.2), torch.nn.Linear(192, num_classes))
    def forward(self, images):
        return self.net(images.flatten(1))
    def training_step(self, batch, index):
        return torch.nn.functional.cross_entropy(self(batch[0]), batch[1])
    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), 0.05)
    def on_train_epoch_start(self):
        task, restarts = (os.environ.get("SLURM_" + n) for n in ("ARRAY_TASK_ID", "RESTART_COUNT"))
        print(f"epoch {self.current_epoch} of task {task}, restart {restarts}", flush=True)
        if (task, restarts, self.current_epoch) == ("0", None, 2):
            time.sleep(300)
"""
ON_SLURM = """
slurm={folder}; source {setup}
aeroexp run -m {sweep} hydra/launcher=submitit_slurm >first.log 2>&1 &
until_true "grep -qs 'epoch 2 of task 0' .submitit/*.out"
kill -9 $!
aeroexp run -m {sweep} hydra/launcher=submitit_slurm >second.log 2>&1 &
second=$!
until_true "grep -q Attached second.log"
scancel --signal=USR2 1_0 # as SLURM does shortly before a job's time is up
until_true "squeue -h -r -t PENDING -o '%i %r' | grep -q '1_0 BeginTime'"
scontrol update JobId=1_0 StartTime=now # or it would wait two minutes
wait $second || {{ cat second.log .submitit/*.err; exit 1; }}
cat second.log .submitit/*.out
echo "next job: $(sbatch --parsable --wrap true)"
"""


def test_on_slurm_an_array_survives_its_command_and_a_requeue(own, statuses, monkeypatch):
    if not all(map(shutil.which, ("slurmctld", "slurmd", "munged"))):
        pytest.skip("needs SLURM")
    Path("net.py").write_text(NETWORK)
    Path("conf/method/net.yaml").write_text(
        "defaults: [network, _self_]\nnetwork: {_target_: net.Net, _partial_: true}\n"
        "size: 8\nepochs: 4"
    )
    sweep = [*own[:3], "method=net", "seed=0,1", "hardware_profile=single_core"]
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        setup = Path(__file__).with_name("slurm.sh")
        output = isolated(ON_SLURM.format(folder=folder, setup=setup, sweep=" ".join(sweep)))
    assert "Attached to" in output and "Submitted" not in output
    assert "next job: 3" in output  # the array took two ids, and nothing else was submitted
    assert re.findall(r"epoch (\d) of task 0, restart 1", output) == ["2", "3"]
    assert statuses() == ["FINISHED"] * 2

    def predictions():
        results = aeroexp.sweep(sweep)
        return [r.cached for r in results], [
            r.predictions.drop(columns="latency_ms") for r in results
        ]

    reused, on_slurm = predictions()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///local/mlflow.db")
    _, local = predictions()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///ray/mlflow.db")
    ray = (
        "hydra/launcher=ray hydra.launcher.ray.init.num_cpus=2 hydra.launcher.ray.remote.num_cpus=1"
    )
    isolated(f"aeroexp run -m {' '.join(sweep)} {ray}")
    also_reused, on_ray = predictions()
    assert reused == also_reused == [True, True]
    assert all(a.equals(b) and a.equals(c) for a, b, c in zip(local, on_slurm, on_ray, strict=True))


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
    heavy = replace(light, uses_torch=True)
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

"""The process that writes to the store, and sweeps that store one job while the next runs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import aeroexp
from aeroexp.errors import UserError
from aeroexp.runner.hardware import cores
from aeroexp.store.writer import Writer

with_a_spare_core = pytest.mark.skipif(cores() < 2, reason="needs two cores")


@pytest.fixture
def writer():
    yield (started := Writer("builtins:int"))
    started.close()


def test_it_sees_the_environment_of_each_call_and_survives_failures(writer, monkeypatch):
    with pytest.raises(FileNotFoundError):
        writer.submit(os.stat, "/no/such/file").result()
    writer.submit(print, "noise").result()
    monkeypatch.setenv("COLOUR", "teal")
    assert writer.submit(os.getenv, "COLOUR").result() == "teal"


def test_its_death_is_one_line(writer):
    with pytest.raises(UserError, match=r"writes to the store ended \(status 3\)"):
        writer.submit(os._exit, 3).result()
    assert not writer.is_usable


@with_a_spare_core
def test_a_run_of_an_estimator_imports_neither_mlflow_nor_torch(own):
    Path("conf/method/ridge.yaml").write_text("_target_: sklearn.linear_model.RidgeClassifier")
    script = f"""
import sys, aeroexp
run = aeroexp.run({[*own[:3], "method=ridge"]})
print(run.record.summary.method_file, {{"mlflow", "torch"}} & set(sys.modules))"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.strip() == "method.npz set()"


def test_every_run_of_a_sweep_has_its_figure_and_its_page(own, cli):
    status, output = cli("run", "-m", *own, "seed=range(5)")
    assert status == 0 and all(f"[{number}/5]" in output for number in range(1, 6))
    for result in aeroexp.sweep([*own, "seed=range(5)"]):
        assert result.cached and result.record.read("figures/confusion_matrix.png")
        assert result.record.summary.name.encode() in result.record.read("predictions.html")


@pytest.mark.parametrize("fault", ["die", "interrupt"])
def test_a_job_that_ends_the_command_does_not_cost_the_one_before_it(own, spawn, statuses, fault):
    sweep = [*own, "seed=0,1", f"method.fault=none,{fault}"]
    assert "Traceback" not in spawn("run", "-m", *sweep).communicate()[0]
    aeroexp.run(own)
    assert Path("fits.log").read_text().split() == ["fit"] * 2
    assert statuses() == ["FINISHED", "KILLED"]

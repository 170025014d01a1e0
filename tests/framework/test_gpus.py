"""Several GPUs, as far as mocks can show."""

from concurrent.futures import Future
from types import SimpleNamespace

import pytest

from aeroexp.commands.session import Session
from aeroexp.config.compose import expand
from aeroexp.resources import Resources
from aeroexp.runner import hardware, launchers
from aeroexp.runner.launchers import Basic
from aeroexp.runner.work import Work


class Pool:
    def __init__(self, workers, *, env, **_):
        self.env = env

    def submit(self, *_):
        future = Future()
        future.card = self.env.get("CUDA_VISIBLE_DEVICES")
        return future


@pytest.fixture
def jobs(own, monkeypatch):
    """Plans jobs on a machine of 8 cores, two of whose cards are this user's."""
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3, 5")
    monkeypatch.setattr(hardware, "_gpu_precision", lambda: "bf16")
    monkeypatch.setattr(launchers, "cores", lambda: 8)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    monkeypatch.setattr("joblib.externals.loky.ProcessPoolExecutor", Pool)

    def plan(*words):
        session = Session([*own, "hardware_profile=gpu", "hardware_profile.threads=8", *words])
        return session.plan(expand(session.overrides))

    return plan


def test_a_sweep_runs_a_job_on_each_card(jobs):
    a, b, c = sweep = jobs("seed=0,1,2")
    launcher = Basic().for_jobs(sweep)
    assert launcher.has_room(b, [a]) and not launcher.has_room(c, [a, b])
    first, second = (launcher.submit(Work(job, None, None)) for job in (a, b))
    assert (first.card, second.card) == ("3", "5")
    second.set_result(None)
    assert launcher.submit(Work(c, None, None)).card == "5"


def test_a_job_for_several_cards_sees_them_all_and_runs_alone(jobs):
    singles, [wide] = jobs("seed=0,1"), jobs("method.trainer.devices=2")
    launcher = Basic().for_jobs([*singles, wide])
    assert not launcher.has_room(wide, singles[:1]) and not launcher.has_room(singles[0], [wide])
    assert launcher.submit(Work(wide, None, None)).card is None


def test_one_job_or_one_card_needs_no_worker(jobs, monkeypatch):
    basic = Basic()
    assert basic.for_jobs(jobs()) is basic
    monkeypatch.setattr("torch.cuda.device_count", lambda: 1)
    assert basic.for_jobs(jobs("seed=0,1")) is basic


def test_the_cards_name_and_memory_are_recorded(monkeypatch):
    card = SimpleNamespace(name="Tesla T4", total_memory=16 * 2**30)
    monkeypatch.setattr("torch.cuda.current_device", lambda: 0)
    monkeypatch.setattr("torch.cuda.get_device_properties", lambda _: card)
    monkeypatch.setattr("torch.cuda.reset_peak_memory_stats", lambda: None)
    monkeypatch.setattr("torch.cuda.max_memory_allocated", lambda: 300 * 2**20)
    with hardware.gpu_use(Resources("cuda")) as found:
        pass
    assert found == {"gpu": "Tesla T4", "gpu_memory_mb": 16384, "gpu_peak_memory_mb": 300}

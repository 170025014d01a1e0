import subprocess
import sys

import pytest

import aeroexp
from aeroexp.runner import load
from aeroexp.runner.load import Load, Usage


@pytest.mark.parametrize(
    ("threads", "ran", "waited", "ours", "others", "idle", "competes"),
    [
        pytest.param(1, 10, 0.1, 10, 3, 27, False, id="a desktop's own work"),
        pytest.param(1, 10, 0.2, 10, 30, 0, False, id="the other cores are taken"),
        pytest.param(4, 30, 10, 39, 1, 0, False, id="its own helpers"),
        pytest.param(4, 37, 3, 37, 3, 0, False, id="every core, beside a desktop's work"),
        pytest.param(1, 7, 3, 7, 33, 0, True, id="more work than cores"),
        pytest.param(4, 27, 13, 27, 13, 0, True, id="every core, beside two busy programs"),
    ],
)
@pytest.mark.parametrize("system_tells_waits", [True, False])
def test_ten_seconds_on_four_cores(
    monkeypatch, system_tells_waits, threads, ran, waited, ours, others, idle, competes
):
    waits = [{"1": (5, 5)}, {"1": (5 + ran, 5 + waited)}] if system_tells_waits else [{}, {}]
    monkeypatch.setattr(load, "thread_times", iter(waits).__next__)
    usages = [Usage(1, 1, 1), Usage(1 + ours, 1 + ours + others, 1 + idle)]
    monkeypatch.setattr(Usage, "now", iter(usages).__next__)
    watched = Load(threads)
    watched._start -= 10
    assert watched.competes() == competes


def test_a_childs_time_counts_as_the_jobs_own():
    before = Usage.now().ours
    work = "import time\nwhile time.process_time() < 0.3: pass\nprint(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", work], **pipes) as child:
        child.stdout.readline()
        assert Usage.now().ours - before > 0.25
        child.communicate(b"\n")
    assert Usage.now().ours - before > 0.25


def test_a_run_that_others_compete_with_is_not_timed_alone(own, monkeypatch):
    monkeypatch.setattr(Load, "competes", lambda _: True)
    assert aeroexp.run(own).record.summary.fit_timed_on
    monkeypatch.delenv("AEROEXP_IGNORE_LOAD")
    summary = aeroexp.run([*own, "seed=1"]).record.summary
    assert summary.fit_timed_on is None and summary.evaluation_timed_on is None

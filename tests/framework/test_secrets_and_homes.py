import os
import pickle
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from aeroexp.runner.launchers import Serial
from aeroexp.runner.work import LiveCurves
from aeroexp.store import server
from aeroexp.store.secrets import masked
from aeroexp.store.store import Store

PASSWORD = "hunter2secret"


@pytest.fixture
def closed_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


@pytest.mark.parametrize(
    "uri",
    [
        "https://me:{}@lab.example/mlflow",
        "postgresql://me:a@b/{}@lab.example/runs",
        "mysql+pymysql://lab.example/runs?user=me&password={}&ssl=1",
    ],
)
def test_an_address_is_shown_without_its_password(uri):
    shown = masked(uri.format(PASSWORD), uri.format(PASSWORD))
    assert PASSWORD not in shown and "lab.example" in shown and "***" in shown


@pytest.mark.parametrize("scheme", ["http", "postgresql", "htp", "file"])
def test_no_message_shows_the_password(own, spawn, monkeypatch, closed_port, scheme):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"{scheme}://me:{PASSWORD}@127.0.0.1:{closed_port}/x")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    output = spawn("run", *own).communicate()[0]
    assert output.startswith("aeroexp: ") and PASSWORD not in output


def test_the_ui_keeps_the_password_off_the_screen(project, cli, monkeypatch, closed_port):
    monkeypatch.setattr(server, "serve", pytest.fail)
    for scheme in ("https", "postgresql"):
        uri = f"{scheme}://me:{PASSWORD}@127.0.0.1:{closed_port}/x"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
        output = cli("ui", "--port", "0")[1]
        assert output and PASSWORD not in output


def test_a_job_as_a_cluster_stores_it_has_no_password(own, cli, monkeypatch):
    jobs, submit, open_store = [], Serial.submit, Store.__init__

    def as_if_remote(store, uri=None):
        open_store(store, uri)
        _ = store.client
        store.uri = f"https://me:{PASSWORD}@lab.example"
        store.address = masked(store.uri, store.uri)

    monkeypatch.setattr(Store, "__init__", as_if_remote)
    monkeypatch.setattr(Serial, "submit", lambda s, w: jobs.append(pickle.dumps(w)) or submit(s, w))
    assert cli("run", *own)[0] == 0
    assert b"lab.example" in jobs[0] and PASSWORD.encode() not in jobs[0]


def test_a_job_that_has_logged_to_a_server_is_requeued_without_the_password(monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"https://me:{PASSWORD}@lab.example")
    curves = LiveCurves(Store().address, "run")
    assert PASSWORD in curves._store.uri
    assert PASSWORD.encode() not in pickle.dumps(curves)


def test_with_a_read_only_home_runs_are_kept_and_are_still_ones_own(own, statuses, tmp_path):
    if not shutil.which("unshare") or os.geteuid() != 0:
        pytest.skip("needs to mount a read-only file system")
    script = f"""
        mkdir home && mount -t tmpfs -o ro none home || exit 77
        unset AEROEXP_CACHE XDG_CACHE_HOME XDG_CONFIG_HOME
        export HOME=$PWD/home TMPDIR={tmp_path}
        id=$({sys.executable} -m aeroexp run {" ".join(own)} | tail -n 1 | cut -d' ' -f2)
        {sys.executable} -m aeroexp predict $id images -o out
    """
    done = subprocess.run(["unshare", "-m", "sh", "-c", script], capture_output=True, text=True)
    if done.returncode == 77 or "unshare failed" in done.stderr:
        pytest.skip("needs to mount a read-only file system")
    assert done.returncode == 0, done.stderr
    assert statuses() == ["FINISHED"] and Path("out/predictions.csv").exists()

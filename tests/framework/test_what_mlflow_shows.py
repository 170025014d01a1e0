import re
import socket
from pathlib import Path

import pytest

import aeroexp
from aeroexp.commands.session import Session
from aeroexp.config.compose import expand
from aeroexp.runner.naming import short_names
from aeroexp.store import server
from aeroexp.store.store import Store


def names_of(*words):
    session = Session(words)
    return list(short_names(session.plan(expand(session.overrides))).values())


def test_a_name_begins_with_what_tells_the_runs_apart(own):
    assert names_of(*own, "method.pause=0.5", "method.weight=1,2.5") == [
        "weight=1 seed0 quick images",
        "weight=2.5 seed0 quick images",
    ]
    assert names_of(*own, "dataset.test_fraction=0.3,0.4")[1].startswith("test_fraction=0.4 ")
    assert names_of("method=svm", "method.C=3", "seed=1") == ["C=3 seed1 svm spacecraft_synthetic"]
    assert names_of("method=svm,kmeans")[1] == "kmeans seed0 spacecraft_synthetic"


def test_names_differ_in_their_first_characters_however_much_is_swept(own):
    sweep = ["method.weight=0.125,0.375", "method.pause=0.125,0.25", "seed=10,11"]
    names = names_of(*own, *sweep, "dataset.test_fraction=0.3,0.4")
    assert len({name[:18] for name in names}) == 16 and max(map(len, names)) <= 64


def test_curves_stand_apart_from_scores_and_count_epochs_from_one(own):
    source = Path("quick.py").read_text().replace("labels):", "labels, trainer=None):")
    logging = "[trainer.log({'val/accuracy': 9 + e}, e) for e in range(2)]; time.sleep"
    Path("quick.py").write_text(source.replace("time.sleep", logging))
    first, second = aeroexp.sweep([*own, "seed=0,1"])
    client = Store().client
    curve = client.get_metric_history(first.run_id, "Curves by epoch/val/accuracy")
    assert [(point.step, point.value) for point in curve] == [(1, 9), (2, 10)]
    [final] = client.get_metric_history(first.run_id, "val/accuracy")
    assert final.value == first.metrics["val/accuracy"]
    assert first.record.table("curves.parquet")["step"].tolist() == [0, 1]
    [label] = {client.get_run(run.run_id).data.tags["aeroexp.sweep"] for run in (first, second)}
    assert label.startswith("seed, ")


@pytest.mark.parametrize(
    ("words", "heading"),
    [
        (
            "method=kmeans dataset.train_per_class=2 dataset.test_per_class=2 dataset.size=32",
            "True class",
        ),
        ("dataset=pairs_synthetic method=ncc dataset.limit=6", "Error (px)"),
        ("dataset=sea_synthetic method=opencv_kcf dataset.limit=1", "First lost at frame"),
    ],
)
def test_each_task_lists_its_predictions_with_the_errors_first(project, words, heading):
    page = aeroexp.run(words.split()).record.read("predictions.html").decode()
    wrong = [bool(mark) for mark in re.findall(r'<tr( class="wrong")?><td', page)]
    assert f">{heading}</th>" in page
    assert wrong and wrong == sorted(wrong, reverse=True)
    assert ("data:image/jpeg" in page) == any(wrong)


def test_the_ui_makes_no_store_in_the_wrong_folder(project, cli):
    status, output = cli("ui")
    assert status == 1 and "There is no store" in output
    assert list(project.iterdir()) == []


def test_the_ui_prints_no_address_on_a_port_that_is_taken(project, cli, monkeypatch):
    Store().database.create()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, output = cli("ui", "--port", port)
        assert status == 1 and "in use" in output and "http" not in output
        monkeypatch.setattr(server, "_USUAL_PORTS", [port, 0])
        with server.listen(None) as other:
            assert other.getsockname()[1] != port

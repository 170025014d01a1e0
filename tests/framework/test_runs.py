"""`aeroexp.results()` and `aeroexp runs`."""

import io
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from mlflow import MlflowClient

import aeroexp
from aeroexp.store.store import Store
from aeroexp.store.tags import FINGERPRINT, is_reserved

STUDY = """seeds: [0, 1]
methods: {quick: {}}
datasets: {image_folder: {dataset.root: images, dataset.copy_threshold: null}}
"""


class Terminal(io.StringIO):
    def isatty(self):
        return True


def files_of(run_id):
    return list(Path("mlruns").rglob(run_id))


def test_results_are_typed_and_mark_what_was_run_again(own):
    assert list(aeroexp.results().columns) == ["run_id", "superseded", "started"]
    assert not Path("mlruns").exists()
    old, other = aeroexp.sweep([*own, "method.weight=1,2"])
    svm = aeroexp.run([*own, "method=svm", "method.features=pixels", "experiment=peers"])
    with pytest.raises(aeroexp.UserError):
        aeroexp.run([*own, "method.fault=raise"])
    Path("helper.py").write_text("SCALE = 2.0\n")
    new = aeroexp.run(own)

    table = aeroexp.results()
    assert list(table["run_id"]) == [run.run_id for run in (old, other, svm, new)]
    assert list(table["superseded"]) == [True, False, False, False]
    assert list(table["method"]) == ["quick", "quick", "svm", "quick"]
    assert list(table["augmentation"]) == ["none"] * 4
    assert list(table["method.weight"].dropna()) == [1.0, 2.0, 1.0]
    assert table["accuracy"][2] == svm.metrics["accuracy"]
    assert table["dataset.exclude"][0] == []
    kinds = {"superseded": "bool", "seed": "int64", "method.seed": "Int64", "method.C": "float64"}
    assert {name: str(table[name].dtype) for name in kinds} == kinds
    assert pd.api.types.is_bool_dtype(table["dataset.find_clips"])
    assert list(aeroexp.results("peers")["run_id"]) == [svm.run_id]
    with pytest.raises(aeroexp.UserError, match="Did you mean 'peers'"):
        aeroexp.results("peer")


def test_other_data_supersedes_nothing_but_moved_data_does(own):
    aeroexp.run(own)
    shutil.copytree("images", "moved")
    aeroexp.run([*own, "dataset.root=moved", "force=true"])
    Path(shutil.copytree("images", "other"), "red/0.png").unlink()
    aeroexp.run([*own, "dataset.root=other"])
    assert list(aeroexp.results()["superseded"]) == [True, False, False]


def test_list_show_and_tag(own, cli, monkeypatch):
    assert "no runs" in cli("runs", "list")[1]
    run = aeroexp.run(own)
    cli("run", *own, "method.fault=raise")
    short = run.run_id[:8]
    assert cli("runs", "tag", short, "paper=table 2", "draft=yes")[0] == 0
    assert cli("runs", "tag", short, "draft=")[1].endswith(": paper=table 2\n")
    assert aeroexp.results().filter(like="tags.").to_dict("list") == {"tags.paper": ["table 2"]}

    _, good, bad = cli("runs", "list")[1].splitlines()
    assert good.startswith(run.run_id) and good.endswith("paper=table 2") and "failed" in bad
    shown = " ".join(cli("runs", "show", short)[1].split())
    assert "method.weight 1.0" in shown and f"accuracy {run.metrics['accuracy']:.4f}" in shown
    assert "the method broke" in cli("runs", "show", bad.split()[0])[1]

    tags = MlflowClient(Store().uri).get_run(run.run_id).data.tags
    assert [key for key in tags if not is_reserved(key)] == ["paper"]
    for words, message in {
        f"tag {short} fine=1 aeroexp.complete=x": "aeroexp's or MLflow's own",
        f"tag {short} Machine=x": "aeroexp's or MLflow's own",
        f"tag {short} word": "Write key=value",
        f"tag {short} absent=": "no tag 'absent'",
        "show abc": "first 6 characters",
        "show abcdef": "There is no run",
        "list --experiment aeroxp": "Did you mean 'aeroexp'",
    }.items():
        status, output = cli("runs", *words.split())
        assert (status, message in output) == (1, True), words
    assert MlflowClient(Store().uri).get_run(run.run_id).data.tags == tags
    assert aeroexp.run(own).cached

    for line, expected in {"runs r": ["rm"], f"runs rm {short}": [run.run_id]}.items():
        monkeypatch.setenv("COMP_LINE", f"aeroexp {line}")
        assert cli("-sc", "query=bash")[1].split() == expected


def test_rm_asks_names_stale_reports_and_frees_the_disk(own, cli, monkeypatch):
    Path("study.yaml").write_text(STUDY)
    report = aeroexp.reproduce("study.yaml")
    gone, kept = report.results.by_id
    assert list(aeroexp.results()["run_id"]) == [gone, kept]

    status, output = cli("runs", "rm", gone)
    assert (status, "Add --yes" in output) == (1, True)
    assert cli("runs", "rm", "--yes", gone, "abcdef")[0] == 1
    monkeypatch.setattr("sys.stdin", Terminal("\ny\n"))
    status, output = cli("runs", "rm", gone[:8])
    assert status == 1 and files_of(gone)
    assert output.index("reports/study stale") < output.index("[y/N]")
    assert f"(run {report.run_id[:8]}) stale" in output

    assert cli("runs", "rm", gone[:8])[0] == 0
    assert not files_of(gone) and files_of(kept)
    with closing(sqlite3.connect("mlruns/mlflow.db")) as database:
        for table in ("runs", "params", "metrics", "tags"):
            assert not database.execute(f"SELECT * FROM {table} WHERE run_uuid='{gone}'").fetchall()
    assert "write the report study again" in cli("bundle", "study")[1]
    aeroexp.reproduce("study.yaml")
    assert Path("fits.log").read_text() == "fit\n" * 3

    Store().client.delete_run(kept)
    assert cli("runs", "rm", kept, "--yes", report.run_id)[0] == 0
    assert not files_of(kept) and not files_of(report.run_id)


def test_rm_spares_a_running_job_but_not_a_dead_one(project, cli, statuses):
    store = Store()
    with store.claimed("job"):
        run_id = store.start("aeroexp", "slow", {}, {FINGERPRINT: "job"})
        status, output = cli("runs", "rm", "--yes", run_id)
        assert (status, "still running" in output, statuses()) == (1, True, ["RUNNING"])
    assert (cli("runs", "rm", "--yes", run_id)[0], statuses()) == (0, [])


def test_rm_in_a_copied_store_leaves_the_original(own, cli, tmp_path, monkeypatch):
    run_id, original = aeroexp.run(own).run_id, Path.cwd()
    monkeypatch.chdir(shutil.copytree(original, tmp_path / "copy"))
    assert cli("runs", "rm", "--yes", run_id)[0] == 0 and not files_of(run_id)
    monkeypatch.chdir(original)
    assert aeroexp.run(own).cached

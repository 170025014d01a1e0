import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import aeroexp
from aeroexp.io.images import read_image
from aeroexp.store import saved, signing


@pytest.fixture
def become_someone_else(monkeypatch, tmp_path):
    return lambda: monkeypatch.setattr(signing, "_key_files", lambda: [tmp_path / "another.key"])


def test_predict_and_load_agree_with_the_run_even_after_its_source_changes(own, cli):
    run = aeroexp.run(own)
    Path("helper.py").write_text("SCALE = 50.0\n")
    expected = run.predictions.set_index("path")
    scores = aeroexp.load(run.run_id).decision_function(
        [read_image(Path("images", expected.index[0]))]
    )
    assert scores[0, 1] == pytest.approx(expected["score/red"].iloc[0])
    _, first = cli("predict", run.run_id[:8], "images")
    _, second = cli("predict", run.run_id[:8], "images")
    assert first != second  # nothing is overwritten
    labelled = pd.read_csv(first.strip()).set_index("path")
    assert len(labelled) == 32
    assert list(labelled["predicted"][expected.index]) == list(expected["predicted"])
    assert "not an option" in cli("predict", run.run_id, "images", "box=1,2,3,4")[1]
    assert "no finished run" in cli("predict", "0123456789", "images")[1]


def test_someone_elses_code_runs_only_when_trusted(own, cli, become_someone_else):
    theirs = aeroexp.run(own).run_id
    built_in = aeroexp.run([*own, "method=svm", "method.features=pixels"])
    become_someone_else()
    with pytest.raises(aeroexp.UserError, match="someone else"):
        aeroexp.load(theirs)
    assert "--trust" in cli("verify", theirs)[1]
    assert list(aeroexp.load(theirs, trust=True).classes_) == ["green", "red"]
    assert built_in.record.summary.method_file == "method.npz"
    assert list(aeroexp.load(built_in.run_id).classes_) == ["green", "red"]


def test_a_swapped_method_file_is_refused(own):
    run = aeroexp.run(own)
    run.record.path("method.pkl").write_bytes(b"something else")
    with pytest.raises(aeroexp.UserError, match="damaged"):
        aeroexp.load(run.run_id)


@pytest.mark.parametrize(
    "name", ["os.system", "aeroexp.tasks.base.Path", "aeroexp.tasks.base.require", "sklearn.os"]
)
def test_only_classes_defined_in_known_packages_are_harmless(name):
    assert not saved.is_harmless(name)
    assert saved.is_harmless("sklearn.svm.LinearSVC")


def test_an_exported_model_serves_elsewhere_without_the_project(own, cli, tmp_path):
    run = aeroexp.run(own)
    assert cli("export", run.run_id, "-o", tmp_path / "model")[0] == 0
    assert "exists already" in cli("export", run.run_id, "-o", tmp_path / "model")[1]
    row = run.predictions.iloc[0]
    script = (
        "import mlflow.pyfunc, pandas, pathlib;"
        f"image = pathlib.Path('project/images/{row['path']}').read_bytes();"
        "model = mlflow.pyfunc.load_model('model');"
        "print(model.predict(pandas.DataFrame({'image': [image]}))['score/red'][0])"
    )
    answer = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert float(answer) == pytest.approx(row["score/red"])

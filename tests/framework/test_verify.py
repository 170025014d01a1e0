import hashlib
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import aeroexp

FEW = ["dataset.train_per_class=4", "dataset.val_per_class=2", "dataset.test_per_class=2"]
RUNS = {
    "scikit-learn": ["method=ssim_bucket_svm", "method.features=hog", *FEW],
    "Lightning": ["method=densenet_hog_center", "method.epochs=2", *FEW],
    "matching": ["dataset=pairs_synthetic", "method=structure_correlation", "dataset.count=4"],
    "tracking": ["dataset=sea_synthetic", "method=kcf", "dataset.frames=25"],
}


@pytest.mark.parametrize("kind", RUNS)
def test_each_task_and_trainer_repeats_exactly_and_exports(project, cli, kind):
    import mlflow.pyfunc

    run = aeroexp.run(RUNS[kind])
    status, output = cli("verify", run.run_id)
    assert (status, output.split(":")[0]) == (0, "identical")
    assert cli("export", run.run_id, "-o", "model")[0] == 0
    assert mlflow.models.Model.load("model").metadata == {"aeroexp_run_id": run.run_id}


def test_verify_says_what_differs(own, cli):
    run = aeroexp.run(own)
    edited = run.predictions["path"][0]
    Image.fromarray(np.full((24, 24, 3), 200, np.uint8)).save(f"images/{edited}")
    status, output = cli("verify", run.run_id)
    assert status == 1
    assert f"data: {edited}" in output
    assert "numbers:" in output
    Path("helper.py").write_text("SCALE = 2.0\n")
    assert "code: helper" in cli("verify", run.run_id)[1]


@pytest.fixture
def packed(own, cli, tmp_path, monkeypatch):
    """A bundle, alone in the working folder: no store, no data, no source."""
    Path("study.yaml").write_text(
        "seeds: [0, 1]\nmethods: {quick: {}}\n"
        "datasets: {image_folder: {dataset.root: images, dataset.copy_threshold: null}}\n"
        "claims: {c: {text: T, measure: 'map(quick, image_folder)', above: 0.1}}\n"
    )
    aeroexp.reproduce("study.yaml")
    assert cli("bundle", "study", "-o", tmp_path / "reviewer/study.zip")[0] == 0
    assert cli("bundle", "study", "--images", "-o", tmp_path / "reviewer/images.zip")[0] == 0
    shutil.rmtree(Path.cwd())
    monkeypatch.chdir(tmp_path / "reviewer")


def test_a_bundle_proves_its_numbers_and_holds_no_images(packed, cli):
    assert cli("verify", "study.zip")[1].startswith("identical: 1 table(s) and 1 claim(s)")
    with zipfile.ZipFile("study.zip") as bundle, zipfile.ZipFile("images.zip") as with_images:
        names = {Path(name).name for name in bundle.namelist()}
        assert {"quick.py", "helper.py", "requirements.txt", "splits.parquet"} <= names
        assert not [name for name in names if name.endswith((".png", ".npz", ".pdf"))]
        assert b"data:image" not in bundle.read("report/index.html")
        assert "report/figures/worst_cases.png" in with_images.namelist()
        bundle.extractall("clean")

    def wrong_digit(path):
        path.write_text(path.read_text().replace("n=2", "n=3").replace(",2,", ",3,"))

    def wrong_prediction(path):
        rows = pd.read_parquet(path)
        rows.loc[0, "predicted"] = {"red": "green", "green": "red"}[rows["predicted"][0]]
        rows.to_parquet(path)

    edits = dict.fromkeys(
        ["report/results.json", "report/index.html", "*/*/*.csv", "*/*/*.tex"], wrong_digit
    )
    for pattern, edit in {**edits, "runs/*/predictions.parquet": wrong_prediction}.items():
        folder = Path(shutil.copytree("clean", "edited", dirs_exist_ok=True))
        path = next(folder.glob(pattern))
        edit(path)
        assert "edited: " in cli("verify", folder)[1]
        manifest = json.loads((folder / "manifest.json").read_text())
        manifest["sha256"][str(path.relative_to(folder))] = hashlib.sha256(
            path.read_bytes()
        ).hexdigest()
        (folder / "manifest.json").write_text(json.dumps(manifest))
        status, output = cli("verify", folder)
        assert (status, "numbers: " in output) == (1, True), pattern


def test_a_bundle_runs_no_code_of_its_own_unasked(packed, cli):
    shutil.unpack_archive("study.zip", "bundle")
    results = Path("bundle/report/results.json")
    content = json.loads(results.read_text())
    content["experiment"]["tables"]["table1"]["draw"] = "their_tables.draw"
    results.write_text(json.dumps(content))
    assert "--trust" in cli("verify", "bundle")[1]

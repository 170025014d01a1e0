"""What the first release stored must keep opening, with the answers that it gave."""

import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from pkgutil import resolve_name

import pandas as pd
import pytest

import aeroexp
from aeroexp.cli import main
from aeroexp.commands.compare import compare
from aeroexp.io.boxes import read_boxes
from aeroexp.store.migrations import moved
from aeroexp.store.names import path_of, stable_name

ARCHIVE = Path(__file__).with_name("format_1.tar.xz")
with tarfile.open(ARCHIVE) as tar:
    EXPECTED = json.load(tar.extractfile("./expected.json"))


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format_1")
    shutil.unpack_archive(ARCHIVE, folder, filter="data")
    return folder


@pytest.fixture(autouse=True)
def old_project(unpacked, project):
    shutil.copytree(unpacked, project, dirs_exist_ok=True)


@pytest.mark.parametrize("name", EXPECTED["runs"])
def test_every_kind_of_method_answers_as_it_did(name):
    run = EXPECTED["runs"][name]
    trust = ["--trust"] if name.startswith("own_") else []
    assert main(["predict", run["run_id"], *run["words"], "-o", "out", *trust]) == 0
    [file] = [path for path in Path("out").iterdir() if path.suffix in (".csv", ".txt")]
    table = pd.read_csv(file) if file.suffix == ".csv" else pd.DataFrame(read_boxes(file))
    answers = json.loads(table.to_json(orient="values"))
    assert answers == [pytest.approx(row, abs=2e-3) for row in run["answers"]]


def test_a_method_loads():
    method = aeroexp.load(EXPECTED["runs"]["svm"]["run_id"])
    assert list(method.classes_) == ["capsule", "rocket", "satellite", "shuttle", "station"]


@pytest.mark.parametrize("name", ["svm", "own_module", "krawtchouk_bp", "kcf"])
def test_a_method_exports(name):
    assert main(["export", EXPECTED["runs"][name]["run_id"], "-o", "model", "--trust"]) == 0
    assert Path("model/MLmodel").exists()


def test_the_last_sweep_compares_as_it_did():
    rows = compare().tables["table1"].rows
    found = {row[0].text: [cell.mean for cell in row[1:]] for row in rows}
    assert found == {name: pytest.approx(means) for name, means in EXPECTED["compare"].items()}


@pytest.mark.parametrize("name", ["study", "sea_study", "pair_study"])
def test_a_bundle_verifies_and_a_report_can_still_be_bundled(name, capsys):
    assert main(["verify", f"{name}.bundle.zip"]) == 0
    assert capsys.readouterr().out.startswith("identical")
    assert main(["bundle", name, "--images", "-o", "again.zip"]) == 0
    assert main(["verify", "again.zip"]) == 0


def test_an_old_bundle_is_judged_anew_and_an_edit_in_it_is_found(capsys):
    shutil.unpack_archive("study.bundle.zip", "bundle")
    assert main(["verify", "bundle"]) == 0
    assert "whose method was too narrow" in capsys.readouterr().out
    content = json.loads(Path("bundle/report/results.json").read_text())
    cell = content["tables"]["scores"]["rows"][1][2]
    edits = {"results.json": repr(cell["mean"]), "index.html": cell["text"][:5]}
    for file, number in {**edits, "tables/scores.tex": cell["text"][:5]}.items():
        path = Path("bundle/report", file)
        text = path.read_text()
        path.write_text(text.replace(number, "0.999"))
        assert main(["verify", "bundle"]) == 1
        assert "numbers: " in capsys.readouterr().out
        path.write_text(text)


def test_every_class_and_figure_of_the_release_is_still_found():
    for old in ARCHIVE.with_name("format_1_names.txt").read_text().split():
        assert stable_name(path_of(resolve_name(moved(old)))).startswith("aeroexp/")


def test_a_renamed_attribute_is_migrated():
    choice = aeroexp.load(EXPECTED["runs"]["pretrained"]["run_id"]).choice_
    assert choice.logit_scale == pytest.approx(0.00681292)


def test_old_modules_are_found_only_for_what_was_stored():
    Path("model/code").mkdir(parents=True)
    Path("model/MLmodel").touch()

    def imports(first, module):
        script = f"import sys, aeroexp; {first}; import {module}"
        return subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0

    assert not imports("pass", "aeroexp.runs.served")
    assert imports("sys.path.insert(0, 'model/code')", "aeroexp.runs.served")
    load = f"aeroexp.load({EXPECTED['runs']['own_tracker']['run_id']!r}, trust=True)"
    assert imports(load, "aeroexp.vision.following.fhog")


def test_a_config_with_an_old_path_is_told_the_new_one():
    old = "+method._target_=aeroexp.tasks.matching.methods.bp_network.BPNetwork"
    done = subprocess.run([sys.executable, "-m", "aeroexp", "run", old], capture_output=True)
    assert b"is now aeroexp.tasks.matching.methods.krawtchouk_bp.network" in done.stderr

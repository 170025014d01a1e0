"""A bundle as a project: its README's own commands are what is tested."""

import getpass
import io
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import aeroexp
from aeroexp.commands import redaction
from aeroexp.runner import hardware

TABLES = """# Written by Ingrid Vasquez <iv@skerry.example>, github.example/skerrylab/gulls
import pandas as pd
from matplotlib.figure import Figure

def machines(runs):
    return pd.DataFrame({"on": [run.record.summary.machine for run in runs]})

def titled(runs):
    figure = Figure()
    figure.suptitle(runs[0].config["dataset"]["root"])
    return figure
"""
STUDY = """extends: ../shared/base.yaml  # in another folder
presets: {full: {overrides: {method.weight: 0.5}}}
tables:
  scores: {title: Scores, metrics: [accuracy, fit_seconds]}
  machines: {title: Machines, draw: ivasquez_tables.machines}
figures: {titled: {title: Root, draw: ivasquez_tables.titled}}
"""
PRIVATE = ["ivasquez", "vasquez", "skerry", "puffin", "hunter2hunter2"]


@pytest.fixture
def study(own, tmp_path, monkeypatch):
    """A report by a named author on a named machine, whose data lies outside the project."""
    monkeypatch.setattr(getpass, "getuser", lambda: "ivasquez")
    monkeypatch.setattr(platform, "node", lambda: "puffin.skerry.example")
    hardware.machine.cache_clear()
    for command in (
        "init -q",
        "config user.name 'Ingrid Vasquez'",
        "config user.email iv@skerry.example",
        "remote add origin git@github.example:skerrylab/gulls.git",
    ):
        subprocess.run(["git", *shlex.split(command)], check=True)
    Path("images/red/0.png").rename("images/red/0_by_ivasquez.png")
    data = Path(shutil.move("images", tmp_path / "ivasquez's disk, 2" / "photos"))
    for folder in ("shared", "papers", "conf/dataset", "conf/unused"):
        Path(folder).mkdir()
    Path("conf/dataset/gulls.yaml").write_text(
        f'defaults: [image_folder, _self_]\nroot: "{data}"\ncopy_threshold: null\n'
    )
    Path("conf/unused/database.yaml").write_text("host: unpublished\n")
    Path("shared/base.yaml").write_text("methods: {quick: {}}\ndatasets: {gulls: {}}\n")
    Path("papers/study.yaml").write_text(STUDY)
    Path("ivasquez_tables.py").write_text(TABLES)
    Path("helper.py").write_text("SCALE = 1.0\nAPI_KEY = 'hunter2hunter2'\n")
    words = ["seeds=[3,4]", "dataset.test_fraction=0.4", "hydra/launcher=basic"]
    aeroexp.reproduce("papers/study.yaml", words, preset="full")
    yield data
    hardware.machine.cache_clear()


def unzip(bundle, folder, monkeypatch):
    """Leave the reviewer alone with the bundle, and return its README's aeroexp commands."""
    shutil.unpack_archive(bundle, folder)
    shutil.rmtree(Path.cwd())
    monkeypatch.chdir(folder)
    lines = Path("README.md").read_text().splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith("aeroexp ")]


def contents(name, content):
    """Every member's name and bytes, and what the compressed ones hold."""
    yield name, name.encode() + content
    if name.endswith((".zip", ".whl", ".npz")):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in archive.namelist():
                yield from contents(member, archive.read(member))
    elif name.endswith(".parquet"):
        yield name, pd.read_parquet(io.BytesIO(content)).to_csv().encode()
    elif name.endswith(".npy"):
        yield name, content.replace(b"\0", b"")


def found_in(bundle, words):
    members = contents(bundle, Path(bundle).read_bytes())
    return {word for _, content in members for word in words if word.encode() in content.lower()}


@pytest.mark.parametrize("flags", [[], ["--anonymous", "--images"]])
def test_the_readme_reruns_the_report_as_it_was_made(study, cli, tmp_path, monkeypatch, flags):
    Path("conf/method/quick.yaml").write_text("edited: since\n")
    Path("helper.py").write_text("SCALE = 50.0\n")
    assert cli("bundle", "study", *flags)[0] == 0
    private = [*PRIVATE, str(tmp_path).lower(), "unpublished"]
    expected = set() if flags else set(private) - {"hunter2hunter2", "unpublished"}
    assert found_in("study.bundle.zip", private) == expected

    check, rerun, compare = unzip("study.bundle.zip", tmp_path / "reviewer", monkeypatch)
    assert rerun == [
        *("reproduce", "study", "seeds=[3,4]", "dataset.test_fraction=0.4"),
        *("preset=full", "force=true"),
    ]
    assert "| `data/photos` | the dataset Own images | no |" in Path("README.md").read_text()
    assert re.search(r"Timed on (machine 1|puffin)|Left out", Path("report/index.html").read_text())
    assert cli(*check)[1].startswith("identical: 2 table(s)")
    shutil.move(study, "data/photos")
    assert cli(*rerun)[0] == 0
    assert Path("fits.log").read_text() == "fit\n" * 2
    status, output = cli(*compare)
    assert (status, output[:33]) == (0, "identical: the scores of 2 run(s)")
    assert cli(*check)[0] == 0

    for path in Path("data/photos/red").iterdir():
        pixels = np.asarray(Image.open(path))
        Image.fromarray(pixels[..., [1, 0, 2]]).save(path)
    assert cli(*rerun)[0] == 0
    status, output = cli(*compare)
    assert status == 1
    assert re.search(r"seed 3: \w+ was [\d.]+ and is [\d.]+", output)
    assert "changed data: " in output


def test_stored_runs_do_not_pass_for_a_rerun(study, cli):
    cli("bundle", "study")
    status, output = cli("verify", "study.bundle.zip", "--against", "reports/study", "--trust")
    assert (status, output.count("reused, not rerun")) == (1, 2)
    for words, message in {
        "study.bundle.zip --against conf": "conf is not a report",
        "study.bundle.zip --against reports/study --rerun": "not both",
        "study.bundle.zip dataset.root=x": "takes overrides with --rerun",
        "abcdef12 --rerun": "are for a bundle",
    }.items():
        status, output = cli("verify", *words.split())
        assert (status, message in output) == (1, True), words


@pytest.mark.parametrize("flags", [[], ["--anonymous"]])
def test_a_comparison_reruns_from_its_runs_configs(own, cli, tmp_path, monkeypatch, flags):
    data = shutil.move("images", tmp_path / "photos")
    aeroexp.sweep([*own, f"dataset.root={data}", "method.weight=1,2"])
    assert cli("compare")[0] == cli("bundle", "compare", *flags)[0] == 0
    check, rerun = unzip("compare.bundle.zip", tmp_path / "reviewer", monkeypatch)
    assert Path("conf/method/quick.yaml").exists()
    assert cli(*check)[0] == 0
    assert "someone else" in cli("verify", ".", "--rerun")[1] or not flags
    shutil.move(data, "data/photos")
    assert "identical: the scores of 2 run(s), and every prediction of 2" in cli(*rerun)[1]
    assert Path("fits.log").read_text() == "fit\n" * 2


def test_public_data_is_fetched_and_variables_are_set(own, cli, tmp_path, monkeypatch):
    home = tmp_path / "home"
    for folder in ("sets/public", "mine", "lab/birds"):
        shutil.copytree("images", home / folder)
    variables = {"HOME": home, "AEROEXP_DATA": home / "sets", "LAB": home / "lab"}
    for name, value in (variables | {"LAB_KEY": "open-sesame"}).items():
        monkeypatch.setenv(name, str(value))
    Path("conf/dataset").mkdir()
    for name, text in {
        "public": "root: ${data_dir:}/public\nabout: {downloads: [{url: 'https://x.example/a.zip'}]}",
        "mine": "root: ${oc.env:HOME}/mine",
        "birds": "root: ${oc.env:LAB}/birds",
    }.items():
        Path(f"conf/dataset/{name}.yaml").write_text(f"defaults: [image_folder, _self_]\n{text}\n")
    Path("study.yaml").write_text(
        "seeds: [0]\noverrides: {dataset.copy_threshold: null, method.fault: '${oc.env:LAB_KEY}'}\n"
        "methods: {quick: {}}\ndatasets: {public: {}, mine: {}, birds: {}}\n"
    )
    aeroexp.reproduce("study.yaml")
    assert "became REDACTED" in cli("bundle", "study")[1]
    assert not found_in("study.bundle.zip", ["open-sesame"])
    check, fetch, rerun, compare = unzip("study.bundle.zip", tmp_path / "reviewer", monkeypatch)
    assert fetch == ["data", "fetch", "public", "dataset.root=data/public"]
    exported = dict(re.findall(r"^export (\w+)=(.*)", Path("README.md").read_text(), re.M))
    assert exported == {"AEROEXP_DATA": '"$PWD/data"', "LAB": "data/lab", "LAB_KEY": "REDACTED"}
    for name, value in (exported | {"AEROEXP_DATA": "data"}).items():
        monkeypatch.setenv(name, value)
    for folder, place in {"sets": "data", "mine": "data/mine", "lab": "data/lab"}.items():
        shutil.move(home / folder, place)
    assert [cli(*command)[0] for command in (check, rerun, compare)] == [0, 0, 0]


def test_configs_from_a_folder_elsewhere_come_along(own, cli, tmp_path, monkeypatch):
    folder = Path(shutil.move("conf", tmp_path / "settings"))
    (folder / "train.yaml").write_text("dataset: {copy_threshold: null}\n")
    Path("study.yaml").write_text(
        "seeds: [0]\nmethods: {quick: {}}\ndatasets: {image_folder: {dataset.root: images}}\n"
    )
    assert cli("reproduce", "study.yaml", "-cp", folder, "-cn", "train")[0] == 0
    assert cli("bundle", "study", "--anonymous")[0] == 0
    shutil.rmtree(folder)
    shutil.move("images", tmp_path)
    commands = unzip("study.bundle.zip", tmp_path / "reviewer", monkeypatch)
    shutil.move(tmp_path / "images", ".")
    assert [cli(*command)[0] for command in commands] == [0, 0, 0]


def test_a_bundle_brings_aeroexp_and_pins_the_rest(study, cli, tmp_path, monkeypatch):
    cli("bundle", "study")
    unzip("study.bundle.zip", tmp_path / "reviewer", monkeypatch)
    constraints, wheel, *pins = Path("requirements.txt").read_text().splitlines()
    assert (constraints, f"numpy=={np.__version__}" in pins) == ("-c constraints.txt", True)
    assert all(re.fullmatch(r"[\w-]+==[\w.]+", pin) for pin in pins)
    assert "sqlalchemy==" in Path("constraints.txt").read_text()
    shutil.unpack_archive(wheel, tmp_path / "site", "zip")
    script = "import aeroexp.cli as c; print(c.__file__); c.main(['list'])"
    variables = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    output = subprocess.check_output([sys.executable, "-c", script], env=variables, text=True)
    assert output.startswith(str(tmp_path / "site"))
    assert "fast_classifier" in output and "image_folder" in output


def test_a_path_moves_only_as_a_whole_and_a_name_goes_only_as_a_word():
    move = redaction.moving({"/a/b": "data/b", "/a": "."})
    assert move("x=/a/b/c /a/bc /x/a/b /ab, in /a.") == "x=data/b/c ./bc /x/a/b /ab, in .."
    hide = redaction.anonymising(["abe"], [])
    assert hide("abe_net.AbeNet label abe3f /home/bo/x") == (
        "anonymous_net.AnonymousNet label abe3f ~/x"
    )


def test_secrets_are_told_from_settings():
    texts = {
        "a.yaml": "class_token: learnable\napi_key: s3cr3t-value\ntoken: ${oc.env:MY_TOKEN}\n"
        "storage: postgresql://me:pw@db/optuna\n",
        "a.py": "token = read_my_token()\nPASSWORD = 'open-sesame'\n",
    }
    assert redaction.secrets_in(texts) == {"s3cr3t-value", "pw", "open-sesame"}

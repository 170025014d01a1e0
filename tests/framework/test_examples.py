"""What a newcomer does first."""

import importlib
import inspect
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import aeroexp
from aeroexp.tasks.drawing import RunView

ROOT = Path(__file__).parents[2]


@pytest.fixture
def examples(project):
    shutil.copytree(ROOT / "examples", project, dirs_exist_ok=True)


@pytest.mark.parametrize(("name", "least"), [("classify", 0.3), ("match", 0.3), ("track", 0.3)])
def test_each_example_gets_its_method_into_a_table(examples, name, least):
    report = aeroexp.reproduce(name, ["seeds=[0]"])
    [table] = report.tables.values()
    assert all(cell.mean is not None for row in table.rows for cell in row[1:])
    assert table.rows[1][1].mean > least
    assert Path("reports", name, "figures/worst_cases.png").exists()


def test_a_got10k_tracker_works_from_yaml_alone(examples):
    run = aeroexp.run(["method=got10k_identity", "dataset=sea_synthetic", "dataset.frames=25"])
    assert 0 < run.metrics["success_auc"] < 0.95
    assert (run.predictions.groupby("item")["x"].nunique() == 1).all()


def test_a_built_wheel_starts_a_project_outside_the_checkout(project, tmp_path):
    source = tmp_path / "source"
    for folder in ("aeroexp", "conf", "experiments"):
        shutil.copytree(ROOT / folder, source / folder)
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, source)
    site = tmp_path / "site-packages"
    install = [sys.executable, "-m", "pip", "install", "-qq", "--no-deps", "--target", site, source]
    subprocess.run(install, check=True)

    def python(*words):
        environment = {**os.environ, "PYTHONPATH": str(site)}
        return subprocess.check_output([sys.executable, *words], text=True, env=environment)

    assert python("-c", "import aeroexp.conf as c; print(c.__file__)").startswith(str(site))
    assert "my_method.py" in python("-m", "aeroexp", "init")
    few = ["seeds=[0]", "dataset.train_per_class=5", "dataset.test_per_class=2"]
    assert "My method" in python(
        "-m", "aeroexp", "reproduce", "my_experiment", *few, "method.features=hog"
    )
    assert "My method" in Path("reports/my_experiment/tables/table1.tex").read_text()


def test_init_overwrites_nothing(project, cli):
    Path("my_method.py").write_text("mine")
    assert cli("init")[0] == 1
    assert [path.name for path in project.iterdir()] == ["my_method.py"]
    assert Path("my_method.py").read_text() == "mine"


def test_the_template_project_runs_as_its_page_says(project, cli):
    shutil.copytree(ROOT / "examples/lightning_hydra", project, dirs_exist_ok=True)
    page = (ROOT / "docs/guide/from-the-template.md").read_text()
    commands = [line.split()[1:] for line in page.splitlines() if line.startswith("aeroexp run")]
    outputs = [cli(*words) for words in commands]
    assert [status for status, _ in outputs] == [0] * 3, outputs
    assert "Best on validation" in outputs[2][1]
    first = aeroexp.run(["--config-path=configs", "--config-name=train"])
    assert first.cached and first.metrics["val/map"] > 0.25
    assert {"val/loss", "lr-Adam"} <= set(first.record.table("curves.parquet")["name"])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_example_paper_compiles_with_its_numbers(project, monkeypatch, tmp_path):
    monkeypatch.setenv("AEROEXP_CACHE", str(tmp_path / "cache"))  # no other test's job is seen
    shutil.copytree(ROOT / "examples/paper", project, dirs_exist_ok=True)
    report = aeroexp.reproduce(
        "paper", ["seeds=[0]", "dataset.test_per_class=6", "dataset.frames=12"]
    )
    assert [len(plot.to_frame()) for plot in report.plots.values()] == [15, 6, 15, 3]
    fog = report.frames["fog"].set_index(["series", "x"])["y"]
    lead = fog["Edge grid (ours)", 0.8] - fog["HOG + SVM", 0.8]
    assert 100 * report.claims["beats_svm_in_fog"].value == pytest.approx(lead)
    compiled = subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], capture_output=True)
    assert compiled.returncode == 0, compiled.stdout.decode()


def test_the_manual_has_a_picture_of_each_figure_and_every_field_of_a_run():
    page = (ROOT / "docs/figures.md").read_text()
    for task in ("classification", "matching", "tracking"):
        module = importlib.import_module(f"aeroexp.tasks.{task}.figures")
        for name, function in inspect.getmembers(module, inspect.isfunction):
            own = function.__module__ == module.__name__ and not name.startswith("_")
            if own and function.__annotations__["return"] is Figure:
                assert f"(figures/{task}_{name}.png)" in page
    assert all((ROOT / "docs" / f).exists() for f in re.findall(r"figures/\w+\.png", page))
    assert all(f"`{field}`" in page for field in vars(RunView) if not field.startswith("_"))

"""What must make a run stale, and what must not."""

import shutil
from pathlib import Path

import pytest

import aeroexp
from aeroexp.commands.session import Session

ROOT = Path(__file__).parents[2]
TINY = ["dataset.train_per_class=3", "dataset.test_per_class=2", "dataset.size=32"]


def identity(*overrides):
    session = Session(overrides)
    return session.plan([session.overrides])[0].identity


@pytest.mark.parametrize(
    ("source", "same"),
    [
        ('"""A docstring."""\n# A comment.\nSCALE   =   (\n    1.0\n)\n', True),
        ("SCALE = 1.00\r\n", True),
        ("SCALE = 1\n", False),
        ("SCALE = 1.0\nNAME = 'text'\n", False),
    ],
)
def test_only_the_meaning_of_the_users_code_counts(own, source, same):
    first = aeroexp.run(own)
    Path("helper.py").write_text(source)
    assert aeroexp.run(own).cached == same
    assert aeroexp.load(first.run_id).weight == 1


def test_a_run_depends_on_the_libraries_that_compute_it(project):
    plain = {"python", "natsort", "numpy", "scipy", "pandas", "opencv-contrib-python-headless"}
    assert set(identity("method=kmeans").versions) == plain
    assert {"numba", "llvmlite"} <= set(identity("method=svm").versions)
    assert {"scikit-learn", "scipy"} <= set(identity("method=estimator").versions)
    assert {"torch", "pytorch-lightning"} <= set(identity("method=densenet").versions)


def test_an_edit_to_aeroexp_reruns_only_what_it_can_change(project, tmp_path, monkeypatch, spawn):
    copy = tmp_path / "copy/aeroexp"
    shutil.copytree(ROOT / "aeroexp", copy, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(ROOT / "conf", copy / "conf")
    monkeypatch.setenv("PYTHONPATH", str(copy.parent))
    Path("conf/method").mkdir(parents=True)
    Path("conf/method/tree.yaml").write_text("_target_: sklearn.tree.DecisionTreeClassifier")
    sweep = ["run", "-m", "method=kmeans,tree", *TINY]
    assert spawn(*sweep).wait() == 0

    def stale_after(line, *files):
        for file in files:
            with (copy / file).open("a") as source:
                source.write(f"\n{line}\n")
        lines = spawn(*sweep, "--dry-run").communicate()[0].splitlines()
        return [line.split()[1] for line in lines if line.startswith("run ")]

    assert (
        stale_after("# A comment.", *(path.relative_to(copy) for path in copy.rglob("*.py"))) == []
    )
    unused = ["trainers/epochs.py", "store/saved.py", "runner/execute.py", "report/tables.py"]
    assert stale_after("EDIT = 1", *unused, "tasks/classification/figures.py") == []
    assert stale_after("EDIT = 1", "tasks/classification/methods/estimator.py") == ["tree"]
    assert stale_after("EDIT = 1", "vision/kmeans.py") == ["kmeans", "tree"]

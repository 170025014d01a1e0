import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import aeroexp
from aeroexp.clock import Stopwatch
from aeroexp.commands.session import Session
from aeroexp.provenance import cache, sources
from aeroexp.store.store import Store


def fits():
    return len(Path("fits.log").read_text().split())


def edit_unnoticeably(path, old, new):
    """Keep the size and the modification time, as a quick edit or a restore can."""
    before = Path(path).stat()
    Path(path).write_text(Path(path).read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def edit_image():
    pixels = np.array(Image.open("images/red/0.png"))
    pixels[0, 0, 0] ^= 1
    Image.fromarray(pixels).save("images/red/0.png")


CHANGES = {
    "image": (edit_image, "data: red/0.png"),
    "label": (lambda: shutil.move("images/red/0.png", "images/green/99.png"), "data: green/99.png"),
    "source": (lambda: edit_unnoticeably("quick.py", "SCALE, 1]", "SCALE, 2]"), "code: quick"),
    "imported source": (lambda: edit_unnoticeably("helper.py", "1.0", "9.0"), "code: helper"),
    "setting": (
        lambda: edit_unnoticeably("conf/method/quick.yaml", "weight: 1", "weight: 2"),
        "settings: method.weight 1.0 -> 2.0",
    ),
}


@pytest.mark.parametrize("kind", CHANGES)
def test_each_kind_of_change_recomputes_and_dry_run_says_why(own, cli, kind):
    first = aeroexp.run(own)
    change, reason = CHANGES[kind]
    change()
    assert reason in cli("run", "--dry-run", *own)[1]
    second = aeroexp.run(own)
    assert not second.cached
    assert fits() == 2
    if "source" in kind:  # the new code ran, not the module that was already imported
        assert not second.predictions["score/red"].equals(first.predictions["score/red"])


@pytest.mark.parametrize(
    "line",
    [
        "import importlib; SCALE = importlib.import_module('lab.' + 'src.inner').SCALE",
        "import sys; sys.path.insert(0, 'lab/src'); from inner import SCALE",
    ],
)
def test_a_computed_import_counts_too(own, monkeypatch, line):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("lab/src").mkdir(parents=True)
    Path("lab/src/inner.py").write_text("SCALE = 1.0\n")
    Path("helper.py").write_text(line)
    first = aeroexp.run(own)
    assert aeroexp.run(own).cached
    edit_unnoticeably("lab/src/inner.py", "1.0", "9.0")
    assert not aeroexp.run(own).predictions["score/red"].equals(first.predictions["score/red"])


def test_a_computed_import_from_outside_the_project_is_refused(own, tmp_path):
    (tmp_path / "far_away.py").write_text("SCALE = 1.0\n")
    line = f"import sys; sys.path.append({str(tmp_path)!r}); from far_away import SCALE"
    Path("helper.py").write_text(line)
    for _ in range(2):
        with pytest.raises(aeroexp.UserError, match="PYTHONPATH"):
            aeroexp.run(own)


def test_a_library_upgrade_recomputes(own, tmp_path, monkeypatch, spawn):
    site = tmp_path / "site-packages"
    (site / "tiny-1.0.dist-info").mkdir(parents=True)
    (site / "tiny.py").touch()
    (site / "tiny-1.0.dist-info/METADATA").write_text("Name: tiny\nVersion: 1.0\n")
    (site / "tiny-1.0.dist-info/top_level.txt").write_text("tiny\n")
    Path("helper.py").write_text("import tiny\nSCALE = 1.0\n")
    monkeypatch.setenv("PYTHONPATH", str(site))
    assert spawn("run", *own).wait() == 0
    (site / "tiny-1.0.dist-info/METADATA").write_text("Name: tiny\nVersion: 1.1\n")
    assert "versions: tiny 1.0 -> 1.1" in spawn("run", "--dry-run", *own).communicate()[0]


def test_a_weights_file_counts_by_its_content(own):
    def fingerprint(path):
        session = Session([*own, f"method.fault={path}"])
        return session.plan([session.overrides])[0].identity.fingerprint

    Path("a").mkdir()
    Path("a/weights.bin").write_bytes(b"1")
    first = fingerprint("a/weights.bin")
    shutil.move("a", "b")
    assert fingerprint("b/weights.bin") == first
    Path("b/weights.bin").write_bytes(b"2")
    assert fingerprint("b/weights.bin") != first


def test_an_unchanged_run_is_reused_even_after_the_data_moves(own, cli):
    first = aeroexp.run(own)
    shutil.move("images", "elsewhere")
    Path("elsewhere/red/.DS_Store").write_bytes(b"clutter")
    Path("unrelated.py").write_text("x = 1\n")
    moved = [*own, "dataset.root=elsewhere"]
    second = aeroexp.run(moved)
    assert (first.cached, second.cached, second.run_id) == (False, True, first.run_id)
    assert second.predictions.equals(first.predictions)
    assert f"(run {first.run_id})" in cli("run", "--dry-run", *moved)[1]
    assert aeroexp.run([*moved, "force=true"]).run_id != first.run_id
    assert fits() == 2


def test_a_new_condition_refits_nothing_and_is_charged_the_fit(own):
    corrupted = [*own, "augmentation=corruptions", "augmentation.copies=1"]
    first = aeroexp.run([*corrupted, "augmentation.conditions=[clean,blur_15]"])
    second = aeroexp.run([*corrupted, "augmentation.conditions=[clean,blur_15,occlusion_96]"])
    assert fits() == 1
    metrics = second.metrics
    assert metrics["fit_seconds"] == first.metrics["fit_seconds"]
    assert metrics["map/blur_15"] == first.metrics["map/blur_15"]
    assert metrics["map"] == pytest.approx(
        (metrics["map/blur_15"] + metrics["map/occlusion_96"]) / 2
    )


def test_a_classifier_does_not_depend_on_any_tracker(project):
    session = Session(["method=svm"])
    code = session.plan([session.overrides])[0].identity.code
    assert "aeroexp.vision.hog" in code
    assert not [name for name in code if "tracking" in name or name.startswith("aeroexp.report")]


def test_imports_are_followed_into_packages_and_functions(project, monkeypatch):
    Path("lab/deep").mkdir(parents=True)
    Path("lab/__init__.py").touch()
    Path("lab/deep/a.py").write_text("from .. import b\ndef f():\n    from .c import x\n")
    Path("lab/b.py").write_text("import numpy, json\n")
    Path("lab/deep/c.py").write_text("x = 1\n")
    Path("lab/unused.py").touch()
    monkeypatch.syspath_prepend(project)
    code = sources.code_of(["lab.deep.a.Thing"])
    assert set(code.files) == {"lab", "lab.b", "lab.deep.a", "lab.deep.c"}
    assert code.versions == {"numpy": np.__version__}


def test_the_store_opens_whole_after_its_folder_moves(own, project, monkeypatch):
    first = aeroexp.run(own)
    moved = shutil.move(project, project.with_name("moved here"))
    monkeypatch.chdir(moved)
    assert aeroexp.run(own).run_id == first.run_id
    assert not aeroexp.run([*own, "seed=1"]).cached
    client = Store().client
    artifacts = {each.path for each in client.list_artifacts(first.run_id)}
    assert {"config.yaml", "predictions.parquet", "method.pkl", "figures", "source"} <= artifacts
    run = client.get_run(first.run_id)
    assert run.info.run_name == "seed0 quick images copy_threshold=None"
    assert run.data.params["method.weight"] == "1.0"
    assert run.data.metrics["accuracy"] == first.metrics["accuracy"]
    assert not project.exists()


def test_a_run_deleted_in_mlflow_is_not_reused(own):
    Store().client.delete_run(aeroexp.run(own).run_id)
    assert not aeroexp.run(own).cached


@pytest.mark.parametrize("damage", [lambda b: b[:-1], lambda b: b[:-1] + b"x", lambda b: b""])
def test_a_damaged_cache_entry_is_rebuilt(tmp_path, damage):
    with cache.relocated(tmp_path):
        stage = cache.Stage("aeroexp.errors")
        stage.one("key", lambda: np.zeros(9))
        [entry] = tmp_path.glob("*/*")
        entry.write_bytes(damage(entry.read_bytes()))
        assert stage.one("key", lambda: np.ones(9)).sum() == 9
        assert stage.one("key", lambda: np.zeros(9)).sum() == 9


def test_a_reused_stage_is_charged_its_first_cost(tmp_path):
    def costly():
        aeroexp.clock.charge(100, None)
        return np.zeros(1)

    with cache.relocated(tmp_path):
        cache.Stage("aeroexp.errors").one("key", costly)
        with Stopwatch() as watch:
            cache.Stage("aeroexp.errors").one("key", pytest.fail)
    assert watch.seconds > 99

"""What is stored names our code by stable names, and so outlives a move or a renaming."""

import io
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

import aeroexp
from aeroexp.store import names, saved
from aeroexp.tasks.classification.methods.estimator import OnFeatures
from aeroexp.tasks.classification.methods.ssim_buckets import SsimBuckets

ROOT = Path(__file__).parents[2]
TINY = ["dataset.train_per_class=3", "dataset.test_per_class=2", "dataset.size=32"]
IMAGES = list(np.random.default_rng(0).integers(256, size=(6, 16, 16, 3), dtype=np.uint8))
LABELS = np.array(list("ababab"))


def test_all_that_a_config_or_an_experiment_names_has_a_stable_name():
    files = [*ROOT.glob("conf/[dma]*/*.yaml"), *ROOT.glob("experiments/*.yaml")]
    text = "".join(path.read_text() for path in files)
    for path in {*re.findall(r"(?:_target_|draw): (aeroexp[\w.]+)", text), *names.NAMES}:
        assert names.path_of(resolve_name(path)) == path
        assert names.stable_name(path).startswith("aeroexp/")
        assert names.todays_path(names.stable_name(path)) == path


def test_a_run_holds_no_module_path_that_loading_needs(project):
    record = aeroexp.run(["method=svm", "method.features=hog", *TINY]).record
    stored = json.loads(record.read("run.json"))
    assert "aeroexp." not in json.dumps(
        {key: stored[key] for key in ("task", "config", "settings")}
    )
    with np.load(io.BytesIO(record.read("method.npz"))) as arrays:
        tree = json.loads(arrays["method.json"].tobytes())
        assert arrays["method/svm/weights"].shape == (5, 1764)
    assert (tree["class"], tree["version"]) == ("svm", 1)
    assert tree["state"]["features"]["arguments"]["cell"] == 16


def test_a_run_survives_a_moved_module_and_a_renamed_task_and_attribute(project, tmp_path):
    run = aeroexp.sweep(["method=kmeans", *TINY])[0]
    expected = aeroexp.load(run.run_id).predict_proba(IMAGES[:1]).tolist()
    copy = tmp_path / "copy/aeroexp"
    shutil.copytree(ROOT / "aeroexp", copy, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(ROOT / "conf", copy / "conf")
    methods = copy / "tasks/classification/methods"
    (methods / "ssim_buckets").rename(methods / "clusters")
    for path in copy.rglob("*.py"):
        text = path.read_text().replace("methods.ssim_buckets", "methods.clusters")
        path.write_text(
            re.sub(r"\bClassification\b", "Labelling", text.replace("centroids_", "means_"))
        )
    script = (
        f"import sys; sys.path.insert(0, {str(copy.parent)!r}); import aeroexp, numpy as np\n"
        "from aeroexp.commands.compare import compare; compare()\n"
        f"method = aeroexp.load({run.run_id!r}); method.means_\n"
        f"print(method.predict_proba([np.uint8({IMAGES[0].tolist()})]).tolist())"
    )
    assert json.loads(subprocess.check_output([sys.executable, "-c", script])) == expected


def test_an_attribute_that_is_not_listed_is_not_dropped_in_silence():
    method = SsimBuckets(2).fit(IMAGES, LABELS)
    method.extra_ = 1
    with pytest.raises(TypeError, match="extra_"):
        saved.serialise(method)


def test_a_newer_version_of_a_method_is_refused(monkeypatch):
    with monkeypatch.context() as later:
        later.setitem(names.STATES, "kmeans", (2, names.STATES["kmeans"][1]))
        file = saved.serialise(SsimBuckets(2).fit(IMAGES, LABELS))
    with pytest.raises(aeroexp.UserError, match="newer aeroexp"):
        saved.deserialise(*file)


def test_an_estimator_inside_needs_trust_only_if_it_holds_foreign_code():
    for weights, foreign in (("uniform", []), (lambda d: 1 / (1 + d), ["a pickle"])):
        method = OnFeatures(KNeighborsClassifier(1, weights=weights, algorithm="brute"))
        file = saved.serialise(method.fit(IMAGES, LABELS))
        assert saved.foreign_code(*file) == foreign
        assert saved.deserialise(*file).predict(IMAGES).tolist() == LABELS.tolist()

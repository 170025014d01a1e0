"""A dict of overrides, with objects as values."""

import functools
import importlib
import linecache
import pickle
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder
from sklearn.svm import SVC

import aeroexp
from aeroexp.commands.session import Session
from aeroexp.config.build import build
from aeroexp.config.compose import compose
from aeroexp.tasks.classification.datasets.image_folder import ImageFolder

DATA = {"dataset": "image_folder", "dataset.root": Path("images"), "dataset.copy_threshold": None}
CELL = """
import numpy as np
import scipy.ndimage
from dataclasses import dataclass
from aeroexp.tasks.classification.images import Item

GAINS = np.array([1.0, 1.0, 1.0])
images = object()

def colours(images):
    return np.array([scipy.ndimage.uniform_filter(i, 1).mean((0, 1)) for i in images]) * GAINS

class Nearest:
    def __init__(self, power=2):
        self.power = power

    def fit(self, images, labels):
        self.classes_ = np.unique(labels)
        self.means = np.array([colours(images)[labels == c].mean(0) for c in self.classes_])

    def decision_function(self, images):
        return -(abs(colours(images)[:, None] - self.means) ** self.power).sum(2)

    def predict(self, images):
        return self.classes_[self.decision_function(images).argmax(1)]

@dataclass
class Dusk:
    conditions: tuple[str, ...] = ("clean", "dusk")

    def test(self, item: Item, condition: str) -> Item:
        return item if condition == "clean" else Item(item.id, None, lambda: item.load() // 4)

    def train(self, item, epoch):
        return item
"""


def config_of(values):
    session = Session(values)
    return compose(session.catalogue, session.overrides).config


@pytest.fixture
def notebook(monkeypatch):
    """Runs cells as IPython does: in a `__main__` without a file, their text in linecache."""
    main = types.ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", main)

    def run(cell):
        name = f"<cell-{hash(cell)}>"
        monkeypatch.setitem(linecache.cache, name, (len(cell), None, cell.splitlines(True), name))
        exec(compile(cell, name, "exec"), vars(main))
        return main

    return run


def test_a_dict_is_the_same_run_as_its_words(own):
    first = aeroexp.run([*own, "method.weight=2", "seed=1"])
    values = {"method.weight": np.float32(2), "seed": np.int64(1), "method": "quick"}
    assert aeroexp.run(DATA | values).run_id == first.run_id
    runs = aeroexp.sweep(DATA | values | {"seed": range(2), "dataset.exclude": [[]]})
    assert [run.cached for run in runs] == [False, True]


@pytest.mark.parametrize(
    "value",
    ["a,b", "1e3", "null", "x=[1", "数据 'x'", "${seed}", r"C:\${x}\\${y", "", [1, "2", ["${a}"]]],
)
def test_a_value_stays_what_it_is(own, value):
    assert config_of({"method": "quick", "method.fault": value})["method"]["fault"] == value


def test_an_estimator_is_its_class_and_arguments_and_is_left_alone(own, cli):
    ridge = RidgeClassifier(alpha=np.float64(3))
    before = pickle.dumps(ridge)
    run = aeroexp.run(DATA | {"method": ridge})
    assert pickle.dumps(ridge) == before
    fitted = RidgeClassifier(alpha=3.0).fit([[0], [1]], [0, 1])
    for same in ({"method": fitted}, {"method.alpha": 3.0, "method": RidgeClassifier()}):
        assert aeroexp.run(DATA | same).run_id == run.run_id
    others = aeroexp.sweep(DATA | {"method": [RidgeClassifier(alpha=4.0), SVC()]})
    assert not any(other.cached for other in others)
    assert aeroexp.load(run.run_id).estimator.alpha == 3
    assert cli("verify", run.run_id)[0] == 0
    row = aeroexp.results().iloc[0]
    assert (row["method"], row["method.alpha"]) == ("RidgeClassifier", 3)
    assert row["method._target_"] == "sklearn.linear_model.RidgeClassifier"


def test_a_pipeline_inside_a_method_and_a_dataset_object(own, cli):
    def values(top):
        steps = FunctionTransformer(np.tanh), MinMaxScaler((0, top)), SelectKBest(k=5), PCA(2)
        pipeline = make_pipeline(*steps, SVC(class_weight={"red": 2}))
        method = {"method": "estimator", "method.estimator": pipeline, "method.features": "pixels"}
        return {"dataset": ImageFolder(root=Path("images"), copy_threshold=None), **method}

    run = aeroexp.run(values(2))
    assert aeroexp.run(values(2)).run_id == run.run_id != aeroexp.run(values(3)).run_id
    assert aeroexp.load(run.run_id).estimator[1].feature_range == (0, 2)
    assert run.record.summary.config["dataset"]["root"] == "images"
    assert cli("verify", run.run_id)[0] == 0


@pytest.mark.parametrize(
    "estimator",
    [
        SVC(class_weight={0: 1.0, 1: 2.5}),
        OneHotEncoder(categories=[np.array([1, 2], np.uint8)], dtype=np.float32),
        VotingClassifier([("a", RandomForestClassifier(3)), ("b", "drop")], weights=(1, 2)),
    ],
)
def test_awkward_arguments_are_built_as_they_were(project, estimator):
    assert repr(build(config_of({"method": estimator})["method"], "method")) == repr(estimator)


def test_an_object_of_ones_own_module_is_its_code_too(own):
    first = aeroexp.run(own)
    quick = importlib.import_module("quick")
    assert aeroexp.run(DATA | {"method": quick.Quick()}).run_id == first.run_id
    Path("quick.py").write_text(Path("quick.py").read_text().replace("argmax", "argmin"))
    with pytest.raises(aeroexp.UserError, match=r"Quick\.predict.* is not as its source"):
        aeroexp.run(DATA | {"method": quick.Quick()})


def test_a_notebooks_classes_are_reused_and_verified(own, notebook):
    def run(main, power=2):
        return aeroexp.run(DATA | {"method": main.Nearest(power), "augmentation": main.Dusk()})

    first = run(notebook(CELL))
    assert first.metrics["accuracy/clean"] > first.metrics["accuracy/dusk"]
    assert run(notebook(f"# again\n{CELL}")).run_id == first.run_id
    assert not run(notebook(""), power=1).cached
    assert not run(notebook("GAINS = GAINS * 2")).cached
    assert not run(notebook(CELL.replace(".sum(2)", ".max(2)"))).cached
    assert list(aeroexp.results()["superseded"]) == [True, False, True, False]
    command = [sys.executable, "-m", "aeroexp", "verify", first.run_id]
    assert subprocess.check_output(command, text=True).startswith("identical")

    main = notebook("from sklearn.svm import SVC\nclass Bare(SVC):\n    pass\n")
    assert [aeroexp.run(DATA | {"method": main.Bare()}).cached for _ in range(2)] == [False, True]
    with pytest.raises(aeroexp.UserError, match=r"Nearest\.bias is not as its source"):
        run(notebook("Nearest.bias = 1"))


def test_a_class_with_a_global_that_cannot_be_copied_is_never_reused(own, notebook):
    main = notebook(CELL.replace("* GAINS", "+ 0 * RNG.random()") + "RNG = np.random.default_rng()")
    assert not any(aeroexp.run(DATA | {"method": main.Nearest()}).cached for _ in range(2))


def test_a_scripts_class_is_reused_by_its_next_process(own):
    call = "print(aeroexp.run({'method': Nearest(), 'dataset.train_per_class': 2}).cached)"
    Path("script.py").write_text(f"import aeroexp\n{CELL}\n{call}")
    printed = [subprocess.check_output([sys.executable, "script.py"], text=True) for _ in range(2)]
    assert printed == ["False\n", "True\n"]


def test_a_class_in_a_function_keeps_its_closure(project):
    def made(factor):
        class Scaled:
            def scale(self, x):
                return np.multiply(x, factor)

        return Scaled()

    assert [build(config_of({"method": made(k)})["method"], "").scale(2) for k in (3, 4)] == [6, 8]


class Forgetful:
    def __init__(self, size=1):
        self.area = size**2


def test_what_cannot_be_identified_is_refused_with_the_cause(project):
    import torch

    edited = SVC()
    edited.extra = 1
    fitted = RandomForestClassifier(1, warm_start=True).fit([[0], [1]], [0, 1])
    for value, cause in [
        (make_pipeline(FunctionTransformer(lambda x: x), SVC()), r"steps\.0\.1\.func.*a lambda"),
        (SVC(random_state=np.random.RandomState(0)), r"method\.random_state.*Pass a seed"),
        (FunctionTransformer(functools.wraps(np.sort)(lambda x: x)), "is not as its source"),
        (edited, r"SVC\.extra does not follow"),
        (fitted, "an earlier fit"),
        (FrozenEstimator(fitted), "an earlier fit"),
        (Forgetful(3), r'Forgetful\.area does not follow.*"_target_": Forgetful'),
        (torch.nn.PReLU().requires_grad_(False).half().eval(), "does not follow"),
        (torch.nn.Linear(2, 2, bias=False), "cannot be identified"),
        (np.sqrt, "is a function"),
        (3, "Expected: a name"),
    ]:
        with pytest.raises(aeroexp.UserError, match=cause):
            config_of({"method": value})
    assert config_of({"method": {"_target_": Forgetful, "size": 3}})["method"]["size"] == 3
    for wrong in ("method=svm", [SVC()], {"method=svm": 1}):
        with pytest.raises(aeroexp.UserError, match=r'\{"'):
            aeroexp.run(wrong)


def test_a_function_is_a_corruption(own, notebook):
    def run(divisor):
        main = notebook(f"def dim(image, strength, rng):\n    return image // {divisor}\n")
        custom = {"augmentation.function": main.dim, "augmentation.strengths": np.array([1, 2])}
        return aeroexp.run(DATA | {"method": "quick", "augmentation": "custom", **custom})

    first = run(9)
    assert first.record.summary.conditions == ["clean", "dim_1", "dim_2"]
    assert [run(divisor).cached for divisor in (9, 1)] == [True, False]

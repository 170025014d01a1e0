import base64
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import aeroexp
from aeroexp.errors import UserError
from aeroexp.io.images import read_image
from aeroexp.tasks.classification import figures, usage
from aeroexp.tasks.classification.datasets.image_folder import ImageFolder
from aeroexp.tasks.classification.datasets.spacecraft_synthetic import SpacecraftSynthetic
from aeroexp.tasks.classification.images import Item
from aeroexp.tasks.classification.methods.estimator import OnFeatures
from aeroexp.tasks.classification.methods.svm import Svm
from aeroexp.tasks.classification.task import Classification
from aeroexp.tasks.drawing import house_style, rendered
from aeroexp.trainers.trainer import Trainer
from tests.boundary import Checked

TASK, CRAFT = Checked(Classification()), SpacecraftSynthetic(6, 2, 3, size=48)


class Tagged(SpacecraftSynthetic):
    """Multi-label: each kind, and one class that no image has."""

    classes = (*SpacecraftSynthetic.kinds, "comet")

    def labels(self, rows):
        marks = (super().labels(rows)[:, None] == np.array(self.classes)).astype(np.int8)
        marks[0, 1] = -1
        return marks


class Contrary(BaseEstimator):
    """Takes images, and answers with its lowest score."""

    def fit(self, images, labels, validation=None, groups=None):
        self.groups_ = groups
        self.given_, self.classes_ = (images, labels, validation), np.unique(labels)[::-1]
        return self

    def decision_function(self, images):
        return np.array([image.mean() + np.arange(len(self.classes_)) for image in images])

    def predict(self, images):
        return self.classes_[self.decision_function(images).argmin(axis=1)]


class Negatives:
    conditions = validation_conditions = ("clean", "negative")
    copies = 3

    def train(self, item, epoch):
        return Item(f"{item.id}@{epoch}", None, item.load)

    def test(self, item, condition):
        return item if condition == "clean" else Item(item.id, None, lambda: 255 - item.load())


def evaluated(method, dataset=CRAFT, augmentation=None):
    method = Classification().adopt(method)
    TASK.fit(method, dataset, augmentation, Trainer())
    return method, TASK.evaluate(method, dataset, augmentation, "test")


@pytest.mark.parametrize("dataset", [CRAFT, Tagged(6, 2, 3, size=48)], ids=["single", "multi"])
@pytest.mark.parametrize(
    "build",
    [
        lambda: RandomForestClassifier(5),
        lambda: make_pipeline(StandardScaler(), SVC()),
        lambda: OnFeatures(LinearSVC(), "hog"),
        lambda: Svm("hog"),
    ],
)
def test_classifiers_answer_with_names_and_repeat(build, dataset):
    (method, first), (_, second) = evaluated(build(), dataset), evaluated(build(), dataset)
    pd.testing.assert_frame_equal(
        first.drop(columns="latency_ms"), second.drop(columns="latency_ms")
    )
    assert set(first["predicted"]) <= set(CRAFT.kinds)
    assert method.predict(list(dataset.part("test").images)).tolist() == first["predicted"].tolist()


def test_an_own_estimator_gets_images_and_its_own_answers_count():
    method, table = evaluated(Contrary(), augmentation=Negatives())
    images, labels, validation = method.given_
    assert len({item.id for item in images.items}) == len(labels) == 3 * 30
    assert [item.id.split("/")[1] for item in images.items] == labels.tolist()
    assert [item.key is None for item in validation[0].items] == [False, True] * 5
    assert [f"0/{item.id[:-2]}" for item in images.items] == method.groups_.tolist()
    assert set(table["predicted"]) == {"station"}
    by_condition = table.pivot(index="item", columns="condition", values="score/station")
    np.testing.assert_allclose(by_condition.sum(axis=1), 255)
    assert table.groupby("condition")["latency_ms"].count().min() >= 5


def test_a_method_that_draws_epochs_gets_the_augmentation_itself():
    method = Contrary()
    method.draws_epochs = True
    images = evaluated(method, augmentation=Negatives())[0].given_[0]
    assert (len(images), images.epoch(7).items[0].id) == (30, "train/capsule/0@7")


def test_hooks_reach_predictions_and_attachments():
    method = Contrary()
    method.diagnose = lambda images, labels: {"letters": np.char.str_len(labels)}
    method.exhibits = lambda images: {"first": images[0]}
    method.scalars = lambda: {"epochs": 3.0}
    table = evaluated(method)[1]
    attached = TASK.attachments(method, CRAFT, None, table)
    assert table["letters"].tolist() == table["label"].str.len().tolist()
    assert attached.scalars == {"epochs": 3.0}
    assert attached.exhibits["first"].shape == (48, 48, 3)
    assert all(text.endswith("as station") for text in attached.exhibits["worst/captions"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"predict": None}, "has no `predict`"),
        ({"fit": lambda self, images, labels: self}, "must set `classes_`"),
        (
            {"decision_function": lambda self, images: np.zeros((len(images), 2))},
            "a column a class",
        ),
        ({"predict": lambda self, images: np.zeros(len(images))}, "one of its `classes_`"),
    ],
)
def test_a_broken_method_is_told_how(changes, message):
    with pytest.raises(UserError, match=message):
        evaluated(type("Broken", (Contrary,), changes)())


def test_odd_names_stay_text_in_figures_files_and_answers(folder_of, tmp_path):
    names = ["<b>", "=1+1", "a_b & 50%", "$x^$"]
    dataset = ImageFolder(root=folder_of(dict.fromkeys(names, 5)))
    method, table = evaluated(Svm("pixels"), dataset)
    exhibits = TASK.attachments(method, dataset, None, table).exhibits
    run = SimpleNamespace(config={}, method="m", dataset="d", predictions=table, exhibits=exhibits)
    with house_style():
        for draw in (figures.confusion_matrix, figures.sample_images, figures.worst_cases):
            assert rendered(draw([run]), "png", 30).startswith(b"\x89PNG")
        ticks = figures.run_figures(run)["confusion_matrix"].axes[0].get_yticklabels()
    assert [tick.get_text() for tick in ticks] == sorted(names)
    assert usage.inspect(dataset).counts.set_index("class").sum(axis=1).to_dict() == dict.fromkeys(
        names, 5
    )

    known = dataset.table.query("part == 'train' and label == '=1+1'")["item"].iloc[0]
    (file,) = usage.predict(TASK.adopt(method), dataset.root, tmp_path / "out")
    assert pd.read_csv(file, index_col="path").loc[f"'{known}", "predicted"] == "'=1+1"
    content = (dataset.root / known).read_bytes()
    inputs = pd.DataFrame({"image": [content, base64.b64encode(content).decode()]})
    assert usage.serve(TASK.adopt(method), inputs)["predicted"].tolist() == ["=1+1"] * 2
    with pytest.raises(UserError, match="Row 0"):
        usage.serve(TASK.adopt(method), pd.DataFrame({"image": [str(dataset.root / known)]}))


def test_a_stored_multi_label_run_predicts_names(project, real_data):
    root = real_data("voc2007")
    result = aeroexp.run(
        ["dataset=voc2007", f"dataset.root={root}", "method=svm", "method.features=hog"]
    )
    rows = result.predictions.head(5)
    found = aeroexp.load(result.run_id).predict([read_image(root / path) for path in rows["path"]])
    assert found.tolist() == rows["predicted"].tolist()
    assert "score/aeroplane" in rows

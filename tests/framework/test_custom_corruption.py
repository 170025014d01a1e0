"""`augmentation=custom`."""

from pathlib import Path

import numpy as np
import pytest

import aeroexp
from aeroexp.commands.verify import verify
from aeroexp.errors import UserError
from aeroexp.runner import restore
from aeroexp.tasks.corruption import CustomCorruption

WEATHER = """
import numpy as np

def fog(image, strength, rng):
    image[rng.random(image.shape[:2]) < strength] = 255
    return image
"""
FOG = ["augmentation=custom", "augmentation.function=weather.fog", "augmentation.strengths=[0,1.0]"]
IMAGE = np.zeros((4, 6, 3), np.uint8)


@pytest.fixture(autouse=True)
def weather(project):
    Path("weather.py").write_text(WEATHER)


def noise(image, strength, rng):
    return rng.integers(0, 256, image.shape, np.uint8)


def test_training_is_untouched_and_an_edit_reaches_the_cached_features(project):
    words = ["method=svm", "method.features=hog", "dataset.size=32", "dataset.limit=30"]
    plain, foggy = aeroexp.run(words), aeroexp.run([*words, *FOG])
    assert foggy.metrics["map/clean"] == foggy.metrics["map/fog_0"] == plain.metrics["map"]
    assert foggy.metrics["accuracy/fog_1"] == pytest.approx(0.2)
    Path("weather.py").write_text(WEATHER.replace("< strength", "< 0"))
    assert aeroexp.run([*words, *FOG]).metrics["map/fog_1"] == plain.metrics["map"]


@pytest.mark.parametrize(
    ("words", "metric"),
    [
        (
            ["dataset=pairs_synthetic", "method=structure_correlation", "dataset.count=2"],
            "match_rate",
        ),
        (["dataset=sea_synthetic", "method=kcf", "dataset.frames=12"], "success_auc"),
    ],
)
def test_a_file_that_names_only_function_and_strengths_serves_the_other_tasks(words, metric):
    Path("conf/augmentation").mkdir(parents=True)
    Path("conf/augmentation/fog.yaml").write_text("function: weather.fog\nstrengths: [0, 1]\n")
    scores = aeroexp.run([*words, "dataset.limit=2", "augmentation=fog"]).metrics
    assert scores[f"{metric}/clean"] == scores[f"{metric}/fog_0"] > scores[f"{metric}/fog_1"]


def test_a_strangers_function_needs_trust(monkeypatch):
    run = aeroexp.run(["method=kmeans", "dataset.size=32", "dataset.limit=10", *FOG])
    monkeypatch.setattr(restore, "is_mine", lambda record: False)
    with pytest.raises(UserError, match=r"weather\.fog.*--trust"):
        verify(run.run_id)
    assert verify(run.run_id, trust=True)[0]


def test_the_generator_follows_seed_item_and_condition_alone():
    def drawn(seed=0, condition="noise_0.5", item="a", strengths=(0.5, 2.0)):
        corruption = CustomCorruption(function=noise, strengths=strengths, seed=seed)
        return corruption(IMAGE, condition, item).tobytes()

    assert drawn() == drawn(strengths=0.5)
    assert len({drawn(), drawn(seed=1), drawn(condition="noise_2"), drawn(item="b")}) == 4


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda image, strength, rng: None, "returned None"),
        (lambda image, strength, rng: image * 0.5, "an array of float64"),
        (lambda image, strength, rng: image[..., 0], r"shape \(4, 6\)"),
        (lambda image, strength, rng: image[:2], r"RGB image of shape \(4, 6, 3\)"),
        (lambda image, strength, rng: noise(image, 0, np.random.default_rng()), "two results"),
        (lambda image, strength: image, r"\(image, strength, rng\)"),
    ],
)
def test_a_faulty_function_is_refused(function, message):
    with pytest.raises(UserError, match=message):
        CustomCorruption(function=function, strengths=(1,), name="x")(IMAGE, "x_1", "a")


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("augmentation.strengths=[]", "one or more different numbers"),
        ("augmentation.strengths=[1,1.0]", "one or more different numbers"),
        ("augmentation.strengths=[thick]", "augmentation.strengths=.* will not do"),
        ("augmentation.name=a/b", "augmentation.name='a/b' will not do"),
        ("augmentation.function=weather.smog", "Cannot import weather.smog"),
    ],
)
def test_a_wrong_setting_is_refused(word, message):
    with pytest.raises(UserError, match=message):
        aeroexp.run(["method=kmeans", *FOG, word])

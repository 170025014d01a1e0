import numpy as np
import pytest
import torch
from torch import nn

from aeroexp.errors import UserError
from aeroexp.store import saved
from aeroexp.tasks.classification.augmentation import Corruptions
from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.networks.densenet_classifier import DenseNetClassifier
from aeroexp.tasks.classification.networks.densenet_classifier.network import (
    CenterLoss,
    DenseNet,
    standardised,
)
from aeroexp.tasks.classification.networks.densenet_classifier.spread import diagnosis
from aeroexp.trainers.trainer import Trainer


def small(**settings):
    return DenseNetClassifier(**{"size": 32, "epochs": 3, "batch_size": 8, **settings})


@pytest.fixture(scope="module")
def fitted(bars):
    return small(epochs=6).fit(*bars(32), validation=bars(8, 1))


@pytest.mark.parametrize("stride", [2, 4])
def test_forty_layers_lead_to_196_and_3600_features(stride):
    method = DenseNetClassifier(stem_stride=stride)
    network = method._build(10).eval()
    weighted = [m for m in network.modules() if isinstance(m, nn.Conv2d | nn.Linear)]
    assert weighted.index(network.feature_layer) + 1 == 40
    pixels, hog = method._inputs(*method._with_extras(torch.zeros(1, 176, 176, 3).byte()))
    assert pixels.shape == (1, 3, 176, 176) and hog.shape == (1, 3600)
    assert network.joined(pixels, hog).shape == (1, 196 + 3600)
    assert DenseNet(10, stem_stride=stride).eval().joined(pixels).shape == (1, 196)


def test_centre_loss_and_update_match_a_worked_example():
    loss = CenterLoss(3, 2, alpha=0.4)
    loss.centers[:] = torch.tensor([[1.0, 1.0], [0.0, 2.0], [5.0, 5.0]])
    x = torch.tensor([[2.0, 1.0], [3.0, 4.0], [0.0, 0.0]], requires_grad=True)
    y = torch.tensor([0, 0, 1])
    value = loss(x, y)
    value.backward()
    assert value.item() == pytest.approx(0.5 * (1 + 13 + 4) / 3)
    assert np.allclose(3 * x.grad, [[1, 0], [2, 3], [0, -2]])
    with torch.autocast("cpu", torch.bfloat16):
        loss.update(x, y)
    # c0 = (1, 1) − 0.4·(−3, −3)/3;  c1 = (0, 2) − 0.4·(0, 2)/2;  c2 has no image.
    assert np.allclose(loss.centers, [[1.4, 1.4], [0, 1.6], [5, 5]])
    assert not list(loss.parameters())


def test_it_learns_and_reports_its_curve(fitted, bars):
    images, labels = bars(20, 2)
    assert (fitted.predict(images) == labels).mean() >= 0.9
    assert len(fitted.accuracies_) == 6
    assert fitted.scalars()["early_accuracy"] == np.mean(fitted.accuracies_[:2])


def test_a_saved_model_needs_no_pickle_and_answers_alike(fitted, bars):
    name, content = saved.serialise(fitted)
    images = bars(5, 3)[0]
    assert name == "method.npz"
    restored = saved.deserialise(name, content)
    assert np.array_equal(restored.predict_proba(images), fitted.predict_proba(images))


def test_a_resumed_training_ends_where_an_uninterrupted_one_does(tmp_path, bars):
    pictures, labels = bars(16)
    augmentation = Corruptions(
        size=32, conditions=("clean",), validation_conditions=("clean",), occlusion=(8,)
    )
    images = Images(Images.of(pictures).items, augmentation.train)

    def fit(trainer):
        return small().fit(images, labels, bars(4, 1), trainer, groups=np.arange(16) // 4)

    def interrupt(values, epoch):
        if epoch == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(Trainer(log=interrupt, checkpoints=tmp_path))
    assert torch.load(tmp_path / "last.ckpt", weights_only=False)["epoch"] == 1
    resumed, whole = fit(Trainer(checkpoints=tmp_path)), fit(Trainer())
    assert np.array_equal(resumed.predict_proba(pictures), whole.predict_proba(pictures))
    assert resumed.accuracies_ == whole.accuracies_


def test_diagnosis_follows_the_images_that_it_is_given(fitted, bars):
    (first, labels), second = bars(6, 4), Images.of(bars(6, 5)[0])
    fitted.predict(second)
    kept = fitted.diagnose(second, labels)["spread"]
    assert not np.allclose(fitted.diagnose(first, labels)["spread"], kept)
    assert np.allclose(fitted.diagnose(list(second), labels)["spread"], kept)


@pytest.mark.parametrize("scale", [1e-3, 1, 50])
def test_spread_is_the_within_class_share_of_variance_at_any_scale(scale):
    features = scale * np.array([[-4.0, 0], [-2, 0], [2, 0], [4, 0]])
    found = diagnosis(features, np.array(list("aabb")))
    assert found["spread"].mean() == pytest.approx(1 / 10)
    assert np.allclose(abs(found["projection_x"]), np.array([4, 2, 2, 4]) / np.sqrt(10))


def test_centre_loss_refuses_several_labels_an_image(bars):
    with pytest.raises(UserError, match="center_lambda=0"):
        small().fit(bars(4)[0], np.eye(4, 2, dtype=int))


def test_standardising_hides_an_images_tint_and_most_of_its_contrast():
    images = torch.rand(2, 3, 32, 32, generator=torch.Generator().manual_seed(0))
    tinted = images + torch.tensor([0.1, -0.2, 0.3])[:, None, None]
    assert torch.allclose(standardised(tinted), standardised(images), atol=1e-5)
    assert standardised(images / 2).std().item() == pytest.approx(0.22, abs=0.015)
    assert torch.equal(standardised(torch.ones(1, 3, 32, 32)), torch.zeros(1, 3, 32, 32))


def test_dropout_takes_all_of_an_images_hog_and_only_in_training():
    network = DenseNet(2, hog_length=50, hog_dropout=0.5)
    inputs = torch.rand(64, 3, 32, 32), torch.rand(64, 50)
    assert set((network.joined(*inputs)[:, 196:] == 0).sum(1).tolist()) == {0, 50}
    assert network.eval().joined(*inputs)[:, 196:].all()

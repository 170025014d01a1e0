import pickle

import numpy as np
import pytest
import pytorch_lightning as pl
import torch
from torch import nn

from aeroexp.errors import UserError
from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.networks import targets
from aeroexp.tasks.classification.networks.classifier import NetworkClassifier, curve_summary
from aeroexp.tasks.classification.sampling import Sampler, group_weights
from aeroexp.trainers.trainer import Trainer


class Plain(nn.Module):
    def __init__(self, num_classes):
        super().__init__()
        self.layers = nn.Sequential(nn.BatchNorm1d(3 * 8 * 8), nn.Linear(3 * 8 * 8, num_classes))

    def forward(self, images):
        return self.layers(images.view(len(images), -1))


class Own(pl.LightningModule):
    def __init__(self, num_classes):
        super().__init__()
        self.net = Plain(num_classes)

    def forward(self, images):
        return self.net(images)

    def training_step(self, batch, index):
        return nn.functional.cross_entropy(self(batch[0]), batch[1])

    def validation_step(self, batch, index):
        self.log("brightest", batch[0].max())

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), 0.01)


def method(network, **settings):
    return NetworkClassifier(network=network, **{"size": 8, "epochs": 8, **settings})


def test_a_plain_module_learns_and_the_seed_settles_its_weights(bars):
    images, labels = bars(33)  # two batches of 16 would leave one image alone
    first, again, other = (method(Plain).fit(images, labels, None, Trainer(s)) for s in (0, 0, 1))
    assert (first.predict(images) == labels).all()
    assert np.array_equal(first.predict_proba(images), again.predict_proba(images))
    assert not np.array_equal(first.predict_proba(images), other.predict_proba(images))


def test_a_lightning_module_trains_itself_and_its_logs_become_curves(bars):
    curves, (images, labels) = [], bars(32)
    trainer = Trainer(log=lambda values, epoch: curves.append(values))
    fitted = method(Own).fit(images, labels, bars(8, 1), trainer)
    assert curves[-1]["validation/accuracy"] == curves[-1]["brightest"] == 1
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).predict(images), labels)


def test_a_given_instance_is_left_untrained(bars):
    network = Plain(2)
    before = network.layers[1].weight.clone()
    fitted = method(network, epochs=1).fit(*bars(8))
    assert torch.equal(network.layers[1].weight, before)
    assert not torch.equal(fitted.network_.layers[1].weight, before)


def test_several_labels_an_image_are_learnt_each_on_its_own(bars):
    images, labels = bars(32)
    matrix = np.column_stack([labels == "across", labels == "across", labels == "down"]).astype(int)
    fitted = method(Plain, epochs=15, learning_rate=0.02).fit(images, matrix, (images, matrix))
    assert np.array_equal(fitted.predict_proba(images) > 0.5, matrix)


def test_an_ignored_label_adds_no_loss():
    truth = targets.encode(np.array([[1, -1, 0]]), np.arange(3))
    assert targets.losses_of(torch.tensor([[0.0, 9.0, 0.0]]), truth) == pytest.approx(2 * np.log(2))


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (Plain(5), r"\(2, 2\).*returned \(2, 5\)"),
        (nn.Linear(3, 2), r"\(2, 3, 8, 8\).*It raised"),
        (lambda: None, "num_classes=2"),
        (lambda num_classes: "net", "not a torch module"),
        (pl.LightningModule(), "no `training_step`"),
    ],
)
def test_a_module_that_breaks_the_contract_is_told_how(network, message, bars):
    with pytest.raises(UserError, match=message):
        method(network).fit(*bars(4))


def test_a_group_of_n_copies_counts_as_root_n(bars):
    groups = ["heap"] * 25 + list("abcde")
    sampler = Sampler(Images.of(bars(30)[0]), groups, seed=0)
    laps = [sampler.lap(number)[:, 0] for number in range(100)]
    assert all((lap < 25).sum() == 5 and len(set(lap)) == 10 for lap in laps)
    assert (np.bincount(np.concatenate(laps))[:25] == 20).all()
    assert len(np.unique(np.vstack([sampler.epoch(0), sampler.epoch(1)]), axis=0)) == 60
    assert group_weights(groups, 30).sum() == pytest.approx(10)


def test_folds_draw_the_same_images_from_the_groups_that_they_share(bars):
    images, groups = Images.of(bars(27)[0]), np.repeat(list("abc"), 9)

    def drawn(rows, seed):
        sampler = Sampler(images[rows], groups[rows], seed)
        draws = np.concatenate([sampler.lap(number) for number in range(2)])
        return {(rows[row], lap) for row, lap in draws.tolist()}

    shared = drawn(np.arange(18), seed=0) & drawn(np.arange(9, 27), seed=1)
    assert len(shared) == 6 and {groups[row] for row, _ in shared} == {"b"}


def test_without_groups_an_epoch_holds_each_image_once(bars):
    assert sorted(Sampler(Images.of(bars(9)[0]), None, seed=0).epoch(3)[:, 0]) == list(range(9))


def test_curve_summary_of_a_known_curve():
    summary = curve_summary(np.array([0.2, 0.5, 0.8, 0.87, 0.9, 0.7, 0.86, 0.9]))
    assert summary == pytest.approx({"early_accuracy": 0.35, "accuracy_swing": 0.04})


def test_views_are_averaged_only_where_they_keep_the_class(bars, augmented):
    images, labels = bars(32)
    assert method(Plain).fit(augmented(images), labels, bars(8, 1)).views_ == 1
    labels = np.resize(["dim", "dim", "lit", "lit"], 32)
    images = [
        image // 4 + 150 * (label == "lit")
        for image, label in zip(images, labels.tolist(), strict=True)
    ]
    fitted = method(Plain).fit(augmented(images[:24]), labels[:24], (images[24:], labels[24:]))
    turned = [image[::-1, ::-1].copy() for image in images]
    assert fitted.views_ == 4
    assert np.allclose(fitted.predict_proba(images), fitted.predict_proba(turned), atol=1e-5)

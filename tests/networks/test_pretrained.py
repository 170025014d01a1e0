import json
import sys

import numpy as np
import pytest
import torch
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge

from aeroexp.errors import UserError
from aeroexp.store import saved
from aeroexp.tasks.classification.images import Images, Item
from aeroexp.tasks.classification.networks.pretrained import Pretrained, linear_head
from aeroexp.tasks.classification.networks.pretrained.backbone import Backbone
from aeroexp.trainers.lightning import seeded
from aeroexp.vision.corruptions import salt_and_pepper

transformers = pytest.importorskip("transformers")


def save(model, folder):
    model.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps({"crop_size": 32}))
    return str(folder)


def tiny_dino(seed):
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.Dinov2Config(image_size=32, patch_size=8, initializer_range=0.2, **sizes)
    with seeded(seed):
        return transformers.Dinov2Model(config)


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    return save(tiny_dino(0), tmp_path_factory.mktemp("backbone"))


def keyed(pictures, loads):
    def load(i):
        return lambda: loads.append(i) or pictures[i]

    return Images(Item(str(i), f"bars {i}", load(i)) for i in range(len(pictures)))


def round_trip(method):
    name, content = saved.serialise(method)
    assert name == "method.npz"
    return saved.deserialise(name, content)


def test_the_head_is_scikit_learns_discriminant_analysis():
    labels = np.arange(90) % 3
    vectors = (
        np.random.default_rng(0).normal(size=(90, 5)) * [1, 2, 3, 4, 5] + np.eye(5)[labels] + 7
    )
    train = linear_head.Examples(
        torch.tensor(vectors).float(), torch.tensor(labels), torch.ones(90)
    )
    weight, bias = next(linear_head.heads(train, 3, [0.0]))
    reference = LinearDiscriminantAnalysis("lsqr").fit(vectors, labels).predict_proba(vectors)
    assert np.allclose((train.vectors @ weight.T + bias).softmax(1), reference, atol=1e-4)


def test_the_ridge_head_is_scikit_learns_with_classes_weighing_alike():
    labels = np.repeat([0, 1, 2], [10, 20, 60])
    vectors = np.random.default_rng(0).normal(size=(90, 5)) * [1, 2, 3, 4, 5] + np.eye(5)[labels]
    train = linear_head.Examples(
        torch.tensor(vectors).float(), torch.tensor(labels), torch.ones(90)
    )
    logits = train.logits(next(linear_head.heads(train, 3, [0.3], ridge=True)))
    scaled, weights = vectors / vectors.std(0), 1 / (3 * np.bincount(labels)[labels])
    reference = Ridge(0.3).fit(scaled, np.eye(3)[labels] - 1 / 3, weights).predict(scaled)
    assert np.allclose(logits / linear_head._RIDGE_GAIN, reference, atol=1e-4)


def test_only_unsure_images_get_more_views(backbone, bars):
    method, images = Pretrained(backbone=backbone).fit(*bars(60)), bars(20, 1)[0]
    method.weight_, method.bias_ = method.weight_ / 10, method.bias_ / 10
    one = method.predict_proba(images)
    method.views_ = 4
    four = method.predict_proba(images)
    method.sure_at = np.median(one.max(1))
    sure = one.max(1, keepdims=True) >= method.sure_at
    assert sure.sum() == 10 and not np.allclose(one, four, atol=1e-3)
    assert np.allclose(method.predict_proba(images), np.where(sure, one, four), atol=1e-5)
    method.sure_at = 0.5
    assert np.array_equal(method.predict_proba(images), one)


def test_a_restoring_model_sees_through_speckles_after_saving(backbone, bars, augmented):
    images, labels = bars(40)
    fitted = Pretrained(backbone=backbone, restore=True, head="ridge", laps=2)
    method = round_trip(fitted.fit(augmented(images), labels))
    rng = np.random.default_rng(0)
    speckled = [salt_and_pepper(image, 0.3, rng) for image in images]
    accuracy = (method.predict(speckled) == labels).mean()
    method.restore = False
    assert accuracy >= 0.9 and accuracy > (method.predict(speckled) == labels).mean()


def test_folds_keep_copies_together_so_that_noise_earns_no_confidence():
    vectors = torch.tensor(np.random.default_rng(0).normal(size=(30, 40)), dtype=torch.float32)
    groups = np.repeat(np.arange(30), 3)
    train = linear_head.Examples(vectors[groups], torch.tensor(groups % 2), torch.ones(90))

    def fit(examples, shrinkages):
        return linear_head.heads(examples, 2, shrinkages)

    assert linear_head.cross_validate(train, groups, fit, [0.1, 1]).loss / 90 > 0.6
    assert linear_head.cross_validate(train, np.arange(90), fit, [0.1, 1]).loss / 90 < 0.3


def test_views_are_not_averaged_where_they_change_the_class(backbone, bars, augmented):
    images, labels = bars(60)
    method = Pretrained(backbone=backbone, laps=1).fit(augmented(images), labels, bars(20, 1))
    assert method.views_ == 1


def test_it_learns_and_is_saved_without_its_backbone(backbone, bars):
    fitted, (images, labels) = Pretrained(backbone=backbone).fit(*bars(60)), bars(20, 1)
    assert (fitted.predict(images) == labels).mean() >= 0.9
    restored = round_trip(fitted)
    assert restored.tuned_ is None and restored._loaded is None
    assert np.array_equal(restored.predict_proba(images), fitted.predict_proba(images))


def test_embeddings_are_reused_until_the_weights_change(tmp_path, bars):
    pictures, loads = bars(10)[0], []

    def embed(count):
        return np.array(
            list(Backbone(str(tmp_path), None, None).embed(keyed(pictures, loads)[:count], 32))
        )

    save(tiny_dino(0), tmp_path)
    first, second = embed(4), embed(10)
    assert sorted(loads) == list(range(10)) and np.array_equal(first, second[:4])
    save(tiny_dino(1), tmp_path)
    assert not np.allclose(embed(4), first)


def test_fine_tuning_changes_the_backbone_and_is_saved(backbone, bars):
    images, labels = bars(16)
    frozen = Pretrained(backbone=backbone).fit(images, labels)
    tuned = Pretrained(backbone=backbone, finetune_epochs=2).fit(images, labels, bars(4, 1))
    before, after = (next(m._backbone().embed(Images.of(images), 32)) for m in (frozen, tuned))
    assert not np.array_equal(before, after)
    assert np.array_equal(round_trip(tuned).predict_proba(images), tuned.predict_proba(images))


def test_a_convolutional_backbone_learns_several_labels(tmp_path, bars):
    config = transformers.ResNetConfig(embedding_size=16, hidden_sizes=[32], depths=[1])
    with seeded(0):
        folder = save(transformers.ResNetModel(config), tmp_path)
    images, labels = bars(40)
    matrix = np.column_stack([labels == "across", labels == "down"]).astype(int)
    hidden = np.where(np.arange(40)[:, None] < 6, -1, matrix)
    chances = Pretrained(backbone=folder).fit(images, hidden).predict_proba(images)
    assert ((chances > 0.5) == matrix).mean() >= 0.9


def test_a_missing_extra_or_model_is_explained(tmp_path, monkeypatch, bars):
    with pytest.raises(UserError, match="Cannot load the backbone"):
        Pretrained(backbone=str(tmp_path)).fit(*bars(4))
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(UserError, match="pretrained extra"):
        Pretrained().fit(*bars(4))


def test_lightnings_arguments_reach_the_fine_tuning(backbone, bars):
    with pytest.raises(UserError, match="finetune_epochs"):
        Pretrained(backbone=backbone, trainer={"gradient_clip_val": 1.0})
    with pytest.raises(UserError, match="gradient_clip_val"):
        Pretrained(backbone=backbone, finetune_epochs=1, trainer={"gradient_clip": 1}).fit(
            *bars(4, 0)
        )

"""The code that feeds a GPU, run on a CPU, and on the `meta` device to find stray tensors."""

import pickle
from contextlib import nullcontext

import cv2
import numpy as np
import pytest
import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

from aeroexp.errors import UserError
from aeroexp.tasks.classification.augmentation import Corruptions
from aeroexp.tasks.classification.images import Images, Item
from aeroexp.tasks.classification.networks import feed
from aeroexp.tasks.classification.networks.batch_corruptions import augmented
from aeroexp.tasks.classification.networks.classifier import NetworkClassifier
from aeroexp.tasks.classification.networks.densenet_classifier import DenseNetClassifier
from aeroexp.tasks.classification.networks.densenet_classifier.batch_hog import by_tensors, hog_of
from aeroexp.tasks.classification.networks.pixels import pixels_of

CPU, META = torch.device("cpu"), torch.device("meta")
SMALL = {"size": 64, "conditions": ("clean",), "validation_conditions": ("clean",)}
NONE = SMALL | {"occlusion": (), "blur": (), "gaussian": (), "salt_pepper": ()}


def textures(count, side=64):
    noise = np.random.default_rng(side).integers(0, 256, (count, side // 4, side // 4, 3), np.uint8)
    return Images.of(
        [cv2.resize(each, (side, side), interpolation=cv2.INTER_CUBIC) for each in noise]
    )


def both_ways(**settings):
    """The same draws, applied image by image and as a batch."""
    images = textures(24)
    drawn = Images(images.items, Corruptions(**NONE | settings).train).epoch(3)
    torch.manual_seed(0)
    batch = augmented(pixels_of(images, 64), [item.load.draw() for item in drawn.items])
    return pixels_of(drawn, 64).float(), batch.float()


@pytest.mark.parametrize(
    "settings", [{}, {"colour": 0}, {"occlusion": (9, 40)}, {"blur": (4, 15, 150)}], ids=str
)
def test_a_batch_is_turned_recoloured_and_corrupted_as_its_images_are(settings):
    each, batch = both_ways(**settings)
    assert (each - batch).abs().mean() < 0.05
    assert (each - batch).abs().quantile(0.999) <= 2


@pytest.mark.parametrize("settings", [{"gaussian": (0.05, 0.1)}, {"salt_pepper": (0.1, 0.3)}])
def test_a_batch_gets_as_much_noise_as_its_images(settings):
    clean = both_ways()[0]
    each, batch = (noisy - clean for noisy in both_ways(**settings))
    assert torch.allclose(each.std((1, 2, 3)), batch.std((1, 2, 3)), rtol=0.15, atol=0.5)
    assert each.std() > 20 and abs(each.mean() - batch.mean()) < 1


@pytest.mark.parametrize("side", [32, 72, 176])
def test_hog_by_tensors_is_the_compiled_hog(side):
    pixels = pixels_of(textures(3, side), side)
    pixels[0, :, : side // 2] = 0
    assert torch.allclose(by_tensors(pixels), hog_of(pixels), atol=5e-3)


class OneDevice(TorchDispatchMode):
    """As strict as CUDA, where `meta` lets some mixtures pass."""

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        leaves = torch.utils._pytree.tree_leaves((args, kwargs))
        devices = {each.device for each in leaves if torch.is_tensor(each) and each.ndim}
        assert len(devices) <= 1, function
        return function(*args, **kwargs or {})


def test_a_training_step_leaves_no_tensor_on_the_host(monkeypatch):
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # `meta` has none
    images, method = textures(12), DenseNetClassifier(size=64, standardise=True, hog_dropout=0.5)
    drawn = Images(images.items, Corruptions(**SMALL, occlusion=(9,)).train).epoch(0)
    method.classes_, method.multi_label_, method.network_ = [0, 1], False, method._build(2)
    learner = method._learner().to(META)
    normalising = NetworkClassifier(network=nn.Identity())
    normalising.normalisation_ = {"mean": [0.5] * 3, "std": [0.2]}
    with OneDevice():
        pixels = feed.Decoded(images, 64).drawn(np.arange(12), drawn, META)
        batch = method._inputs(*method._with_extras(pixels), torch.zeros(12, device=META).long())
        assert learner.training_step(batch, 0).device == META
        assert normalising._inputs(pixels)[0].device == META


@pytest.mark.parametrize(("room", "loads"), [(10**6, 6), (100, 8)])
def test_images_that_fit_are_decoded_once(monkeypatch, room, loads):
    monkeypatch.setattr(feed, "_HOST_BYTES", room)
    images, loaded = textures(6), []
    counted = Images(
        Item(str(i), None, lambda i=i: loaded.append(i) or images[i]) for i in range(6)
    )
    decoded, rows = feed.Decoded(counted, 64), np.array([4, 1, 1, 0])
    for _ in range(2):
        assert np.array_equal(decoded.take(rows, CPU), list(images[rows]))
    assert len(loaded) == loads


def test_batches_are_the_same_however_many_are_made_at_once():
    parts = np.array_split(np.arange(23), 5)
    for size in (1, 900, 5000):
        chunked = feed.Chunked(lambda rows: (torch.tensor(rows),), parts, lambda rows: -rows, size)
        assert [batch.tolist() for batch in chunked] == [(-part).tolist() for part in parts]
        assert chunked[3].tolist() == (-parts[3]).tolist()


class Elsewhere(nn.Linear):
    def cpu(self):
        return self.to_empty(device="cpu")


def test_a_network_is_pickled_on_the_cpu_and_stays_where_it_is():
    method = NetworkClassifier(network=Elsewhere(2, 2, device=META))
    method.network_ = Elsewhere(2, 2, device=META)
    loaded = pickle.loads(pickle.dumps(method))
    assert loaded.network.weight.is_cpu and loaded.network_.weight.is_cpu
    assert method.network_.weight.is_meta


def test_a_compiled_step_trains_the_same_weights(bars):
    graphs = []

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    def fitted(**settings):
        network = lambda num_classes: nn.Sequential(nn.Flatten(), nn.Linear(3072, num_classes))  # noqa: E731
        return NetworkClassifier(network=network, size=32, epochs=2, **settings).fit(*bars(16))

    plain, compiled = fitted(), fitted(compile={"backend": backend})
    assert graphs and torch.equal(plain.network_[1].weight, compiled.network_[1].weight)
    with pytest.raises(UserError, match=r"method\.compile.*fastest"):
        fitted(compile={"mode": "fastest"})

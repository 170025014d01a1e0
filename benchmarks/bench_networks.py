"""Training and prediction of the networks, the corruptions, and the aircraft paper's baseline."""

from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np
import pytorch_lightning as pl
import skimage
import torch

from aeroexp import resources
from aeroexp.errors import UserError
from aeroexp.io.hub import revision
from aeroexp.runner.hardware import Profile
from aeroexp.tasks.classification.augmentation import PAPER_CONDITIONS, Corruptions, parse_condition
from aeroexp.tasks.classification.datasets.aircraft_synthetic import AircraftSynthetic
from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.methods.sift_hu_svm import SiftHuSvm
from aeroexp.tasks.classification.networks.densenet_classifier import DenseNetClassifier
from aeroexp.tasks.classification.networks.densenet_classifier.network import CenterLoss, DenseNet
from aeroexp.tasks.classification.networks.pixels import as_floats, pixels_of
from aeroexp.tasks.classification.networks.pretrained.backbone import Backbone
from aeroexp.trainers.lightning import quiet
from benchmarks.harness import Row, measure

_DINO = "facebook/dinov2-small"


def rows() -> Iterator[Row]:
    yield from training_rows()
    yield from data_rows()
    yield from method_rows()
    yield from backbone_rows()


def training_rows() -> Iterator[Row]:
    """Both sides train the same network on the same decoded images."""
    for stride, count, repeats in ((4, 320, 3), (2, 160, 1), (4, 3200, 1)):
        images, labels = _aircraft(count)
        ours, theirs = partial(_train, stride=stride), partial(_train_plainly, stride=stride)
        for train in (ours, theirs):
            train(images[:32], labels[:32])
        yield measure(
            f"DenseNet-40 + HOG epoch with corruptions, stem stride {stride}",
            f"{count:,} images",
            _natively(partial(ours, images, labels)),
            "plain Lightning, scikit-image HOG",
            partial(theirs, images, labels) if count < 1000 else None,
            target=2.5,
            repeats=repeats,
        )


def data_rows() -> Iterator[Row]:
    for size, count in ((176, 30), (560, 3)):
        images, augmentation = Images.of(_aircraft(count, size)[0]), Corruptions(size=size)
        items = [
            augmentation.test(item, name) for item in images.items for name in PAPER_CONDITIONS
        ]
        yield measure(
            "Corruptions, 11 conditions",
            f"{count} images of {size} px",
            partial(list, Images(items)),
            "OpenCV and scikit-image",
            lambda images=images: [_corrupt(i, name) for i in images for name in PAPER_CONDITIONS],
        )
    for count in (200, 2000):
        draw = partial(_aircraft, count)
        yield measure("aircraft_synthetic", f"{count:,} images", draw, repeats=1)


def method_rows() -> Iterator[Row]:
    network = _train(*_aircraft(20), stride=4)
    svm = SiftHuSvm({"words": 32, "pyramid": [1, 2]}).fit(*_aircraft(20))
    sift = cv2.SIFT_create()
    grid = [cv2.KeyPoint(x, y, 16 / 6) for x in range(8, 169, 8) for y in range(8, 169, 8)]
    for count in (100, 1000):
        images, size = _aircraft(count)[0], f"{count:,} images"
        yield measure(
            "densenet_hog_center, predict", size, partial(network.predict, images), repeats=1
        )
        yield measure(
            "sift_hu_svm, predict",
            size,
            partial(svm.predict, images),
            "OpenCV SIFT on one 8 px grid, descriptors only",
            lambda images=images: [sift.compute(image, grid) for image in images],
            repeats=1,
        )


def backbone_rows() -> Iterator[Row]:
    """Left out where the model cannot be had."""
    try:
        backbone = Backbone(_DINO, revision(_DINO), None)
    except UserError:
        return
    plain = torch.no_grad()(backbone.load(torch.float32).model)
    for count in (16, 160):
        images = Images.of(_aircraft(count)[0])
        ours = _natively(lambda images=images: list(backbone.embed(images, 168)))
        theirs = partial(plain, as_floats(pixels_of(images, 168))) if count < 100 else None
        if theirs:
            ours(), theirs()
        size = f"{count} images of 168 px"
        peer = "transformers, fp32"
        yield measure("DINOv2-small embeddings", size, ours, peer, theirs, target=None, repeats=1)


def _aircraft(count: int, size: int = 176) -> tuple[list[np.ndarray], np.ndarray]:
    dataset, rng = AircraftSynthetic(size=size), np.random.default_rng(count)
    labels = np.resize(dataset.kinds, count)
    return [dataset.draw(kind, rng) for kind in labels], labels


def _natively(work: Callable[[], object]) -> Callable[[], object]:
    """In the precision that `hardware_profile=auto` picks here."""
    return resources.using(Profile(device="cpu", threads=1).resolve(uses_torch=True))(work)


def _train(images: list[np.ndarray], labels: np.ndarray, stride: int) -> DenseNetClassifier:
    augmented = Images(Images.of(images).items, Corruptions().train)
    return DenseNetClassifier(epochs=1, stem_stride=stride).fit(augmented, labels)


def _corrupt(image: np.ndarray, condition: str) -> np.ndarray:
    (kind, strength), rng = parse_condition(condition), np.random.default_rng()
    if kind == "occlusion":
        x, y = rng.integers(len(image) - strength, size=2).tolist()
        return cv2.rectangle(image.copy(), (x, y, strength, strength), 0, cv2.FILLED)
    if kind == "blur":
        kernel = np.zeros((strength, strength), np.float32)
        kernel[strength // 2] = 1
        kernel = _turned(kernel, rng.uniform(0, 180))
        return cv2.filter2D(image, -1, kernel / kernel.sum())
    options = {"var": strength} if kind == "gaussian" else {"mode": "s&p", "amount": strength}
    return skimage.util.img_as_ubyte(skimage.util.random_noise(image, **options))


def _turned(image: np.ndarray, degrees: float) -> np.ndarray:
    side = len(image)
    matrix = cv2.getRotationMatrix2D((side / 2, side / 2), degrees, 1)
    return cv2.warpAffine(image, matrix, (side, side))


class _PlainDataset(torch.utils.data.Dataset):
    def __init__(self, images: list[np.ndarray], labels: np.ndarray) -> None:
        self.images, self.targets = images, np.unique(labels, return_inverse=True)[1]

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, torch.Tensor, int]:
        image = _corrupt(_turned(self.images[index], 60), PAPER_CONDITIONS[index % 11])
        grey = skimage.color.rgb2gray(image)
        hog = skimage.feature.hog(grey, 9, (16, 16), (2, 2), transform_sqrt=True)
        pixels = torch.from_numpy(image).permute(2, 0, 1).float() / 255
        return pixels, torch.from_numpy(hog).float(), self.targets[index]


class _PlainModule(pl.LightningModule):
    def __init__(self, stride: int) -> None:
        super().__init__()
        network = DenseNet(10, stem_stride=stride, hog_length=3600)
        self.network = network.to(memory_format=torch.contiguous_format)
        self.center = CenterLoss(10, 128, 0.4)

    def training_step(self, batch: list[torch.Tensor], index: int) -> torch.Tensor:
        x, y = self.network.features(*batch[:2]), batch[2]
        loss = torch.nn.functional.cross_entropy(self.network.classifier(x), y)
        loss = loss + 0.01 * self.center(x, y)
        self.center.update(x, y)
        return loss

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), 0.01, 0.9)


def _train_plainly(images: list[np.ndarray], labels: np.ndarray, stride: int) -> None:
    loader = torch.utils.data.DataLoader(_PlainDataset(images, labels), 10, shuffle=True)
    silent = dict.fromkeys(
        ["logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False
    )
    with quiet():
        pl.Trainer(accelerator="cpu", max_epochs=1, **silent).fit(_PlainModule(stride), loader)

"""Training: beside its own bare step, beside plain Lightning, and on a busy machine.

It runs on a GPU if there is one, in the precision that `hardware_profile=auto` picks.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytorch_lightning as pl
import torch

from aeroexp import resources
from aeroexp.runner.hardware import Profile, limited
from aeroexp.tasks.classification.augmentation import PAPER_CONDITIONS, Corruptions, parse_condition
from aeroexp.tasks.classification.datasets.aircraft_synthetic import AircraftSynthetic
from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.networks.densenet_classifier import DenseNetClassifier
from aeroexp.tasks.classification.networks.densenet_classifier.network import CenterLoss, DenseNet
from aeroexp.trainers.cpu import keeping_freed_memory
from aeroexp.trainers.lightning import PRECISIONS, quiet
from aeroexp.trainers.trainer import Trainer
from benchmarks.harness import Row, seconds

BATCH = 32
Data = tuple[list[np.ndarray], np.ndarray]


def rows() -> Iterator[Row]:
    with limited(allowed := Profile().resolve(uses_torch=True)):
        for stride, count, epochs in (4, 640, 6), (4, 6400, 2), (2, 640, 3):
            data = _aircraft(count)
            work = "An epoch of DenseNet-40 + HOG" + ", the paper's stem" * (stride == 2)
            row = partial(Row, work, f"{count:,} images, corrupted")
            before, ours = _bare_epoch(stride, count), _epoch(data, stride, epochs)
            bare = (before + _bare_epoch(stride, count)) / 2
            yield row(ours, 0, "its training steps alone", bare, 0.9)
            if (stride, count) != (4, 640):
                continue
            target = 3.0 if allowed.device == "cuda" else 2.0
            yield row(ours, 0, "plain Lightning", _plain_epoch(data, epochs), target)
            with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
                try:
                    shared = _epoch(data, stride, epochs)
                finally:
                    busy.kill()
            yield Row("The same, beside a busy process", "", shared, 0, "when idle", ours, 1 / 2.2)


def _aircraft(count: int) -> Data:
    dataset, rng = AircraftSynthetic(size=176), np.random.default_rng(count)
    labels = np.resize(dataset.kinds, count)
    return [dataset.draw(kind, rng) for kind in labels], labels


def _epoch(data: Data, stride: int, epochs: int) -> float:
    """The median after the first, with its checkpoint."""
    ends: list[float] = []
    images = Images(Images.of(data[0]).items, Corruptions().train)
    with tempfile.TemporaryDirectory() as folder:
        trainer = Trainer(0, lambda *_: ends.append(time.perf_counter()), Path(folder))
        DenseNetClassifier(epochs=epochs, stem_stride=stride).fit(images, data[1], trainer=trainer)
    return float(np.median(np.diff(ends)))


def _bare_epoch(stride: int, count: int) -> float:
    """Steps on one batch that is already on the device, scaled to `count` images."""
    allowed = resources.current()
    module = _PlainModule(stride).to(allowed.device)
    optimizer = module.configure_optimizers()
    batch = torch.rand(BATCH, 176, 176, 3).permute(0, 3, 1, 2), torch.rand(BATCH, 3600)
    batch = [part.to(allowed.device) for part in (*batch, torch.arange(BATCH) % 10)]
    half = torch.float16 if allowed.precision == "fp16" else torch.bfloat16

    def steps(number: int) -> float:
        for _ in range(number):
            with torch.autocast(allowed.device, half, enabled=allowed.precision != "fp32"):
                loss = module.training_step(batch, 0)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        return loss.item()

    with keeping_freed_memory():
        steps(3)
        return seconds(partial(steps, 20)) * count / (20 * BATCH)


def _plain_epoch(data: Data, epochs: int) -> float:
    """The same network, batch, precision and optimiser, with a `DataLoader` on every core."""
    allowed, ends = resources.current(), []
    loader = torch.utils.data.DataLoader(
        _PlainDataset(*data),
        BATCH,
        shuffle=True,
        num_workers=allowed.workers,
        persistent_workers=True,
        pin_memory=allowed.device == "cuda",
    )
    clock = pl.callbacks.LambdaCallback(
        on_train_epoch_end=lambda *_: ends.append(time.perf_counter())
    )
    silent = dict.fromkeys(["logger", "enable_progress_bar", "enable_model_summary"], False)
    with quiet(), tempfile.TemporaryDirectory() as folder:
        pl.Trainer(
            accelerator=allowed.device,
            devices=1,
            precision=PRECISIONS[allowed.precision],
            max_epochs=epochs,
            callbacks=clock,
            default_root_dir=folder,
            **silent,
        ).fit(_PlainModule(4), loader)
    return float(np.median(np.diff(ends)))


def _corrupt(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    kind, strength = parse_condition(rng.choice(PAPER_CONDITIONS))
    if kind == "occlusion":
        x, y = rng.integers(len(image) - strength, size=2).tolist()
        return cv2.rectangle(image, (x, y, strength, strength), 0, cv2.FILLED)
    if kind == "blur":
        kernel = np.zeros((strength, strength), np.float32)
        kernel[strength // 2] = 1
        kernel = _turned(kernel, rng.uniform(0, 180))
        return cv2.filter2D(image, -1, kernel / kernel.sum())
    if kind == "gaussian":
        noise = rng.standard_normal(image.shape, np.float32) * (255 * strength**0.5)
        return cv2.add(image, noise, dtype=cv2.CV_8U)
    draws = rng.random(image.shape[:2], np.float32)
    image[draws < strength / 2], image[draws > 1 - strength / 2] = 0, 255
    return image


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
        rng = np.random.default_rng()
        gamma = (255 * np.linspace(0, 1, 256) ** rng.uniform(0.6, 1.7)).astype(np.uint8)
        image = _corrupt(cv2.LUT(_turned(self.images[index], rng.uniform(0, 360)), gamma), rng)
        descriptor = cv2.HOGDescriptor((176, 176), (32, 32), (16, 16), (16, 16), 9)
        hog = descriptor.compute(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))
        pixels = torch.from_numpy(image).permute(2, 0, 1).float() / 255
        return pixels, torch.from_numpy(hog), self.targets[index]


class _PlainModule(pl.LightningModule):
    def __init__(self, stride: int) -> None:
        super().__init__()
        self.network = DenseNet(10, stem_stride=stride, hog_length=3600)
        self.center = CenterLoss(10, 128, 0.4)

    def training_step(self, batch: list[torch.Tensor], index: int) -> torch.Tensor:
        x, y = self.network.features(*batch[:2]), batch[2]
        loss = torch.nn.functional.cross_entropy(self.network.classifier(x), y)
        loss = loss + 0.01 * self.center(x, y)
        self.center.update(x, y)
        return loss

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), 0.01, fused=True)

"""A dataset and an augmentation of your own, for classification."""

from dataclasses import dataclass

import cv2
import numpy as np

from aeroexp.tasks.classification.datasets.generated import GeneratedDataset
from aeroexp.tasks.classification.images import Item


class Shapes(GeneratedDataset):
    kinds = ("triangle", "square", "pentagon")

    def draw(self, kind: str, rng: np.random.Generator) -> np.ndarray:
        corners = 3 + self.kinds.index(kind)
        angles = rng.uniform(0, 2 * np.pi) + 2 * np.pi * np.arange(corners) / corners
        radius = self.size * rng.uniform(0.3, 0.45)
        points = self.size / 2 + radius * np.column_stack([np.cos(angles), np.sin(angles)])
        image = rng.integers(0, 90, (self.size, self.size, 3), np.uint8)
        return cv2.fillPoly(image, [points.astype(np.int32)], rng.integers(120, 256, 3).tolist())


@dataclass
class Dusk:
    """Train in daylight, and test in poor light too."""

    conditions: list[str]

    def train(self, item: Item, epoch: int) -> Item:
        return item

    def test(self, item: Item, condition: str) -> Item:
        # A key names the pixels, for the feature cache; None keeps these out of it.
        return item if condition == "clean" else Item(item.id, None, lambda: item.load() // 4)

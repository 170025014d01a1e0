"""Generated overhead scenes, whose two modalities differ as real ones do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

from aeroexp.seeding import rng_for
from aeroexp.tasks.matching.datasets.pairs import Frame, Pairs

_AREA_PER_OBJECT = 2500  # pixels
_ONE_SIDED = 0.25  # the share of objects that only the visible shows, and likewise the infrared
_WALKERS = 4


@dataclass(kw_only=True)
class SyntheticPairs(Pairs):
    count: PositiveInt = 12
    frames: PositiveInt = 48
    size: tuple[PositiveInt, PositiveInt] = (400, 300)
    blur: NonNegativeFloat = 1.2
    noise: NonNegativeFloat = 4.0

    def scenes(self) -> list["_Scene"]:
        return [_Scene(f"scene{index:02}", self) for index in range(self.count)]


@dataclass(frozen=True)
class _Scene:
    """A still camera: only the walkers, the infrared sensor's gain and the noise change."""

    name: str
    settings: SyntheticPairs

    def __len__(self) -> int:
        return self.settings.frames

    def frames(self, indices: Sequence[int]) -> Iterator[Frame]:
        size, blur, noise = self.settings.size, self.settings.blur, self.settings.noise
        rng = rng_for(self.settings.split_seed, self.name)
        colours, heat = _ground(rng, size)
        starts, speeds = rng.uniform(0, size, (_WALKERS, 2)), rng.uniform(-2, 2, (_WALKERS, 2))
        for index in indices:
            visible, infrared = colours.copy(), heat.copy()
            for centre in ((starts + index * speeds) % size).astype(int).tolist():
                cv2.circle(visible, centre, 5, (60, 50, 50), cv2.FILLED)
                cv2.circle(infrared, centre, 5, 250, cv2.FILLED)
            infrared *= 1 + 0.05 * np.sin(index / 15)
            if blur:
                infrared = cv2.GaussianBlur(infrared, (0, 0), blur)
            grain = rng_for(self.settings.split_seed, self.name, index)
            visible += noise / 2 * grain.standard_normal((*heat.shape, 1), np.float32)
            infrared += noise * grain.standard_normal(heat.shape, np.float32)
            yield _to_bytes(visible), cv2.cvtColor(_to_bytes(infrared), cv2.COLOR_GRAY2RGB)


def _ground(rng: np.random.Generator, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Fields, roads and roofs. Colour and heat are drawn apart, so contrast is often reversed."""
    colours = np.full((size[1], size[0], 3), rng.uniform(70, 150, 3), np.float32)
    heat = np.full((size[1], size[0]), rng.uniform(70, 150), np.float32)
    count = size[0] * size[1] // _AREA_PER_OBJECT + 1
    for length in np.sort(rng.lognormal(3.8, 0.7, count))[::-1]:
        is_road = rng.random() < 0.15
        sides = (
            (4 * length, rng.uniform(3, 9)) if is_road else (length, length * rng.uniform(0.4, 1))
        )
        box = (rng.uniform(0, size).tolist(), sides, rng.uniform(0, 180))
        corners = cv2.boxPoints(box).astype(np.int32)
        colour, warmth = rng.uniform(50, 205) + rng.uniform(-30, 30, 3), rng.uniform(40, 215)
        seen_by = rng.random()
        if seen_by > _ONE_SIDED:
            cv2.fillConvexPoly(colours, corners, colour.tolist())
        if seen_by < 1 - _ONE_SIDED:
            cv2.fillConvexPoly(heat, corners, warmth)
    light = 14 * _texture(rng, size, 90) + 5 * _texture(rng, size, 5)
    colours = cv2.GaussianBlur(colours, (0, 0), 0.6) + light[..., None]
    return colours, heat + 14 * _texture(rng, size, 90) + 5 * _texture(rng, size, 9)


def _texture(rng: np.random.Generator, size: tuple[int, int], grain: int) -> np.ndarray:
    knots = rng.standard_normal((size[1] // grain + 2, size[0] // grain + 2), np.float32)
    return cv2.resize(knots, size, interpolation=cv2.INTER_CUBIC)


def _to_bytes(image: np.ndarray) -> np.ndarray:
    return np.clip(image, 0, 255).astype(np.uint8)

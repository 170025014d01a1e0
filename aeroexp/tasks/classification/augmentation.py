"""Occlusion, motion blur and noise, for any classification method and dataset."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal, NamedTuple

import cv2
import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from aeroexp.errors import UserError
from aeroexp.seeding import rng_for
from aeroexp.tasks.base import CLEAN
from aeroexp.tasks.classification.images import BY_PIXELS, Item
from aeroexp.vision import corruptions
from aeroexp.vision.resizing import square

Share = Annotated[float, Field(ge=0, le=1)]
Corruption = tuple[str, float]  # a kind and its strength

_KINDS: dict[str, Callable[[np.ndarray, float, np.random.Generator], np.ndarray]] = {
    CLEAN: lambda image, strength, rng: image.copy(),
    "occlusion": corruptions.occlude,
    "blur": corruptions.motion_blur,
    "gaussian": corruptions.gaussian_noise,
    "salt_pepper": corruptions.salt_and_pepper,
}
_DECODED_BYTES = 2**28  # of source images kept in memory, however large the set

PAPER_CONDITIONS = (
    *("occlusion_24", "occlusion_48", "occlusion_72", "occlusion_96"),
    *("blur_15", "blur_25", "blur_35"),
    *("gaussian_08", "gaussian_15", "salt_pepper_15", "salt_pepper_25"),
)


def parse_condition(name: str) -> Corruption:
    """`blur_15` is ("blur", 15) and `gaussian_08` is ("gaussian", 0.08)."""
    if name == CLEAN:
        return CLEAN, 0
    if pixels := re.fullmatch(r"(occlusion|blur)_([1-9][0-9]{0,3})", name):
        return pixels[1], int(pixels[2])
    if hundredths := re.fullmatch(r"(gaussian|salt_pepper)_([0-9]{2})", name):
        return hundredths[1], int(hundredths[2]) / 100
    raise UserError(
        f"'{name}' is not a condition. Use clean; occlusion_N or blur_N, in pixels; or "
        "gaussian_NN (variance) or salt_pepper_NN (density), in hundredths: gaussian_08 is 0.08."
    )


class Draw(NamedTuple):
    """What happens to one training image in one epoch, in this order."""

    mirrored: bool
    matrix: np.ndarray
    light: corruptions.Light | None
    corruption: Corruption
    rng: np.random.Generator  # for the corruption


@dataclass(frozen=True)
class TrainingImage:
    """Calling it makes the image. A GPU takes only its `draw`, and makes whole batches."""

    source: Callable[[], np.ndarray]
    draw: Callable[[], Draw]
    size: int

    def __call__(self) -> np.ndarray:
        image, (mirrored, matrix, light, (kind, strength), rng) = self.source(), self.draw()
        image = corruptions.warp(cv2.flip(image, 1) if mirrored else image, matrix)
        return _KINDS[kind](corruptions.recolour(image, light) if light else image, strength, rng)


@dataclass(kw_only=True, eq=False)
class Corruptions:
    """Every image is first brought to `size`, so a strength means the same on any dataset."""

    seed: int = 0
    size: PositiveInt = 176
    conditions: tuple[str, ...] = (CLEAN, *PAPER_CONDITIONS)
    validation_conditions: tuple[str, ...] = (CLEAN, *PAPER_CONDITIONS)
    copies: PositiveInt = 4
    rotations: tuple[float, ...] | Literal["any"] = "any"
    flips: bool = True
    zoom: Share = 0.25
    shift: Share = 0.05
    colour: Share = 0.8
    occlusion: tuple[PositiveInt, ...] = (24, 48, 72, 96)
    blur: tuple[PositiveInt, ...] = (10, 20, 30)
    gaussian: tuple[PositiveFloat, ...] = (0.05, 0.1)
    salt_pepper: tuple[Share, ...] = (0.1, 0.2)

    def __post_init__(self) -> None:
        self.conditions = tuple(dict.fromkeys(self.conditions))
        for key in ("conditions", "validation_conditions"):
            if not getattr(self, key):
                raise UserError(f"augmentation.{key} is empty. Name at least one, such as clean.")
        self._menu: list[Corruption] = [(CLEAN, 0)]
        for kind in list(_KINDS)[1:]:
            self._menu += [(kind, strength) for strength in getattr(self, kind)]
        named = map(parse_condition, [*self.conditions, *self.validation_conditions])
        for kind, strength in [*self._menu, *named]:
            if kind == "occlusion" and strength >= self.size:
                raise UserError(
                    f"An occlusion of {strength} px hides the whole {self.size} px image. "
                    "Use a smaller one, or raise augmentation.size."
                )
        self._decoded: dict[tuple[str, str | None], np.ndarray] = {}

    def train(self, item: Item, epoch: int) -> Item:
        """The image turned and corrupted afresh for this epoch."""
        source, draw = partial(self._source, item), partial(self._draw, item.id, epoch)
        return Item(item.id, item.key and BY_PIXELS, TrainingImage(source, draw, self.size))

    def test(self, item: Item, condition: str) -> Item:
        """The image under `condition`: the same for every method, in any order."""
        return Item(item.id, item.key and BY_PIXELS, partial(self._test_image, item, condition))

    def _draw(self, name: str, epoch: int) -> Draw:
        rng = rng_for(self.seed, "train", epoch, name)
        mirrored = bool(self.flips and rng.integers(2))
        degrees = (
            rng.uniform(0, 360) if self.rotations == "any" else rng.choice(self.rotations or [0])
        )
        scale = (1 + self.zoom) ** rng.uniform(-1, 1)
        shift = self.size * self.shift * rng.uniform(-1, 1, 2)
        matrix = corruptions.turn(self.size, degrees, scale, shift)
        light = corruptions.Light.random(self.colour, rng) if self.colour else None
        # Drawn without replacement: an image meets every corruption before it meets one again.
        lap, turn = divmod(epoch, len(self._menu))
        order = rng_for(self.seed, "order", lap, name).permutation(len(self._menu))
        return Draw(mirrored, matrix, light, self._menu[order[turn]], rng)

    def _test_image(self, item: Item, condition: str) -> np.ndarray:
        kind, strength = parse_condition(condition)
        rng = rng_for(self.seed, "test", condition, item.id)
        return _KINDS[kind](self._source(item), strength, rng)

    def _source(self, item: Item) -> np.ndarray:
        if (name := (item.id, item.key)) in self._decoded:
            return self._decoded[name]
        image = square(item.load(), self.size)
        if item.key and len(self._decoded) * image.nbytes < _DECODED_BYTES:
            self._decoded[name] = image
        return image

"""Generated sea videos: waves, haze, a pitching horizon, and a boat that approaches or turns."""

from collections.abc import Iterator
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field, PositiveInt

from aeroexp.seeding import rng_for
from aeroexp.tasks.tracking.datasets.base import SequenceDataset
from aeroexp.tasks.tracking.sequences import SCALE_GROUPS, Sequence, Target
from aeroexp.tasks.tracking.trials import Protocol

_MARGIN = 0.15  # of the height: scenery beyond the frame, for the camera to swing into
_SUBPIXEL = 4  # bits
# How a boat of each scale group grows (a factor) and turns (degrees) in 30 frames.
_MANOEUVRES = {"slow": (1.08, 0), "fast": (1.4, 0), "aspect": (1.25, 50)}
_HULL = np.array([(-0.5, -0.13), (0.2, -0.15), (0.5, 0), (0.2, 0.15), (-0.5, 0.13)])
_CABIN = np.array([(-0.28, -0.1), (0.12, -0.1), (0.12, 0.1), (-0.28, 0.1)])


class SeaSynthetic(SequenceDataset):
    """The videos take the three scale groups in turn."""

    def __init__(
        self,
        videos: PositiveInt = 6,
        frames: Annotated[int, Field(ge=2)] = 60,
        height: Annotated[int, Field(ge=90, le=2160)] = 270,
        protocols: tuple[Protocol, ...] = ("ope",),
        tre_starts: Annotated[int, Field(ge=2)] = 20,
        validation: tuple[str, ...] = (),
        seed: int = 0,
        attributes: str | None = None,
    ) -> None:
        super().__init__(protocols, tre_starts, validation, attributes)
        self.videos, self.frames, self.height, self.seed = videos, frames, height, seed

    def sequences(self) -> list[Sequence]:
        sequences = []
        for number in range(self.videos):
            group = list(SCALE_GROUPS)[number % len(SCALE_GROUPS)]
            name = f"{group}{number // len(SCALE_GROUPS) + 1}"
            voyage = Voyage(group, self.frames, self.height, (self.seed, "sea", name))
            target = Target(name, voyage.boxes)
            sequences.append(Sequence(name, voyage.frames, (target,), voyage.mask))
        return sequences


class Voyage:
    """One video. Its geometry is worked out at once, and its pixels when they are asked for."""

    def __init__(self, group: str, frames: int, height: int, key: tuple[str | int, ...]) -> None:
        rng, self._key = rng_for(*key), key
        self._size = width, height = height * 16 // 9, height
        self._sea_level = rng.uniform(0.32, 0.45) * height
        self._haze = rng.uniform(170, 215) + np.array([-6, 0, 8])
        t = np.arange(frames)

        # The camera's pitch and roll, as maps from the level scene to each frame: (frames, 2, 3).
        pitch, roll = np.sin(np.outer(rng.uniform(0.12, 0.3, 2), t) + rng.uniform(0, 7, (2, 1)))
        middle = (width / 2, height / 2)
        self.camera = np.array([cv2.getRotationMatrix2D(middle, 1.5 * a, 1) for a in roll])
        self.camera[:, 1, 2] += 0.025 * height * pitch

        growth, turn = _MANOEUVRES[group]
        phase = 1 - np.abs(t / 60 % 2 - 1)  # there and back, so that any length stays in view
        nearness = phase if rng.random() < 0.6 else 1 - phase
        length = rng.uniform(0.1, 0.13) * width * growth ** (2 * nearness)
        heading = np.radians(rng.choice([0, 180]) + rng.uniform(5, 20) + 2 * turn * phase)
        x = width * (0.5 + rng.choice([-1, 1]) * rng.uniform(0.15, 0.3) * (phase - 0.5))
        y = self._sea_level + length * (rng.uniform(0.15, 0.6) + 0.015 * np.sin(t / 2))

        corners, depths, colours = _boat(heading, rng)
        scene = corners * length[:, None, None, None] + np.stack([x, y], axis=1)[:, None, None]
        self._faces = np.einsum("nij,nfcj->nfci", self.camera[..., :2], scene)
        self._faces += self.camera[:, None, None, :, 2]
        self._order = np.argsort(depths, axis=1, kind="stable")
        self._colours = colours + (self._haze - colours) * rng.uniform(0.05, 0.35)
        low, high = self._faces.min(axis=(1, 2)), self._faces.max(axis=(1, 2))
        self.boxes = np.concatenate([low, high - low + 1], axis=1)

    def frames(self) -> Iterator[np.ndarray]:
        margin = round(_MARGIN * self._size[1])
        swells = self._scenery(margin, rng_for(*self._key, "scenery"))
        for number, camera in enumerate(self.camera):
            step, share = divmod(number / 5, 1)
            now, later = (swells[int(step + i) % len(swells)] for i in (0, 1))
            from_canvas = camera @ np.array([[1, 0, -margin], [0, 1, -margin], [0, 0, 1]])
            frame = cv2.warpAffine(
                cv2.addWeighted(now, 1 - share, later, share, 0), from_canvas, self._size
            )
            for face in self._order[number]:
                _fill(frame, self._faces[number, face], self._colours[number, face].tolist())
            yield frame

    def mask(self, number: int) -> np.ndarray:
        mask = np.zeros(self._size[::-1], np.uint8)
        for face in self._faces[number]:
            _fill(mask, face, [255])
        return mask > 127

    def _scenery(self, margin: int, rng: np.random.Generator) -> list[np.ndarray]:
        """The level scene without the boat, under three states of the waves."""
        width, height = (side + 2 * margin for side in self._size)
        level = round(self._sea_level) + margin
        up = np.linspace(1, 0, level, dtype=np.float32)[:, None]
        down = np.linspace(0, 1, height - level, dtype=np.float32)[:, None]
        blue, water = (
            rng.uniform((100, 140, 190), (170, 180, 225)),
            rng.uniform((15, 55, 75), (60, 100, 125)),
        )
        sky = self._haze + up * (blue - self._haze)
        sea = water + (self._haze - water) * rng.uniform(0.25, 0.6) * np.exp(-5 * down)
        colours = cv2.repeat(np.vstack([sky, sea]).astype(np.uint8)[:, None], 1, width)
        clouds = (
            14
            * up
            * cv2.resize(
                rng.standard_normal((6, 9), np.float32),
                (width, level),
                interpolation=cv2.INTER_CUBIC,
            )
        )

        # Ripples on a plane, in perspective: finer towards the horizon.
        distance = 1 / (down + 0.15)
        across = np.linspace(-22, 22, width, dtype=np.float32) * distance
        along = np.broadcast_to(22 * distance, across.shape).copy()
        roughness, swells = rng.uniform(10, 22) * np.sqrt(down + 0.05), []
        for _ in range(3):
            noise = rng.standard_normal((128, 128), np.float32)
            noise += 5 * (noise > 2.6)  # whitecaps
            waves = cv2.remap(noise, across, along, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
            relief = cv2.merge([np.vstack([clouds, roughness * waves]).astype(np.int16)] * 3)
            swells.append(cv2.GaussianBlur(cv2.add(colours, relief, dtype=cv2.CV_8U), (3, 3), 0))
        return swells


def _boat(heading: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """A boat of length 1 as flat faces: corners (frames, faces, 4, 2), depths and colours."""
    hull, cabin = rng.uniform(20, 235) + rng.normal(0, 30, 3), np.full(3, rng.uniform(190, 245))
    deck, roof = rng.uniform(0.11, 0.15), rng.uniform(0.26, 0.34)
    storeys = [  # outline, bottom, top, the bottom's size over the top's, colour
        (_HULL, 0, deck, 0.85, hull),
        (_CABIN, deck, roof - 0.08, 1, cabin),
        (_CABIN, roof - 0.08, roof - 0.03, 1, np.array([35, 45, 60])),
        (_CABIN * 1.1, roof - 0.03, roof, 1, cabin),
    ]
    cos, sin = np.cos(heading)[:, None], np.sin(heading)[:, None]
    corners, depths, colours = [], [], []
    for storey, (outline, bottom, top, taper, colour) in enumerate(storeys):
        for start, end in zip(outline, np.roll(outline, -1, axis=0), strict=True):
            along, abeam = np.array([start * taper, end * taper, end, start]).T
            x, towards = along * cos - abeam * sin, along * sin + abeam * cos
            corners.append(np.stack([x, 0.04 * towards - [bottom, bottom, top, top]], axis=2))
            depths.append(2 * storey + towards.mean(axis=1))
            facing = np.arctan2(*(end - start)[::-1]) + heading
            colours.append(np.outer(0.85 + 0.15 * np.cos(facing - 2.3), np.clip(colour, 0, 255)))
    return tuple(np.stack(values, axis=1) for values in (corners, depths, colours))


def _fill(image: np.ndarray, corners: np.ndarray, colour: list[float]) -> None:
    points = np.rint(corners * 2**_SUBPIXEL).astype(np.int32)
    cv2.fillConvexPoly(image, points, colour, cv2.LINE_AA, _SUBPIXEL)

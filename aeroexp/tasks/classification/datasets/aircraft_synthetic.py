"""Ten airframes seen from above, at any heading, with shadows, on varied ground.

Nothing but its outline tells a type: paint, size, light and ground are drawn alike for all.
"""

from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np
from numpy.random import Generator
from pydantic import Field, NonNegativeInt, PositiveInt

from aeroexp.errors import UserError, suggest
from aeroexp.tasks.classification.datasets.generated import GeneratedDataset

_SUBPIXEL_BITS = 4
_GROUNDS = ((170, 168, 160), (95, 97, 100), (190, 165, 125), (120, 135, 95), (150, 120, 95))
_PAINTS = ((235, 235, 235), (190, 195, 200), (125, 135, 145), (70, 75, 85), (85, 100, 75))


@dataclass(frozen=True)
class Surface:
    """A wing or tailplane. x runs from the tail at -1 to the nose at 1, and y along the span."""

    root: float  # x of the leading edge at the fuselage
    span: float  # y of the tip
    sweep: float  # how far the tip's leading edge trails the root's
    root_chord: float
    tip_chord: float

    def outline(self) -> np.ndarray:
        tip = self.root - self.sweep
        x = [self.root, tip, tip - self.tip_chord, self.root - self.root_chord]
        return np.column_stack([x, [0, self.span, self.span, 0]])


@dataclass(frozen=True)
class Airframe:
    wing: Surface
    tail: Surface | None
    radius: float  # of the fuselage
    engines: tuple[float, ...] = ()  # their places along a wing, 0 to 1
    body: tuple[float, float] = (-1.0, 1.0)  # the fuselage's ends
    booms: float = 0.0  # y of twin tail booms
    radome: float = 0.0  # the radius of a radar disc


_SWEPT, _SWEPT_TAIL = Surface(0.32, 0.95, 0.6, 0.45, 0.1), Surface(-0.7, 0.34, 0.22, 0.22, 0.08)
_PLAIN_TAIL = Surface(-0.72, 0.4, 0.07, 0.24, 0.12)
_AIRFRAMES = {
    "airliner": Airframe(Surface(0.25, 0.9, 0.42, 0.42, 0.09), _SWEPT_TAIL, 0.1, (0.35,)),
    "bomber": Airframe(Surface(0.55, 1.1, 0.8, 0.4, 0.14), _SWEPT_TAIL, 0.06, (0.35, 0.65)),
    "delta": Airframe(Surface(0.4, 0.6, 1.15, 1.25, 0.08), None, 0.08),
    "fighter": Airframe(
        Surface(0.2, 0.65, 0.5, 0.7, 0.16), Surface(-0.6, 0.42, 0.28, 0.36, 0.12), 0.13
    ),
    "flying_wing": Airframe(Surface(0.5, 1.15, 0.8, 0.85, 0.18), None, 0.14, body=(-0.45, 0.52)),
    "patrol": Airframe(
        Surface(0.2, 1.2, 0.04, 0.18, 0.07),
        Surface(-0.6, 0.28, 0.05, 0.14, 0.08),
        0.07,
        body=(-0.75, 0.65),
    ),
    "radar_picket": Airframe(_SWEPT, _SWEPT_TAIL, 0.09, (0.4, 0.7), radome=0.23),
    "swing_wing": Airframe(Surface(0.15, 0.55, 0.72, 0.55, 0.12), _SWEPT_TAIL, 0.09),
    "transport": Airframe(Surface(0.28, 1.15, 0.04, 0.32, 0.17), _PLAIN_TAIL, 0.14, (0.27, 0.52)),
    "twin_boom": Airframe(
        Surface(0.38, 1.05, 0.04, 0.3, 0.16), _PLAIN_TAIL, 0.13, (0.3,), (-0.25, 0.85), 0.32
    ),
}


class AircraftSynthetic(GeneratedDataset):
    def __init__(
        self,
        train_per_class: PositiveInt = 40,
        val_per_class: NonNegativeInt = 10,
        test_per_class: PositiveInt = 40,
        size: PositiveInt = 128,
        seed: int = 0,
        kinds: Annotated[tuple[str, ...], Field(min_length=2)] | None = None,
    ) -> None:
        super().__init__(train_per_class, val_per_class, test_per_class, size, seed)
        self.kinds = tuple(dict.fromkeys(kinds or _AIRFRAMES))
        for kind in set(self.kinds) - set(_AIRFRAMES):
            raise UserError(f"dataset.kinds: there is no '{kind}'. {suggest(kind, _AIRFRAMES)}")

    def draw(self, kind: str, rng: Generator) -> np.ndarray:
        image, size = _ground(self.size, rng), self.size
        heading = rng.uniform(0, 2 * np.pi)
        turn = np.array([[np.cos(heading), np.sin(heading)], [-np.sin(heading), np.cos(heading)]])
        pose = rng.uniform(0.94, 1.06, (2, 1)) * turn * size * rng.uniform(0.34, 0.42)
        centre = size * rng.uniform(0.46, 0.54, 2)
        parts = [(shape @ pose + centre, shade) for shape, shade in _parts(_AIRFRAMES[kind])]

        shadow, offset = image.copy(), size * rng.uniform(-0.04, 0.04, 2)
        for outline, _ in parts:
            _fill(shadow, outline + offset, np.zeros(3))
        depth = rng.uniform(0.3, 0.7)
        image = cv2.addWeighted(shadow, depth, image, 1 - depth, 0)
        paint = rng.choice(_PAINTS) * rng.uniform(0.92, 1.05, 3)
        for outline, shade in parts:
            _fill(image, outline, paint * shade * rng.uniform(0.95, 1.05))
        return cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 0.9))


def _parts(frame: Airframe) -> list[tuple[np.ndarray, float]]:
    """Outlines from the lowest to the highest, each with its brightness."""
    wing = frame.wing
    starboard = []
    for place in frame.engines:
        edge = wing.root - place * wing.sweep
        starboard.append((_tube(edge - 0.15, edge + 0.17, 0.042, place * wing.span), 0.7))
    starboard += [(surface.outline(), 0.9) for surface in (wing, frame.tail) if surface]
    if frame.booms:
        starboard.append((_tube(-1.0, wing.root, 0.045, frame.booms), 1.0))
    parts = [(outline * [1, side], shade) for outline, shade in starboard for side in (1, -1)]
    nose = frame.body[1]
    parts += [(_tube(*frame.body, frame.radius), 1.0), (_tube(nose - 0.3, nose - 0.17, 0.04), 0.4)]
    if frame.radome:
        angles = np.linspace(0, 2 * np.pi, 24)
        disc = frame.radome * np.column_stack([np.cos(angles), np.sin(angles)])
        parts.append((disc - [0.35, 0], 0.55))
    return parts


def _tube(back: float, front: float, radius: float, y: float = 0.0) -> np.ndarray:
    x = back + (front - back) * np.array([0, 0.25, 0.8, 0.93, 1])
    half = radius * np.array([0.3, 1, 1, 0.7, 0.1])
    return np.column_stack([np.r_[x, x[::-1]], y + np.r_[half, -half[::-1]]])


def _fill(image: np.ndarray, outline: np.ndarray, colour: np.ndarray) -> None:
    points = np.rint(outline * 2**_SUBPIXEL_BITS).astype(np.int32)
    cv2.fillPoly(image, [points], colour.tolist(), cv2.LINE_AA, _SUBPIXEL_BITS)


def _ground(size: int, rng: Generator) -> np.ndarray:
    """Concrete, asphalt, sand, grass or earth, with stains, markings and ground equipment."""
    colour = rng.choice(_GROUNDS) * rng.uniform(0.85, 1.15) * rng.uniform(0.96, 1.04, 3)
    octaves = (rng.standard_normal((n, n), np.float32) for n in (4, 14, 60))
    stains = sum(cv2.resize(octave, (size, size)) for octave in octaves) * rng.uniform(2, 7)
    image = cv2.merge([cv2.convertScaleAbs(stains, beta=level) for level in colour])
    for _ in range(rng.integers(5)):
        start, end = rng.integers(-size, 2 * size, (2, 2)).tolist()
        marking = (215, 195, 90) if rng.random() < 0.4 else (colour * 0.75).tolist()
        cv2.line(image, start, end, marking, int(rng.integers(1, 3)), cv2.LINE_AA)
    for _ in range(rng.integers(5)):
        box = rng.uniform(0, size, 2), size * rng.uniform(0.02, 0.07, 2), rng.uniform(0, 180)
        _fill(image, cv2.boxPoints(box), rng.choice(_PAINTS))
    return image

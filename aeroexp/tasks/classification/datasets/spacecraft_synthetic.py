"""Five kinds of spacecraft, as shaded solids in any pose, before stars or the Earth."""

import itertools
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from aeroexp.tasks.classification.datasets.generated import GeneratedDataset

Face = tuple[np.ndarray, np.ndarray]  # corners (n, 3), with x along the craft; and RGB
_HULL, _FOIL = np.array([225, 225, 220]), np.array([215, 170, 70])
_CELLS, _SHIELD = np.array([60, 80, 170]), np.array([110, 90, 80])
_OVERSAMPLING = 2


def _tube(profile: list[tuple[float, float]], colour: np.ndarray, sides: int = 10) -> list[Face]:
    """A solid of revolution about x, through points (x, radius), closed at both ends."""
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    rings = [
        np.column_stack([np.full(sides, x), r * np.cos(angles), r * np.sin(angles)])
        for x, r in profile
    ]
    walls = [
        np.array([near[i - 1], near[i], far[i], far[i - 1]])
        for near, far in itertools.pairwise(rings)
        for i in range(sides)
    ]
    return [(corners, colour) for corners in (rings[0], rings[-1], *walls)]


def _wings(x: float, chord: float, root: float, tip: float, panels: int) -> list[Face]:
    """A row of solar panels on either side."""
    edges = np.linspace(root, tip, panels + 1)
    return [
        (
            np.array(
                [
                    [x - chord, a, 0],
                    [x + chord, a, 0],
                    [x + chord, b - 0.02, 0],
                    [x - chord, b - 0.02, 0],
                ]
            )
            * [1, side, 1],
            _CELLS,
        )
        for a, b in itertools.pairwise(edges)
        for side in (-1, 1)
    ]


def _capsule(rng: Generator) -> list[Face]:
    cabin = _tube([(0.0, 0.36), (0.45, 0.14), (0.6, 0.1)], _HULL)
    service = _tube([(-0.65, 0.18), (-0.5, 0.32), (0.0, 0.32)], _SHIELD)
    return cabin + service + (_wings(-0.3, 0.13, 0.32, 0.95, 3) if rng.random() < 0.5 else [])


def _rocket(rng: Generator) -> list[Face]:
    radius = rng.uniform(0.09, 0.15)
    faces = _tube([(-0.85, radius), (0.5, radius), (0.72, radius * 1.25), (1.0, 0.02)], _HULL)
    booster = _tube([(-0.95, 0.07), (-0.25, 0.07), (-0.08, 0.01)], _HULL, 6)
    for side in (-1, 1) if rng.random() < 0.6 else ():
        faces += [
            (corners + np.array([0, side * (radius + 0.07), 0]), rgb) for corners, rgb in booster
        ]
    return faces + _tube([(-1.0, radius), (-0.85, radius / 2)], _SHIELD)


def _satellite(rng: Generator) -> list[Face]:
    bus = _tube([(-0.22, 0.26), (0.22, 0.26)], _FOIL, 4)
    dish = _tube([(0.22, 0.03), (0.4, rng.uniform(0.12, 0.26))], _HULL)
    return bus + dish + _wings(0, rng.uniform(0.12, 0.2), 0.26, 1.0, int(rng.integers(2, 5)))


def _shuttle(rng: Generator) -> list[Face]:
    span = rng.uniform(0.45, 0.65)
    wing = np.array(
        [[0.35, 0.12, 0], [-0.25, 0.25, 0], [-0.6, span, 0], [-0.75, span, 0], [-0.8, 0.12, 0]]
    )
    fin = np.array([[-0.5, 0, 0.14], [-0.85, 0, 0.5], [-0.95, 0, 0.5], [-0.8, 0, 0.14]])
    plates = [(corners, _HULL) for corners in (wing, wing * [1, -1, 1], fin)]
    body = _tube([(-0.82, 0.15), (-0.2, 0.15), (0.5, 0.15), (0.75, 0.08)], _HULL)
    return plates + body + _tube([(0.75, 0.08), (0.85, 0.02)], _SHIELD)


def _station(rng: Generator) -> list[Face]:
    spine = _tube([(-0.9, 0.07), (-0.3, 0.1), (0.3, 0.1), (0.9, 0.07)], _HULL, 6)
    across = _tube([(-0.45, 0.09), (0.45, 0.09)], _HULL, 6)
    places = (-0.75, -0.5, 0.5, 0.75) if rng.random() < 0.5 else (-0.6, 0.6)
    arrays = [face for x in places for face in _wings(x, 0.09, 0.12, rng.uniform(0.55, 0.7), 2)]
    return spine + arrays + [(corners[:, [1, 0, 2]], rgb) for corners, rgb in across]


_CRAFT: dict[str, Callable[[Generator], list[Face]]] = {
    "capsule": _capsule,
    "rocket": _rocket,
    "satellite": _satellite,
    "shuttle": _shuttle,
    "station": _station,
}


class SpacecraftSynthetic(GeneratedDataset):
    kinds = tuple(_CRAFT)

    def draw(self, kind: str, rng: Generator) -> np.ndarray:
        side = self.size * _OVERSAMPLING
        canvas = cv2.resize(_background(self.size, rng), (side, side))
        pose = _turn(2, rng.uniform(0, 2 * np.pi)) @ _turn(1, rng.uniform(-0.7, 0.7))
        pose = pose @ _turn(0, rng.uniform(-1, 1)) * rng.uniform(0.88, 1.12, 3)
        scale, centre = side * rng.uniform(0.3, 0.48), side * rng.uniform(0.42, 0.58, 2)
        sun, ambient = rng.normal(size=3) + np.array([0, 0, 1]), rng.uniform(0.2, 0.45)

        corners, colours = zip(*_CRAFT[kind](rng), strict=True)
        faces = [face @ pose.T for face in corners]
        first = np.array([face[:3] for face in faces])
        normals = np.cross(first[:, 1] - first[:, 0], first[:, 2] - first[:, 0])
        normals *= np.sign(normals[:, 2:]) / np.linalg.norm(normals, axis=1, keepdims=True)
        light = ambient + 0.8 * np.maximum(normals @ sun / np.linalg.norm(sun), 0)
        shades = np.array(colours) * light[:, None] * rng.uniform(0.85, 1.1, 3)
        for i in np.argsort([face[:, 2].sum() / len(face) for face in faces]):  # far to near
            outline = (faces[i][:, :2] * scale + centre).astype(np.int32)
            cv2.fillPoly(canvas, [outline], shades[i].tolist())

        image = cv2.resize(canvas, (self.size, self.size), interpolation=cv2.INTER_AREA)
        noise = rng.standard_normal(image.shape[:2], np.float32)[..., None] * rng.uniform(1, 6)
        return np.clip(image + noise, 0, 255).astype(np.uint8)


def _turn(axis: int, angle: float) -> np.ndarray:
    return cv2.Rodrigues(np.eye(3)[axis] * angle)[0]


def _background(size: int, rng: Generator) -> np.ndarray:
    sky = np.full((size, size, 3), rng.uniform(0, 20), np.uint8)
    y, x = rng.integers(size, size=(2, rng.integers(5, 60)))
    sky[y, x] = rng.integers(60, 255, (len(y), 1))
    if rng.random() < 0.35:
        return sky
    octaves = (rng.standard_normal((n, n), np.float32) / n**0.7 for n in (4, 9, 20))
    weather = sum(cv2.resize(o, (size, size), interpolation=cv2.INTER_CUBIC) for o in octaves)
    cloud = np.clip(weather + rng.uniform(-0.2, 0.3), 0, 1)[..., None]
    earth = (np.array([30, 70, 135]) + cloud * np.array([200, 160, 100])) * rng.uniform(0.4, 1)
    bearing, radius = rng.uniform(0, 2 * np.pi), size * rng.uniform(1, 3)
    distance = radius + size * rng.uniform(-0.7, 0.4)
    y, x = np.ogrid[:size, :size]
    offsets = (x - size / 2 - distance * np.cos(bearing), y - size / 2 - distance * np.sin(bearing))
    return np.where((np.hypot(*offsets) < radius)[..., None], earth.astype(np.uint8), sky)

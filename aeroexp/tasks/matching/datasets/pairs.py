"""What all matching datasets share: the two protocols, which say where patches are cut."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Protocol

import cv2
import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from aeroexp.errors import UserError
from aeroexp.io.depth import Range
from aeroexp.io.files import digest, file_digest
from aeroexp.progress import progress
from aeroexp.provenance.cache import Stage
from aeroexp.provenance.sources import code_digest
from aeroexp.seeding import rng_for
from aeroexp.tasks.development import Selection, TestOn, select
from aeroexp.tasks.matching.match import SMALLEST_PATCH
from aeroexp.tasks.matching.protocols import Dataset
from aeroexp.tasks.matching.queries import Query, turning_margin
from aeroexp.tasks.matching.task import Matching
from aeroexp.vision.components import linked
from aeroexp.vision.greyscale import grey

Frame = tuple[np.ndarray, np.ndarray]  # visible and infrared, of one size


class Scene(Protocol):
    """A registered pair of videos. A pair of images is a scene of one frame."""

    @property
    def name(self) -> str: ...

    def __len__(self) -> int: ...

    def frames(self, indices: Sequence[int]) -> Iterable[Frame]:
        """The frames at these rising indices."""


class _Patch(NamedTuple):
    scene: Scene
    frame: int
    number: int
    part: str
    unit: str


@dataclass(kw_only=True)
class Pairs(Dataset):
    """A dataset needs only `scenes`, and `files` if it reads any."""

    protocol: Literal["unseen", "known"] = "unseen"
    patch_size: Annotated[int, Field(ge=SMALLEST_PATCH)] = 128
    patches: PositiveInt | Annotated[tuple[PositiveInt, ...], Field(min_length=1)] = 10
    frames_per_video: PositiveInt = 10
    development: tuple[str, ...] = ()
    test: tuple[str, ...] = ()
    test_on: TestOn = "test"
    test_share: Annotated[float, Field(gt=0, le=1)] = 0.5
    test_frames: Annotated[float, Field(gt=0, lt=0.5)] = 0.0625
    copy_threshold: Annotated[float, Field(gt=0, le=1)] | None = 0.7
    split_seed: int = 0
    seed: int = 0

    task = Matching()

    @property
    def tests_on_development_data(self) -> bool:
        """Whether the tested scenes are drawn from those that defaults were chosen on."""
        return self._selection.on_development

    def scenes(self) -> Sequence[Scene]:
        raise UserError(f"{type(self).__name__} needs a method `scenes()`.")

    def files(self) -> list[Path]:
        return []

    def problems(self) -> list[str]:
        return []

    def pixel_ranges(self) -> dict[str, Range]:
        return {}

    def splits(self) -> pd.DataFrame:
        rows = [(item, patch.part, patch.unit) for item, patch in self._patches.items()]
        return pd.DataFrame(rows, columns=["item", "part", "unit"])

    def describe(self) -> str:
        notes = [self._describe_protocol(), self._selection.note]
        tested = {
            listed_as(patch.scene) for patch in self._patches.values() if patch.part == "test"
        }
        if self._splits_by_name and (alike := sorted(set(self._selection.tested) - tested)):
            notes.append(f"Not tested, as near-copies of development scenes: {', '.join(alike)}.")
        return " ".join(filter(None, notes))

    def _describe_protocol(self) -> str:
        tested = [patch for patch in self._patches.values() if patch.part == "test"]
        frames = len({(patch.scene.name, patch.frame) for patch in tested})
        scenes = len({patch.scene.name for patch in self._patches.values()})
        patches = f"{len(tested):,} test patches of {self.patch_size} px"
        if self.protocol == "known":
            return (
                f"Known scene: {patches} at fixed places in the last {frames:,} frames of "
                f"{scenes:,} video pairs; {len(self.items('train')):,} earlier ones for training."
            )
        held_out = len({patch.scene.name for patch in tested})
        units = len({patch.unit for patch in self._patches.values()})
        joined = f" Copies and frames of one clip stay together, which leaves {units:,} scene(s)."
        return (
            f"Unseen scene: {patches} at random places in {frames:,} frames from {held_out:,} of "
            f"{scenes:,} pairs; the other pairs are for training and tuning."
        ) + (joined if units < scenes else "")

    def items(self, part: str, trained: bool = True) -> list[str]:
        """A method that was not `trained` is validated on the training scenes too."""
        whole_half = part == "val" and not trained and self.protocol == "unseen"
        parts = ("train", "val") if whole_half else (part,)
        return [item for item, patch in self._patches.items() if patch.part in parts]

    def queries(self, items: Iterable[str]) -> Iterator[Query]:
        """The queries of these items, in the dataset's order, decoding each frame once."""
        wanted = set(items)
        scenes: dict[str, Scene] = {}
        frames: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
        for item, patch in self._patches.items():
            if item in wanted:
                scenes[patch.scene.name] = patch.scene
                frames[patch.scene.name][patch.frame].append(item)
        for name, scene in scenes.items():
            yield from self._queries_of(scene, frames[name])

    def too_small(self, name: object, width: int, height: int) -> str | None:
        if min(width, height) >= self.patch_size:
            return None
        return (
            f"{name} is {width} x {height} pixels, too small for a patch of {self.patch_size}. "
            "Lower dataset.patch_size."
        )

    def _queries_of(self, scene: Scene, items: dict[int, list[str]]) -> Iterator[Query]:
        size, known = self.patch_size, self.protocol == "known"
        places: list[tuple[int, int]] = []
        if known:
            count = 1 + max(
                self._patches[item].number for frame in items.values() for item in frame
            )
            ((_, first),) = self._checked(scene, [0])
            places = landmarks(first, size, count)
        for frame, (visible, infrared) in zip(
            items, self._checked(scene, list(items)), strict=True
        ):
            limits = np.subtract(infrared.shape[1::-1], size - 1)
            for item in items[frame]:
                if known:
                    x, y = places[self._patches[item].number]
                else:
                    x, y = rng_for(self.seed, "place", item).integers(limits).tolist()
                unit = self._patches[item].unit
                yield Query(item, unit, visible, infrared, x, y, size, pinned=known)

    def _checked(self, scene: Scene, indices: list[int]) -> Iterator[Frame]:
        for visible, infrared in scene.frames(indices):
            if visible.shape[:2] != infrared.shape[:2]:
                raise UserError(f"The two images of {scene.name} differ in size.")
            if message := self.too_small(scene.name, *infrared.shape[1::-1]):
                raise UserError(message)
            yield visible, infrared

    @cached_property
    def _found(self) -> Sequence[Scene]:
        return self.scenes()

    @cached_property
    def _selection(self) -> Selection:
        return select(list(map(listed_as, self._found)), self.development, self.test, self.test_on)

    @cached_property
    def _splits_by_name(self) -> bool:
        """Whether the development scenes train and validate, and the others test."""
        has_both = len(self._selection.tested) < len(self._found)
        return self.protocol == "unseen" and self.test_on == "test" and has_both

    @cached_property
    def _scenes(self) -> Sequence[Scene]:
        """Those that a run reads."""
        tested = set(self._selection.tested)
        return [s for s in self._found if self._splits_by_name or listed_as(s) in tested]

    @cached_property
    def _patches(self) -> dict[str, _Patch]:
        scenes = self._scenes
        if self.protocol == "known":
            units = [scene.name for scene in scenes]
            parts = [self._by_time(scene) for scene in scenes]
        else:
            units = self._units(scenes)
            parts = self._by_scene(scenes, units)
        counts = itertools.cycle(np.atleast_1d(self.patches).tolist())
        patches = {}
        for scene, frames, unit, count in zip(scenes, parts, units, counts, strict=False):
            for (frame, part), patch in itertools.product(frames.items(), range(count)):
                name = scene.name if len(scene) == 1 else f"{scene.name}/{frame}"
                patches[f"{name}#{patch}"] = _Patch(scene, frame, patch, part, unit)
        return patches

    def _units(self, scenes: Sequence[Scene]) -> list[str]:
        """For each scene, the name of the first one that it is a copy of, or shares a clip with."""
        names, threshold = [scene.name for scene in scenes], self.copy_threshold
        if threshold is None or len(scenes) < 2:
            return names
        if not (files := self.files()):  # no key for a cache, so first frames must do
            return [names[i] for i in _scene_groups(scenes, 1, threshold)]
        reader = code_digest(type(self).__module__)
        stage = Stage(__name__, reader, self.frames_per_video, threshold)
        groups = stage.one(
            digest(names, list(map(file_digest, files))),
            lambda: _scene_groups(scenes, self.frames_per_video, threshold),
        )
        return [names[i] for i in groups]

    def _by_time(self, scene: Scene) -> dict[int, str]:
        """The last frames test, as many before them validate, and the rest train."""
        if len(scene) < 3:
            raise UserError(
                f"{scene.name} has {len(scene)} frames, and dataset.protocol=known needs videos "
                "of at least 3. Use dataset.protocol=unseen for still pairs."
            )
        held = min(math.ceil(self.test_frames * len(scene)), (len(scene) - 1) // 2)
        return dict(
            enumerate(["train"] * (len(scene) - 2 * held) + ["val"] * held + ["test"] * held)
        )

    def _by_scene(self, scenes: Sequence[Scene], units: list[str]) -> list[dict[int, str]]:
        """Scenes are split by name, not by the run's seed: what was tuned on is never tested."""
        if self._splits_by_name and self.test_share != Pairs.test_share:
            raise UserError(
                "dataset.test_share has no effect, since dataset.development says which scenes "
                "are not tested. Add dataset.test_on=all to split all of them by that share."
            )
        fixed = set(self._selection.tested) if self._splits_by_name else set()
        free = {u for scene, u in zip(scenes, units, strict=True) if listed_as(scene) not in fixed}
        names = sorted(free, key=lambda name: rng_for("split", self.split_seed, name).random())
        tested = 0 if fixed else math.ceil(self.test_share * len(names) - 1e-9)
        others = itertools.cycle(("train", "val", "train"))
        parts = {name: "test" if i < tested else next(others) for i, name in enumerate(names)}
        return [
            dict.fromkeys(_spread(scene, self.frames_per_video), parts.get(unit, "test"))
            for scene, unit in zip(scenes, units, strict=True)
        ]


def listed_as(scene: Scene) -> str:
    """Its name in `development` and `test`, which is the same for a video and for its frames."""
    return scene.name.removesuffix("/")


def _spread(scene: Scene, count: int) -> list[int]:
    return np.linspace(0, len(scene) - 1, min(len(scene), count)).astype(int).tolist()


def _scene_groups(scenes: Sequence[Scene], frames: int, threshold: float) -> np.ndarray:
    """For each scene, the first one of its group, by some visible frames of each."""
    from aeroexp.vision.near_copies.groups import find_groups, view  # scipy is slow to import

    views, owners, paths = [], [], []
    for owner, scene in enumerate(progress(scenes, "near-copies")):
        for number, (visible, _) in enumerate(scene.frames(_spread(scene, frames))):
            views.append(view(visible))
            owners.append(owner)
            paths.append(scene.name if len(scene) == 1 else f"{scene.name}/{number}")
    found = find_groups(np.array(views), [paths], np.full(len(views), ""), threshold)
    scene_of = np.array(owners)
    return scene_of[linked(scene_of, *found)][np.unique(scene_of, return_index=True)[1]]


def landmarks(infrared: np.ndarray, size: int, count: int) -> list[tuple[int, int]]:
    """The corners of the windows of most contrast, apart, and with room to turn if there is any."""
    image = grey(infrared).astype(np.float64)
    bottom, right = image.shape[0] - size, image.shape[1] - size
    top, left = (min(turning_margin(size, 45), last // 2) for last in (bottom, right))
    mean, square = (cv2.blur(power, (size, size), anchor=(0, 0)) for power in (image, image**2))
    merit = (square - mean**2)[top : bottom - top + 1, left : right - left + 1]
    ys, xs = np.ogrid[: merit.shape[0], : merit.shape[1]]
    room = np.full(merit.shape, size)  # the distance to the nearest chosen window, up to `size`
    places = []
    for _ in range(count):
        y, x = np.unravel_index(np.where(room == room.max(), merit, -1).argmax(), merit.shape)
        room = np.minimum(room, np.maximum(abs(ys - y), abs(xs - x)))
        places.append((left + int(x), top + int(y)))
    return places

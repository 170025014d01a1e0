"""Pairs in two folders, partnered by name."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from aeroexp.errors import UserError
from aeroexp.io.depth import Range
from aeroexp.io.files import as_text, files_in, subfolders
from aeroexp.io.images import IMAGE_SUFFIXES, read_image
from aeroexp.io.video import VIDEO_SUFFIXES, frame_size, video_ranges
from aeroexp.provenance.identity import TEST_ROOT
from aeroexp.resources import thread_map
from aeroexp.tasks.development import Selection
from aeroexp.tasks.matching.datasets.pairs import Pairs, Scene, listed_as
from aeroexp.tasks.matching.datasets.scaling import fit_scales
from aeroexp.tasks.matching.datasets.scenes import ImageScene, VideoScene
from aeroexp.tasks.matching.queries import Query
from aeroexp.tasks.subsets import shuffled

Size = tuple[int, int]  # (width, height)
_TRIAL_SCENES = 100  # that a trial reads, or as many as its limit


@dataclass(kw_only=True)
class PairFolder(Pairs):
    """`infrared/a.png` goes with `visible/a.jpg`. Images in a subfolder are one video's frames."""

    root: Path
    infrared: str = "infrared"
    visible: str = "visible"

    _most_scenes: int | None = field(default=None, init=False)
    _tested: "PairFolder | None" = field(default=None, init=False)  # of `test_root`

    def expect_limit(self, limit: int) -> None:
        if not (self.development or self.test):  # those name the scenes to read
            self._most_scenes = max(_TRIAL_SCENES, limit)

    def use_as_test(self, other: Self) -> None:
        if (self.protocol, self.test_on, self.test_share) != ("unseen", "test", Pairs.test_share):
            raise UserError(
                "dataset.test_root is the test, so it needs dataset.protocol=unseen, "
                f"dataset.test_on=test and dataset.test_share at its default, {Pairs.test_share}."
            )
        self._tested = other

    def files(self) -> list[Path]:
        if self._most_scenes:
            own = [path for pair in self._partners()[0].values() for path in pair]
        else:
            own = [path for folder in self._folders() for path in _media_in(folder)]
        return own + (self._tested.files() if self._tested else [])

    def scenes(self) -> list[Scene]:
        return self._scenes_named("") + (
            self._tested._scenes_named(TEST_ROOT) if self._tested else []
        )

    @cached_property
    def _selection(self) -> Selection:
        if not self._tested:
            return super()._selection
        tested = [listed_as(scene) for scene in self._found if scene.name.startswith(TEST_ROOT)]
        return Selection(tested, False, "The test pairs are those of dataset.test_root.")

    def _scenes_named(self, prefix: str) -> list[Scene]:
        pairs, problems = self._partners()
        if problems:
            raise UserError("\n".join(problems))
        scenes: list[Scene] = []
        for name, frames in self._grouped(pairs).items():
            is_video, name = _is_video(frames[0][0]), prefix + name
            scenes.append(VideoScene(name, *frames[0]) if is_video else ImageScene(name, frames))
        return scenes

    def queries(self, items: Iterable[str]) -> Iterator[Query]:
        self.pixel_ranges()  # fitting them gives each scene its own
        return super().queries(items)

    def pixel_ranges(self) -> dict[str, Range]:
        return self._scales[0]

    def describe(self) -> str:
        videos = [s.infrared for s in self._scenes if isinstance(s, VideoScene)]
        deep = ["Each 16-bit video is scaled from its own range."] * any(map(video_ranges, videos))
        return " ".join([super().describe(), *self._scales[1], *deep])

    @cached_property
    def _scales(self) -> tuple[dict[str, Range], list[str]]:
        patches = [patch for patch in self._patches.values() if patch.part == "test"]
        if self.protocol == "known":
            tested = {(patch.scene.name, patch.frame) for patch in patches}
        else:
            scenes = {patch.scene.name: len(patch.scene) for patch in patches}
            tested = {(name, frame) for name, length in scenes.items() for frame in range(length)}
        return fit_scales([s for s in self._scenes if isinstance(s, ImageScene)], tested)

    def problems(self) -> list[str]:
        pairs, problems = self._partners()
        found = dict(zip(pairs.values(), thread_map(self._size_of, pairs.values()), strict=True))
        problems += [message for _, messages in found.values() for message in messages]
        if self.protocol == "known":
            for frames in self._grouped(pairs).values():
                sizes = {found[pair][0]: pair[1] for pair in frames if found[pair][0]}
                if len(sizes) > 1:
                    first, second, *_ = sizes.values()
                    problems.append(
                        f"{first} and {second} differ in size, but under dataset.protocol=known "
                        "they are frames of one video. Use dataset.protocol=unseen for still pairs."
                    )
        return problems + (self._tested.problems() if self._tested else [])

    def _folders(self) -> tuple[Path, Path]:
        """An archive often unpacks to one folder more than is needed."""
        for home in (self.root, *subfolders(self.root)):
            if (home / self.visible).is_dir() and (home / self.infrared).is_dir():
                return home / self.visible, home / self.infrared
        raise UserError(
            f"{self.root} needs the folders {self.infrared}/ and {self.visible}/. If yours have "
            "other names, set dataset.infrared and dataset.visible."
        )

    def _partners(self) -> tuple[dict[str, tuple[Path, Path]], list[str]]:
        """Each name's visible and infrared file, and what is wrong with the rest."""
        folders = self._folders()
        named: dict[str, tuple[list[Path], list[Path]]] = defaultdict(lambda: ([], []))
        for side, folder in enumerate(folders):
            for path in _media_in(folder):
                name = as_text(path.relative_to(folder).with_suffix("").as_posix())
                named[name][side].append(path)
        pairs, problems = {}, []
        for name, (visible, infrared) in named.items():
            if twins := next((side for side in (visible, infrared) if len(side) > 1), None):
                problems.append(f"{twins[0]} and {twins[1]} have the same name. Keep one.")
            elif not (visible and infrared):
                alone, other = (visible + infrared)[0], folders[bool(visible)]
                problems.append(f"{alone} has no partner of the same name in {other}.")
            elif _is_video(visible[0]) != _is_video(infrared[0]):
                problems.append(f"{infrared[0]} and {visible[0]} must both be images, or videos.")
            else:
                pairs[name] = visible[0], infrared[0]
        if self._most_scenes:
            scenes = self._grouped(pairs)
            read = {
                p for name in shuffled(scenes, "limit")[: self._most_scenes] for p in scenes[name]
            }
            pairs = {name: pair for name, pair in pairs.items() if pair in read}
        return pairs, problems if named else [f"{folders[1]} has no images or videos."]

    def _grouped(self, pairs: dict[str, tuple[Path, Path]]) -> dict[str, list[tuple[Path, Path]]]:
        """Each scene's files. The slash keeps a folder `a/` apart from a file `a.mp4`."""
        scenes = defaultdict(list)
        for name, pair in pairs.items():
            folder = name.rpartition("/")[0]
            is_frame = not _is_video(pair[0]) and (folder or self.protocol == "known")
            scenes[f"{folder or '.'}/" if is_frame else name].append(pair)
        return scenes

    def _size_of(self, pair: tuple[Path, Path]) -> tuple[Size | None, list[str]]:
        """The size of a sound pair, or what is wrong with it."""
        sizes, problems = [], []
        for path in pair:
            try:
                sizes.append(_size(path))
            except UserError as error:
                problems.append(str(error))
        problems = problems or list(self._misfits(pair, *sizes))
        return None if problems else sizes[0], problems

    def _misfits(self, pair: tuple[Path, Path], visible: Size, infrared: Size) -> Iterator[str]:
        if visible != infrared:
            yield (
                f"{pair[1]} is {infrared[0]} x {infrared[1]} pixels, but {pair[0]} is "
                f"{visible[0]} x {visible[1]}. A pair must be registered, pixel for pixel."
            )
        elif message := self.too_small(pair[1], *infrared):
            yield message
        if _is_video(pair[0]):
            try:
                len(VideoScene("", *pair))
            except UserError as error:
                yield str(error)


def _media_in(folder: Path) -> list[Path]:
    return files_in(folder, IMAGE_SUFFIXES | VIDEO_SUFFIXES, recursive=True)


def _is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def _size(path: Path) -> Size:
    if _is_video(path):
        return frame_size(path)
    height, width = read_image(path).shape[:2]
    return width, height

"""Sequences on disk: a folder each, with frames or a video, and box files."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import filterfalse, islice
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt

from aeroexp.errors import UserError
from aeroexp.io import depth
from aeroexp.io.files import files_in, subfolders
from aeroexp.io.images import fit_ranges, images_in, read_image, read_mask, unreadable
from aeroexp.io.video import VIDEO_SUFFIXES, frame_count, read_frames, video_ranges
from aeroexp.resources import in_background, read_ahead
from aeroexp.tasks.development import Selection, TestOn, select
from aeroexp.tasks.subsets import shuffled
from aeroexp.tasks.tracking.datasets.annotations import (
    annotated_folders,
    annotation_files,
    read_targets,
)
from aeroexp.tasks.tracking.datasets.base import SequenceDataset, check_names
from aeroexp.tasks.tracking.sequences import Sequence
from aeroexp.tasks.tracking.trials import Protocol

_FRAME_FOLDERS = ("img", "img1", "imgs", "images", "frames", "color")
_ENDINGS = {b"\xff\xd8\xff": b"\xff\xd9", b"\x89PN": b"IEND\xaeB`\x82"}  # by a file's first bytes


@dataclass(frozen=True)
class Footage:
    """One video file, or an image file for each frame."""

    files: list[Path]

    @classmethod
    def at(cls, path: Path) -> "Footage":
        if path.is_file():
            return cls([path])
        inner = [folder for folder in subfolders(path) if folder.name.lower() in _FRAME_FOLDERS]
        videos = files_in(path, VIDEO_SUFFIXES)
        if len(inner or videos) > 1:
            names = ", ".join(found.name for found in inner or videos)
            raise UserError(f"{path} has several sources of frames ({names}). Keep one.")
        if files := (images_in(inner[0]) if inner else []) or videos or images_in(path):
            return cls(files)
        raise UserError(f"{path} has no frames: no video, and no images in it or in its img/.")

    @property
    def is_video(self) -> bool:
        return self.files[0].suffix.lower() in VIDEO_SUFFIXES

    def __len__(self) -> int:
        return frame_count(self.files[0]) if self.is_video else len(self.files)

    @cached_property
    def ranges(self) -> dict[str, depth.Range]:
        """One for all frames of more than 8 bits, so that the scene does not flicker."""
        return video_ranges(self.files[0]) if self.is_video else fit_ranges(self.files)

    def positions(self, first: int, last: int) -> slice:
        """Where frames `first` to `last` are. An image's number is the one in its name."""
        digits = None if self.is_video else re.search(r"\d+$", self.files[0].stem)
        origin = int(digits[0]) if digits else 1
        return slice(max(first - origin, 0), max(last - origin + 1, 0))

    def frames(self, chosen: slice = slice(None)) -> Iterator[np.ndarray]:
        if self.is_video:
            yield from in_background(islice(read_frames(self.files[0]), chosen.start, chosen.stop))
            return
        files, shape, read = self.files[chosen], None, partial(read_image, ranges=self.ranges)
        for path, frame in zip(files, read_ahead(read, files), strict=True):
            if frame.shape != (shape := shape or frame.shape):
                raise UserError(f"{path} is not of the size of the frames before it.")
            yield frame


class SequenceFolder(SequenceDataset):
    """`root` is one sequence, or holds them at any depth."""

    _limit: int | None = None

    def __init__(
        self,
        root: Path,
        protocols: tuple[Protocol, ...] = ("ope",),
        tre_starts: Annotated[int, Field(ge=2)] = 20,
        validation: tuple[str, ...] = (),
        only: tuple[str, ...] = (),
        frame_ranges: dict[str, tuple[PositiveInt, PositiveInt]] | None = None,
        otb_rules: bool = False,
        development: tuple[str, ...] = (),
        test: tuple[str, ...] = (),
        test_on: TestOn = "test",
        attributes: str | None = None,
    ) -> None:
        super().__init__(protocols, tre_starts, validation, attributes)
        self.root, self.only, self.otb_rules = root, only, otb_rules
        self.frame_ranges = frame_ranges or {}
        self.development, self.test, self.test_on = development, test, test_on

    @property
    def tests_on_development_data(self) -> bool:
        return self._selection.on_development

    def expect_limit(self, limit: int) -> None:
        self._limit = limit

    def files(self) -> list[Path]:
        return [
            path
            for folder in self._folders.values()
            for path in (*annotation_files(folder), *Footage.at(folder).files, *_mask_files(folder))
        ]

    def problems(self) -> list[str]:
        """Only doubtful images are decoded, since decoding all would double a run's time."""
        messages = []
        for name, folder in self._folders.items():
            try:
                footage = Footage.at(folder)
                images = _mask_files(folder) + ([] if footage.is_video else footage.files)
                messages += unreadable(filterfalse(_looks_whole, images))
                self._read(name, folder)
            except UserError as error:
                messages.append(str(error))
        return messages

    def describe(self) -> str:
        ranges = {name: Footage.at(folder).ranges for name, folder in self._folders.items()}
        scales = [f"{name} from {depth.described(each)}" for name, each in ranges.items() if each]
        deep = f"Deep frames are scaled: {'; '.join(scales)}." * bool(scales)
        return " ".join(filter(None, [super().describe(), self._selection.note, deep]))

    def sequences(self) -> list[Sequence]:
        return self._sequences

    def _names(self) -> list[str]:
        return list(annotated_folders(self.root))

    @cached_property
    def _sequences(self) -> list[Sequence]:
        return [self._read(name, folder) for name, folder in self._folders.items()]

    @cached_property
    def _folders(self) -> dict[str, Path]:
        """Those that a run reads. Development sequences would only cost it time."""
        used = {*shuffled(self._selection.tested, "limit")[: self._limit], *self.validation}
        return {name: folder for name, folder in self._found.items() if name in used}

    @cached_property
    def _selection(self) -> Selection:
        check_names(self.validation, list(self._found), "validation")
        names = [name for name in self._found if name not in self.validation]
        if not self.only:
            development = [name for name in self.development if name not in self.validation]
            test = [name for name in self.test if name not in self.validation]
            return select(names, development, test, self.test_on)
        # Sequences that are asked for by name are scored, whichever part they are in.
        test_on: TestOn = "all" if self.test_on == "test" else self.test_on
        return select(names, [name for name in names if name in self.development], (), test_on)

    @cached_property
    def _found(self) -> dict[str, Path]:
        folders = annotated_folders(self.root)
        if not folders:
            raise UserError(
                f"There is no sequence in {self.root}. A sequence is a folder with frames or a "
                "video, and groundtruth_rect.txt."
            )
        check_names(self.only, list(folders), "only")
        if self.only:
            return {name: folder for name, folder in folders.items() if name in self.only}
        _refuse_unannotated(self.root, set(folders.values()))
        return folders

    def _read(self, name: str, folder: Path) -> Sequence:
        footage = Footage.at(folder)
        total, ranged = len(footage), self.frame_ranges.get(name)
        tracks = read_targets(name, folder, total)
        if footage.is_video and not ranged and any(len(t.boxes) != total for t in tracks):
            total = sum(1 for _ in footage.frames())  # a trimmed video keeps packets that it hides
        chosen = footage.positions(*ranged) if ranged else slice(None)
        count = len(range(total)[chosen])
        targets = []
        for track in tracks:
            target, boxes = track.name, track.boxes
            boxes = boxes[chosen] if len(boxes) == total else boxes
            if len(boxes) != count:
                raise UserError(
                    f"The sequence {name} has {count} frames but {len(boxes)} boxes for {target}. "
                    f"If only some frames are annotated, say which: "
                    f"+dataset.frame_ranges.{name}=[FIRST,LAST]."
                )
            if np.isnan(boxes).all():
                raise UserError(f"The target {target} of {folder} is absent from every frame.")
            cut = replace(track, boxes=boxes)
            targets.append(cut.with_otb_rules() if self.otb_rules else cut)
        masks = _mask_files(folder)
        mask = partial(_read_mask, masks[chosen] if len(masks) == total else [])
        return Sequence(name, partial(footage.frames, chosen), tuple(targets), mask)


def _refuse_unannotated(folder: Path, annotated: set[Path]) -> None:
    """Footage without boxes is most often a misnamed box file, and must not just drop out."""
    for inner in [] if folder in annotated else subfolders(folder):
        if inner not in annotated and not any(inner in path.parents for path in annotated):
            try:
                Footage.at(inner)
            except UserError:
                continue
            raise UserError(
                f"{inner} has frames but no groundtruth_rect.txt. Add one, or name the sequences "
                "to use in dataset.only."
            )
        _refuse_unannotated(inner, annotated)


def _looks_whole(path: Path) -> bool:
    """Whether it begins and ends as a JPEG or a PNG does."""
    with suppress(OSError, KeyError), path.open("rb") as file:
        ending = _ENDINGS[file.read(3)]
        file.seek(-len(ending), os.SEEK_END)
        return file.read() == ending
    return False


def _mask_files(folder: Path) -> list[Path]:
    return images_in(folder / "masks") if (folder / "masks").is_dir() else []


def _read_mask(files: list[Path], frame: int) -> np.ndarray | None:
    return read_mask(files[frame]) if files else None

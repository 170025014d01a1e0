"""Fewer images of a dataset, class by class."""

from collections import Counter
from functools import cached_property
from itertools import takewhile

import numpy as np

from aeroexp.errors import UserError
from aeroexp.provenance.identity import some
from aeroexp.tasks.classification.protocols import Samples
from aeroexp.tasks.subsets import Classes, Subset, at_most, in_turns


class FewerImages(Subset):
    @cached_property
    def kept(self) -> set[str]:
        kept, known = set(self._training), set(self.classes)
        for part in ("val", "test"):
            asked = {item: of for item, of in self._classes_in(part).items() if known >= set(of)}
            kept |= at_most(self._sizes.limit, asked)
        return kept

    @cached_property
    def classes(self) -> list[str]:
        """A limit below their number leaves some out, unless an image can have several."""
        if self._parts["train"].labels.ndim == 2:
            return self._original.classes
        trained = _counts(self._training)
        return [name for name in self._original.classes if name in trained]

    def part(self, name: str) -> Samples:
        images, labels, units = self._parts[name]
        rows = np.flatnonzero([item.id in self.kept for item in images.items])
        return Samples(images[rows], labels[rows], units[rows])

    def describe(self) -> str:
        notes = [super().describe()]
        if k := self._sizes.train_per_class:
            counts, least = _counts(self._training), self._parts["train"].labels.ndim == 2
            notes.append(
                f"Training uses {len(self._training):,} of the training images, "
                f"{'at least ' * least}{k:,} a class."
            )
            if short := [f"'{name}' ({counts[name]})" for name in self.classes if counts[name] < k]:
                notes.append(f"{len(short)} class(es) have fewer: {some(short, 10)}.")
        if lost := len(self._original.classes) - len(self.classes):
            notes.append(f"The limit leaves out {lost} of the classes.")
        return " ".join(notes)

    @cached_property
    def _training(self) -> Classes:
        classes, k, limit = (
            self._classes_in("train"),
            self._sizes.train_per_class,
            self._sizes.limit,
        )
        if limit == 1:
            raise UserError("dataset.limit=1 leaves one class to train on. Use 2 or more.")
        if k and not limit and k > (most := max(_counts(classes).values())):
            raise UserError(
                f"dataset.train_per_class={k}, but no class has more than {most} training images. "
                "Lower it, or set it to null for all of them."
            )
        if k:
            turns = in_turns(classes, self._seed, "train_per_class")
            classes = {item: classes[item] for _, item in takewhile(lambda t: t[0] <= k, turns)}
        return {item: classes[item] for item in at_most(limit, classes)}

    @cached_property
    def _parts(self) -> dict[str, Samples]:
        return {name: self._original.part(name) for name in ("train", "val", "test")}

    def _classes_in(self, part: str) -> Classes:
        images, labels, _ = self._parts[part]
        names = np.array(self._original.classes)
        present = [names[row == 1] for row in labels] if labels.ndim == 2 else labels[:, None]
        return {item.id: of.tolist() for item, of in zip(images.items, present, strict=True)}


def _counts(classes: Classes) -> Counter[str]:
    return Counter(name for names in classes.values() for name in names)

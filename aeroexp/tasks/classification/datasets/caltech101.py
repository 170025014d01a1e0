"""Caltech-101, as its archive unpacks."""

from dataclasses import dataclass
from pathlib import Path

from aeroexp.tasks.classification.datasets.image_folder import ImageFolder


@dataclass(kw_only=True, eq=False)
class Caltech101(ImageFolder):
    def class_root(self) -> Path:
        """The archive also has a folder of annotations, which is no class."""
        name = "101_ObjectCategories"
        return next(
            (f for f in (self.root / name, *self.root.glob(f"*/{name}")) if f.is_dir()), self.root
        )

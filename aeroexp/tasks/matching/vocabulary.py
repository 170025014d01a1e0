"""Matching's words."""

from aeroexp.tasks.matching.augmentation import PatchRotation
from aeroexp.tasks.metrics import Metric
from aeroexp.tasks.vocabulary import Kind, Vocabulary


def _patch(item: str, unit: str) -> str:
    """`road/45#0` is "road, frame 46, patch 1", since figures count from 1."""
    image, _, patch = item.rpartition("#")
    if not image or not patch.isdecimal():
        return item
    scene, _, frame = image.rpartition("/")
    if scene and frame.isdecimal() and image != unit:
        image = f"{scene.removesuffix('/')}, frame {int(frame) + 1}"
    return f"{image}, patch {int(patch) + 1}"


VOCABULARY = Vocabulary(
    unit="scene",
    kinds={PatchRotation: {"rotation": Kind("Rotation {}°", "Rotation of the patch (degrees)")}},
    own_metrics={
        "variance_in_4": Metric(
            "Variance in four components",
            meaning="the share of the descriptors' variance in their first four principal axes",
        )
    },
    item=_patch,
)

"""A rough sea for any footage: the camera pitches and rolls, anew in every frame."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import Field

from aeroexp.seeding import rng_for
from aeroexp.tasks.tracking.geometry import around, centres
from aeroexp.tasks.tracking.sequences import Sequence, Target


class SeaShake:
    """Shifts and rolls each frame but the first. A box's centre moves along; its size stays."""

    def __init__(
        self,
        shift: Annotated[float, Field(ge=0, le=0.5)] = 0.08,
        roll: Annotated[float, Field(ge=0, le=45)] = 3.0,
        conditions: Annotated[tuple[Literal["clean", "shake"], ...], Field(min_length=1)] = (
            "shake",
        ),
        seed: int = 0,
    ) -> None:
        self.shift, self.roll, self.seed = shift, roll, seed
        self.conditions = tuple(dict.fromkeys(conditions))

    def apply(self, sequence: Sequence, condition: str = "shake") -> Sequence:
        height, width = next(sequence.frames()).shape[:2]
        motions = self.motions(sequence.name, len(sequence), width, height)

        def frames() -> Iterator[np.ndarray]:
            for number, frame in enumerate(sequence.frames()):
                yield _warp(frame, motions[number]) if 0 < number < len(motions) else frame

        def mask(number: int) -> np.ndarray | None:
            still = sequence.mask(number)
            return None if still is None else _warp(still * np.uint8(255), motions[number]) > 127

        targets = tuple(_moved(target, motions) for target in sequence.targets)
        return Sequence(sequence.name, frames, targets, mask)

    def motions(self, name: str, frames: int, width: int, height: int) -> np.ndarray:
        """Each frame's affine map from still to shaken pixels, (frames, 2, 3)."""
        draws = rng_for(self.seed, "shake", name).uniform(-1, 1, (frames, 2))
        draws[0] = 0
        middle = ((width - 1) / 2, (height - 1) / 2)
        motions = np.array([cv2.getRotationMatrix2D(middle, a, 1) for a in draws[:, 1] * self.roll])
        motions[:, 1, 2] += draws[:, 0] * self.shift * height
        return motions


def _warp(image: np.ndarray, motion: np.ndarray) -> np.ndarray:
    # A black border would give trackers an edge that no real camera shows.
    return cv2.warpAffine(image, motion, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def _moved(target: Target, motions: np.ndarray) -> Target:
    moved = np.einsum("nij,nj->ni", motions[:, :, :2], centres(target.boxes)) + motions[:, :, 2]
    return replace(target, boxes=around(moved, target.boxes[:, 2:]))

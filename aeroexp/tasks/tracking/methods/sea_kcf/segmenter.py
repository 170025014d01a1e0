"""The scale module of `sea_kcf`: a box from the product of a colour map and an edge map."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

import cv2
import numpy as np
from pydantic import Field, NonNegativeFloat

from aeroexp.tasks.tracking.methods.edges import bsds_forest, default_forest
from aeroexp.tasks.tracking.methods.kcf import Rate
from aeroexp.tasks.tracking.methods.sea_kcf import segmentation
from aeroexp.vision.edges.boundaries import borders, boundary_f, thin
from aeroexp.vision.patches import Pair, sample_patch, scaled, to_rgb

_SIDE = 64  # of the crop, whatever the target's size and shape
_SMALLEST = 4.0  # pixels on a side of the box
_BOX = np.array([-0.5, -0.5, 0.5, 0.5])


class Maps(NamedTuple):
    crop: np.ndarray
    colours: np.ndarray  # the histograms that were used
    i_a: np.ndarray
    i_b: np.ndarray


@dataclass
class Segmenter:
    """Sides are left, top, right and bottom, from the box's centre, in units of its size."""

    margin: Annotated[float, Field(ge=1.25, le=4)] = 1.6
    a: Annotated[float, Field(gt=0.5, le=1)] = 0.9
    smoothing: Annotated[NonNegativeFloat, Field(le=20)] = 2.0
    histogram_rate: Rate = 0.05
    trim: Annotated[float, Field(ge=0, lt=0.5)] = 0.04
    clutter: Rate = 0.02
    largest_step: Annotated[float, Field(gt=0, lt=0.5)] = 0.15
    size_rate: Rate = 0.4
    centre_rate: Rate = 0.2
    bsds500: Path | None = None
    relative_to_first: bool = True

    def init(self, frame: np.ndarray, centre: Pair, size: Pair) -> None:
        """Note where the segment lies in the given box, which may hold a mast that it lacks."""
        self._colours: np.ndarray | None = None
        sides = self._sides(frame, centre, size)
        self._usual_sides = sides if self.relative_to_first and sides is not None else _BOX

    def propose(self, frame: np.ndarray, centre: Pair, size: Pair) -> tuple[Pair, Pair] | None:
        """A centre and a size, moved towards the segment's; None if there is no clear segment."""
        if (sides := self._sides(frame, centre, size)) is None:
            return None
        steps = np.clip(sides - self._usual_sides, -self.largest_step, self.largest_step)
        low, high = steps.reshape(2, 2) * size
        x, y = centre + self.centre_rate * (low + high) / 2
        w, h = np.clip(size + self.size_rate * (high - low), _SMALLEST, frame.shape[1::-1])
        return (x, y), (w, h)

    def maps(
        self, frame: np.ndarray, centre: Pair, size: Pair, earlier: np.ndarray | None = None
    ) -> Maps:
        """I_a = P1 · P2 and I_b. `earlier` are the histograms of the frames before."""
        crop = to_rgb(self._crop(frame, centre, size))
        codes, box = segmentation.colour_codes(crop), (_SIDE / self.margin,) * 2
        colours = segmentation.histograms(codes, box)
        if earlier is not None:
            colours = earlier + self.histogram_rate * (colours - earlier)
        p1 = segmentation.colour_probability(codes, colours)
        if self.smoothing:
            p1 = segmentation.smoothed(p1, self.smoothing)
        p2 = segmentation.spatial_prior(codes.shape, box, self.a)
        forest = bsds_forest(self.bsds500) if self.bsds500 else default_forest()
        return Maps(crop, colours, p1 * p2, forest.edges(crop))

    def explain(
        self, frame: np.ndarray, centre: Pair, size: Pair, mask: np.ndarray | None
    ) -> dict[str, np.ndarray | float]:
        """The maps and, given the true mask, the boundary F-measure of each one's outline."""
        crop, _, i_a, i_b = self.maps(frame, centre, size)
        shown = {"i_a": i_a, "i_b": i_b, "product": i_a * i_b}
        answer: dict[str, np.ndarray | float] = {"crop": crop, "crop_size": np.array(size)}
        answer |= {name: values.astype(np.float16) for name, values in shown.items()}
        if mask is not None:
            answer["mask"] = truth = self._crop(mask * np.uint8(255), centre, size) > 127
            # I_a marks an area, so its outline is where it falls.
            shown["i_a"] = cv2.morphologyEx(i_a, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
            for name, outline in shown.items():
                answer[f"outline_f_{name}"] = boundary_f([thin(outline)], [borders(truth)[None]])
        return answer

    def _crop(self, image: np.ndarray, centre: Pair, size: Pair) -> np.ndarray:
        return sample_patch(image, centre, scaled(size, self.margin), (_SIDE, _SIDE))

    def _sides(self, frame: np.ndarray, centre: Pair, size: Pair) -> np.ndarray | None:
        _, self._colours, i_a, i_b = self.maps(frame, centre, size, self._colours)
        box = segmentation.outline_box(i_a * i_b, self.trim, self.clutter)
        return None if box is None else (box / _SIDE - 0.5) * self.margin

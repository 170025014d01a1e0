"""KCFDP: Huang, Luo, Wen, Chen and Zhang, BMVC 2015."""

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from aeroexp.tasks.tracking.geometry import overlap
from aeroexp.tasks.tracking.methods.edges import default_forest
from aeroexp.tasks.tracking.methods.kcf import AboveOne, Kcf, Rate
from aeroexp.tasks.tracking.methods.kcfdp.proposals import edge_boxes
from aeroexp.vision.correlation_filters.features import hog_and_colour
from aeroexp.vision.patches import Box, join_box, split_box


@dataclass
class Kcfdp(Kcf):
    """KCF on HOG and colour. The box moves towards any proposal that the filter scores higher."""

    label_sigma: PositiveFloat = 0.06
    learning_rate: Rate = 0.01
    proposal_window: AboveOne = 1.4
    proposals: PositiveInt = 200
    overlaps: tuple[Rate, Rate] = (0.6, 0.9)
    damping: Rate = 0.7

    def init(self, frame: np.ndarray, box: Box) -> None:
        self._centre, self._size = split_box(box)
        self._forest = default_forest()
        self._search = self.search_window(
            frame, self._centre, self._size, hog_and_colour, split_update=True
        )

    def update(self, frame: np.ndarray) -> Box:
        centre, peak = self._search.detect(frame, self._centre, self._size)
        box = np.array(join_box(centre, self._size))
        boxes = edge_boxes(
            frame, centre, self._size, self.proposal_window, self._forest, self.proposals
        )
        iou = overlap(boxes, box)
        boxes = boxes[(self.overlaps[0] < iou) & (iou < self.overlaps[1])]
        scores = [self._search.score(frame, *split_box(proposal)) for proposal in boxes]
        if scores and max(scores) > peak:
            box += self.damping * (boxes[np.argmax(scores)] - box)
        self._centre, self._size = split_box(box.tolist())
        self._search.learn(frame, self._centre, self._size, self.learning_rate)
        return join_box(self._centre, self._size)

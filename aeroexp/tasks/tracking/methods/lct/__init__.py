"""LCT: Ma, Yang, Zhang and Yang, CVPR 2015, with the SVM re-detector of the authors' release."""

import math
from dataclasses import dataclass

import numpy as np
from pydantic import PositiveFloat

from aeroexp.tasks.tracking.methods.dsst import Levels
from aeroexp.tasks.tracking.methods.kcf import AboveOne, Kcf, Rate
from aeroexp.tasks.tracking.methods.lct.sliding_svm import SlidingSvm
from aeroexp.vision.correlation_filters.correlation import KernelFilter
from aeroexp.vision.correlation_filters.features import hog_and_intensities
from aeroexp.vision.correlation_filters.scale_filter import ScaleFilter
from aeroexp.vision.correlation_filters.search_window import SearchWindow, Template
from aeroexp.vision.patches import Box, Pair, join_box, resized, scaled, split_box

_TALL = 2.0  # a target this many times higher than wide is searched for mostly sideways
_TALL_WINDOW = 1.4
_LARGE_SIDE, _LARGE_SHARE, _LARGE_WINDOW = 80, 0.1, 2.0  # pixels; of the frame; over the target
_FIRST_SVM_STEPS = 30


@dataclass
class Lct(Kcf):
    """KCF follows the target, and a long-term filter of the target alone says whether it is there.

    When it is not, an SVM looks for it. Both learn only from frames with a high long-term peak.
    """

    window: AboveOne = 2.8
    kernel_sigma: PositiveFloat = 1.0
    learning_rate: Rate = 0.01
    scales: Levels = 33
    scale_step: AboveOne = 1.02
    lost_below: Rate = 0.25
    trusted_above: Rate = 0.38
    redetection_window: AboveOne = 1.2
    redetection_gain: PositiveFloat = 1.5

    def init(self, frame: np.ndarray, box: Box) -> None:
        self._centre, self._size = split_box(box)
        self._first_size, window = self._size, self._window(frame)
        context = Template.around(
            self._size, window, self.cell, self.template_sides, self.as_released
        )
        columns, rows = (min(int(cells) + 2, 256) for cells in context.target)
        released = (context.target[0] + 2, context.target[1] + 2) if self.as_released else None
        self._search = self._filter(context, windowed=True)
        self._memory = self._filter(
            Template((rows, columns), self.cell, context.target, released), False
        )
        self._margin = (columns / context.target[0], rows / context.target[1])
        steps = (self.scale_step, self.scale_step)
        self._scale = ScaleFilter(
            self._with_margin(), self.scales, steps, math.sqrt(self.scales) / 4
        )
        self._svm = SlidingSvm(self._size, scaled(window, self.redetection_window))
        self._learn(frame, 1.0, svm_steps=_FIRST_SVM_STEPS)

    def update(self, frame: np.ndarray) -> Box:
        size = self._window_size()
        self._centre = self._search.detect(frame, self._centre, size).centre
        confidence = self._memory.detect(frame, self._centre, size).peak
        if confidence < self.lost_below and (found := self._svm.detect(frame, self._centre, size)):
            rival = self._memory.detect(frame, found, size).peak
            if rival > self.redetection_gain * confidence:
                self._centre, confidence = found, rival
        factors = self._scale.detect(frame, self._centre, self._with_margin())
        self._size = resized(self._size, factors, frame)
        self._learn(frame, self.learning_rate, svm_steps=int(confidence > self.trusted_above))
        return join_box(self._centre, self._size)

    def _window(self, frame: np.ndarray) -> Pair:
        width, height = self._size
        if height > _TALL * width:
            return width * self.window, height * _TALL_WINDOW
        share = width * height / (frame.shape[0] * frame.shape[1])
        large = self.as_released and min(width, height) > _LARGE_SIDE and share > _LARGE_SHARE
        return scaled(self._size, _LARGE_WINDOW if large else self.window)

    def _window_size(self) -> Pair:
        """The target's size for all but the scale filter. In the release, it stays the first."""
        return self._first_size if self.as_released else self._size

    def _filter(self, template: Template, windowed: bool) -> SearchWindow:
        sigma = self.label_sigma * template.target_side
        kernel_filter = KernelFilter(
            template.grid,
            sigma,
            self.kernel_sigma,
            self.regularisation,
            windowed=windowed,
            zero_ends=self.as_released,
        )
        return SearchWindow(template, kernel_filter, hog_and_intensities)

    def _with_margin(self) -> Pair:
        return self._size[0] * self._margin[0], self._size[1] * self._margin[1]

    def _learn(self, frame: np.ndarray, rate: float, svm_steps: int) -> None:
        size = self._window_size()
        self._search.learn(frame, self._centre, size, rate)
        self._scale.learn(frame, self._centre, self._with_margin(), rate)
        if svm_steps:
            self._memory.learn(frame, self._centre, size, rate)
            self._svm.learn(frame, self._centre, size, svm_steps)

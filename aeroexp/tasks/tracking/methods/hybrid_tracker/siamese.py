"""NanoTrack's network, run on windows of our choice, with a second opinion from its features."""

import math
import struct
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import as_strided

from aeroexp.tasks.tracking.methods.weights import NANOTRACK_BACKBONE, NANOTRACK_HEAD, read_network
from aeroexp.vision.patches import Pair, sample_patch, to_rgb

_STRIDE = 16  # the network's pixels on a cell's side
_TEMPLATE_CELLS, _PUBLISHED_CELLS = 8, 16  # on a side of the template and of the search window
_TARGET_SIDE = 64  # about the √area at which the network sees a target
_CORE = np.s_[0, :, 2:7, 2:7]  # the template's cells that the target covers
_SQUARING = 0.25  # share of the target's elongation that resampling takes out
_SIMILARITY_GAIN, _SIMILARITY_LEVEL = 16, 0.4  # turn a cosine into log-odds
_DISTANCE_COST, _RESIZE_COST = 3.0, 1.5  # log-odds for a target's side, and for a factor of e
_SAME_BOX = 0.25  # cells whose boxes differ by less are averaged
_UNLIKE, _ALIKE = 0.3, 0.55  # cosines with the first frame
_TEMPLATE_RATE, _FIRST_SHARE = 0.1, 0.45
_OUTPUTS = ["output1", "output2"]

Support = Callable[[np.ndarray], np.ndarray]  # (N, 2) centres to log-odds from other cues


class Proposal(NamedTuple):
    centre: np.ndarray
    growth: np.ndarray  # logarithms of the factors on the width and the height
    evidence: float  # about the log-odds that it is the target
    core: np.ndarray | None  # its features, unless the window cuts them off


class Siamese:
    """The network's boxes have an error that depends on the target. It is measured in the first
    frame, where the box is known, and taken off for as long as the target looks the same.
    """

    def __init__(
        self, weights: Path, frame: np.ndarray, centre: np.ndarray, size: np.ndarray, cells: int
    ) -> None:
        self._weights, self._backbone = weights, read_network(weights, NANOTRACK_BACKBONE)
        self._heads: dict[int, cv2.dnn.Net] = {}
        self._template = self._features(frame, centre, _step(size), _TEMPLATE_CELLS)
        self._first = self._template[_CORE].copy()
        self._error = np.zeros(4)
        own = self.find(frame, centre, size, cells)
        self._error = np.append((own.centre - centre) / size, own.growth)

    def find(
        self,
        frame: np.ndarray,
        centre: np.ndarray,
        size: np.ndarray,
        cells: int,
        support: Support | None = None,
    ) -> Proposal:
        """The likeliest box in a window of `cells` × `cells` around `centre`."""
        step = _step(size)
        features = self._features(frame, centre, step, cells)
        logits, shifts, sizes = self._head(features)
        centres, growth = centre + shifts * step, np.log(sizes * (step / size))
        similarity = _cosines(self._template[_CORE], features[0])
        evidence = logits + _SIMILARITY_GAIN * (similarity - _SIMILARITY_LEVEL)
        scores = evidence - _RESIZE_COST * np.abs(growth - self._error[2:]).sum(axis=1)
        scores -= _DISTANCE_COST / _TARGET_SIDE * np.hypot(*shifts.T)
        best = int(np.argmax(scores + support(centres) if support else scores))

        boxes = np.hstack([(centres - centre) / size, growth])
        same = np.abs(boxes - boxes[best]).max(axis=1) < _SAME_BOX
        votes = np.exp((logits[same] - logits[same].max()) / 2)
        likeness = (_cosines(self._first, features[0])[best] - _UNLIKE) / (_ALIKE - _UNLIKE)
        box = votes @ boxes[same] / votes.sum() - min(max(likeness, 0), 1) * self._error
        row, column = divmod(best, cells)
        whole = min(row, column) >= 2 and max(row, column) < cells - 2
        core = features[0, :, row - 2 : row + 3, column - 2 : column + 3] if whole else None
        return Proposal(centre + box[:2] * size, box[2:], float(evidence[best]), core)

    def learn(self, proposal: Proposal) -> None:
        """The first frame keeps its share of the template, so a mistake can be undone."""
        if proposal.core is not None:
            goal = _FIRST_SHARE * self._first + (1 - _FIRST_SHARE) * proposal.core
            self._template[_CORE] += _TEMPLATE_RATE * (goal - self._template[_CORE])

    def _features(
        self, frame: np.ndarray, centre: np.ndarray, step: np.ndarray, cells: int
    ) -> np.ndarray:
        """(1, channels, cells, cells), of a window with `step` frame pixels to a pixel."""
        side = cells * _STRIDE - 1
        patch = to_rgb(sample_patch(frame, pair(centre), pair(step * side), (side, side)))
        self._backbone.setInput(np.ascontiguousarray(patch.transpose(2, 0, 1)[None], np.float32))
        return self._backbone.forward()

    def _head(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each cell's log-odds, and its box's shift from the window's middle and size."""
        cells = features.shape[-1]
        if cells not in self._heads:
            edit = partial(_with_grid, cells=cells)
            self._heads[cells] = read_network(self._weights, NANOTRACK_HEAD, edit)
        head = self._heads[cells]
        head.setInput(self._template, "input1")
        head.setInput(features, "input2")
        classes, sides = (out[0].reshape(-1, cells**2) for out in head.forward(_OUTPUTS))
        points = (np.indices((cells, cells))[::-1].reshape(2, -1) - cells / 2) * _STRIDE
        before, after = sides[:2], sides[2:]
        return classes[1] - classes[0], (points + (after - before) / 2).T, (before + after).T


def pair(values: np.ndarray) -> Pair:
    x, y = values.tolist()
    return x, y


def _with_grid(head: bytes, cells: int) -> bytes:
    """The head is convolutional, but for reshapes that spell out the published window's grid."""
    published, wanted = (struct.pack("<2q", n, n) for n in (_PUBLISHED_CELLS, cells))
    return head.replace(published, wanted)


def _step(size: np.ndarray) -> np.ndarray:
    """Frame pixels to one of the network's. A template spans the target and its mean side more."""
    stretch = (size / size[::-1]) ** (_SQUARING / 2)
    width, height = pair(size / stretch)
    context = (width + height) / 2
    span = math.sqrt((width + context) * (height + context))
    return stretch * span / (_TEMPLATE_CELLS * _STRIDE - 1)


def _cosines(core: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Between `core` and the block of `features` around each cell, flat."""
    (channels, side, _), cells, rim = core.shape, features.shape[-1], len(core[0]) // 2
    products = np.zeros((side**2, cells + 2 * rim, cells + 2 * rim), np.float32)
    flat = core.reshape(channels, -1).T @ features.reshape(channels, -1)
    products[:, rim:-rim, rim:-rim] = flat.reshape(-1, cells, cells)
    # Each of the core's cells reads its own plane, shifted by its place in the core.
    plane, row, column = products.strides
    strides = (side * plane + row, plane + column, row, column)
    dots = as_strided(products, (side, side, cells, cells), strides).sum(axis=(0, 1))
    energy = cv2.boxFilter(np.square(features).sum(axis=0), -1, (side, side), normalize=False)
    return (dots / np.sqrt(energy * np.square(core).sum() + 1e-12)).ravel()

"""A structured forest for edges (Dollár and Zitnick, PAMI 2015), at a size that trains in seconds.

Each tree maps the channels of a 32 × 32 patch to an edge mask for its middle. To choose a split,
a node's segmentations are mapped to Z, the answers to "are these two pixels in one segment?",
and Z's first principal component sorts them into two classes, whose information gain is plain.
"""

from collections.abc import Sequence

import cv2
import numba
import numpy as np

from aeroexp.vision.edges.boundaries import borders

_MASK = 12  # pixels on a side of the predicted mask
_REACH = 8  # cells of 2 × 2 pixels, from a patch's centre to its side
_CHANNELS = 13  # 3 of colour; at each of two scales, a gradient magnitude and 4 orientations
_PLANES = 2 * _CHANNELS + 1  # each channel sharp and blurred, and zero
_PAIRS = 128  # the dimension of Z
_CANDIDATES = 160  # splits tried at a node
_SPLIT_SAMPLES = 400  # samples that a split is chosen on
_SMALLEST, _DEEPEST = 8, 24

_jit = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")

# An image, with one or more people's segmentations of it, (people, H, W).
Example = tuple[np.ndarray, np.ndarray]


class Forest:
    """`nodes` is int32 (trees, nodes, 8 + words). A node's row holds:

    two places (row, column, plane) in the patch; the threshold for their difference; its first
    child, 0 in a leaf; and a leaf's edge mask, as packed bits.
    """

    def __init__(self, nodes: np.ndarray) -> None:
        self.nodes = nodes
        self._splits = nodes[..., :8].astype(np.int16)
        # The edge pixels of node i's mask are _pixels[_starts[i] : _starts[i + 1]].
        packed = nodes[..., 8:].reshape(-1, nodes.shape[2] - 8).copy().view(np.uint8)
        owners, pixels = np.nonzero(np.unpackbits(packed, axis=1, count=_MASK**2))
        self._starts = np.searchsorted(owners, np.arange(len(packed) + 1)).astype(np.int32)
        self._pixels = np.stack(np.divmod(pixels, _MASK), axis=1).astype(np.uint8)

    def __deepcopy__(self, memo: dict[int, object]) -> "Forest":
        return self  # it never changes, so the copies of a tracker share it

    def edges(self, rgb: np.ndarray) -> np.ndarray:
        """The edge strength of each pixel, from 0 to about 1: float32 (H, W)."""
        height, width = rgb.shape[:2]
        votes = _vote(_planes(rgb), self._splits, self._starts, self._pixels)
        votes = votes[_MASK // 2 : _MASK // 2 + height, _MASK // 2 : _MASK // 2 + width]
        voters = (_MASK // 2) ** 2 * (len(self.nodes) // 2)
        return cv2.GaussianBlur(votes * np.float32(2 / voters), (3, 3), 0)


def train(examples: Sequence[Example], trees: int, patches: int, seed: int = 0) -> Forest:
    """Each tree sees its own `patches`, half of them centred near a boundary."""
    rng = np.random.default_rng(seed)
    stacks = [_planes(image) for image, _ in examples]
    tops = np.cumsum([0] + [len(stack) for stack in stacks])
    planes = np.zeros((tops[-1], max(stack.shape[1] for stack in stacks), _PLANES), np.uint8)
    places, labels = [], []
    count = -(-trees * patches // len(examples))
    for top, stack, (_, segmentations) in zip(tops, stacks, examples, strict=False):
        planes[top : top + len(stack), : stack.shape[1]] = stack
        for segments in segmentations:
            cells, windows = _sample(segments, -(-count // len(segmentations)), rng)
            places.append(cells + np.array([top, 0]))
            labels.append(windows)
    all_places, all_labels = np.concatenate(places), np.concatenate(labels)
    shares = np.array_split(rng.permutation(len(all_places)), trees)
    grown = [_grow(planes, all_places[np.sort(s)], all_labels[np.sort(s)], rng) for s in shares]
    longest = max(map(len, grown))
    return Forest(np.stack([np.pad(tree, ((0, longest - len(tree)), (0, 0))) for tree in grown]))


def _planes(rgb: np.ndarray) -> np.ndarray:
    """The features, at half resolution and with a margin of `_REACH`: uint8 (rows, columns, 27)."""
    height, width = rgb.shape[:2]
    margin = 2 * _REACH
    colour = cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)
    colour = cv2.copyMakeBorder(
        colour, margin, margin + height % 2, margin, margin + width % 2, cv2.BORDER_REFLECT
    )
    half = cv2.resize(colour, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    channels = np.zeros((*half.shape[:2], _CHANNELS), np.uint8)
    channels[..., :3] = half
    _add_gradients(cv2.GaussianBlur(colour, (3, 3), 0), 2, channels, 3)
    _add_gradients(cv2.GaussianBlur(half, (3, 3), 0), 1, channels, 8)
    zero = np.zeros((*half.shape[:2], 1), np.uint8)
    return np.concatenate([channels, cv2.GaussianBlur(channels, (7, 7), 0), zero], axis=2)


@_jit
def _add_gradients(image: np.ndarray, shrink: int, channels: np.ndarray, first: int) -> None:
    """Add the root of the colour gradient's size to plane `first` and to its orientation's."""
    gain = np.float32(14 / shrink**2)
    for y in range(1, image.shape[0] - 1):
        for x in range(1, image.shape[1] - 1):
            xx = yy = xy = np.int32(0)
            for c in range(3):
                weight = 1 if c == 0 else 4  # chroma has a narrow range
                dx = np.int32(image[y, x + 1, c]) - np.int32(image[y, x - 1, c])
                dy = np.int32(image[y + 1, x, c]) - np.int32(image[y - 1, x, c])
                xx, yy, xy = xx + weight * dx * dx, yy + weight * dy * dy, xy + weight * dx * dy
            size = min(int(gain * np.sqrt(np.sqrt(np.float32(xx + yy)))), 255 // shrink**2)
            diagonal = 2 * abs(xy) > abs(xx - yy)
            orientation = 2 + (xy > 0) if diagonal else int(xx > yy)
            channels[y // shrink, x // shrink, first] += size
            channels[y // shrink, x // shrink, first + 1 + orientation] += size


def _sample(segments: np.ndarray, count: int, rng: np.random.Generator) -> Example:
    """Patches' cells (count, 2), and the segments in their middles (count, 12, 12)."""
    near = cv2.dilate(borders(segments).view(np.uint8), np.ones((_MASK - 3,) * 2, np.uint8))
    near = near[::2, ::2] > 0
    sides = [side for side in (np.argwhere(near), np.argwhere(~near)) if len(side)]
    cells = np.concatenate([rng.choice(side, -(-count // len(sides))) for side in sides])
    padded = np.pad(segments.astype(np.uint16), _MASK // 2, mode="edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (_MASK, _MASK))
    return cells, windows[2 * cells[:, 0], 2 * cells[:, 1]]


def _grow(
    planes: np.ndarray, places: np.ndarray, labels: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    first, second = rng.integers(_MASK**2, size=(2, _PAIRS))
    flat = labels.reshape(len(labels), -1)
    z = np.ascontiguousarray(flat[:, first] != flat[:, second])
    features = _feature_pool(rng)
    strides = np.array(planes.strides)
    offsets = np.stack([features[:, :3] @ strides, features[:, 3:] @ strides], axis=1)
    origins, values = places @ strides[:2], planes.reshape(-1)

    rows: list[np.ndarray] = []
    queue = [(rng.permutation(len(z)), 0)]  # breadth first; a node's row is its place in here
    for members, depth in queue:
        row = np.zeros(8 + -(-(_MASK**2) // 32), np.int32)
        rows.append(row)
        sample = z[members[:_SPLIT_SAMPLES]].astype(np.float32)
        sample -= sample.mean(axis=0)
        distances = np.einsum("ij,ij->i", sample, sample)
        if len(members) >= 2 * _SMALLEST and depth < _DEEPEST and distances.any():
            axis = sample[distances.argmax()]
            for _ in range(3):  # power iteration
                axis = (sample @ axis) @ sample
            tried = rng.integers(len(features), size=_CANDIDATES)
            best, threshold, right = _split(
                values, origins[members], offsets[tried], sample @ axis > 0
            )
            if _SMALLEST <= right.sum() <= len(members) - _SMALLEST:
                row[:8] = *features[tried[best]], threshold, len(queue)
                queue += [(members[~right], depth + 1), (members[right], depth + 1)]
                continue
        bits = np.packbits(borders(labels[members[distances.argmin()]]))  # of the medoid
        row[8:].view(np.uint8)[: len(bits)] = bits
    return np.array(rows)


def _feature_pool(rng: np.random.Generator, size: int = 4096) -> np.ndarray:
    """Pairs of places (row, column, plane): a sharp value alone, or a difference in one plane."""
    places = np.clip(np.floor(rng.normal(_REACH, 3, (size, 2, 3))), 0, 2 * _REACH - 1).astype(int)
    places[..., 2] = rng.integers(2 * _CHANNELS, size=(size, 1))
    places[: size // 3, 1, 2] = _PLANES - 1
    return places.reshape(size, 6)


@_jit
def _split(
    values: np.ndarray, origins: np.ndarray, offsets: np.ndarray, classes: np.ndarray
) -> tuple[int, int, np.ndarray]:
    """The candidate and threshold of most information gain on the first samples, whose `classes`
    are given, and which of all the samples it sends right.
    """
    n = len(classes)
    responses = np.empty((len(offsets), n), np.int16)
    for i in range(n):
        for k in range(len(offsets)):
            here, there = values[origins[i] + offsets[k, 0]], values[origins[i] + offsets[k, 1]]
            responses[k, i] = np.int16(here) - np.int16(there)
    xlogx, ones = np.zeros(n + 1), 0
    for i in range(n):
        xlogx[i + 1] = (i + 1) * np.log(i + 1.0)
        ones += classes[i]
    least, best, best_threshold = 1e30, 0, 0
    for k in range(len(offsets)):
        for attempt in range(6):  # the samples are shuffled, so these are random thresholds
            threshold = responses[k, (k + attempt) % n]
            right = right_ones = 0
            for i in range(n):
                right += responses[k, i] > threshold
                right_ones += (responses[k, i] > threshold) & classes[i]
            left, left_ones = n - right, ones - right_ones
            entropy = xlogx[right] - xlogx[right_ones] - xlogx[right - right_ones]
            entropy += xlogx[left] - xlogx[left_ones] - xlogx[left - left_ones]
            if entropy < least and min(left, right) >= _SMALLEST:
                least, best, best_threshold = entropy, k, threshold
    goes_right = np.zeros(len(origins), np.bool_)
    for i in range(len(origins)):
        here, there = values[origins[i] + offsets[best, 0]], values[origins[i] + offsets[best, 1]]
        goes_right[i] = np.int16(here) - np.int16(there) > best_threshold
    return best, best_threshold, goes_right


@_jit
def _vote(
    planes: np.ndarray, splits: np.ndarray, starts: np.ndarray, pixels: np.ndarray
) -> np.ndarray:
    """The sum of the leaves' masks. Neighbouring patches ask alternate halves of the forest."""
    rows, columns = planes.shape[0] - 2 * _REACH, planes.shape[1] - 2 * _REACH
    votes = np.zeros((2 * rows + _MASK, 2 * columns + _MASK), np.float32)
    nodes = np.zeros(columns, np.int32)
    for tree in range(len(splits)):
        split = splits[tree]
        for y in range(rows):
            first = (y + tree) % 2
            for x in range(columns):
                nodes[x] = 0
            moving = True
            while moving:  # a row of patches descends together, so their loads overlap
                moving = False
                for x in range(first, columns, 2):
                    n = np.uint32(nodes[x])
                    if split[n, 7]:
                        here = _value(planes, y + split[n, 0], x + split[n, 1], split[n, 2])
                        there = _value(planes, y + split[n, 3], x + split[n, 4], split[n, 5])
                        nodes[x] = split[n, 7] + (here - there > split[n, 6])
                        moving = True
            for x in range(first, columns, 2):
                leaf = tree * splits.shape[1] + nodes[x]
                for i in range(starts[leaf], starts[leaf + 1]):
                    votes[2 * y + pixels[i, 0], 2 * x + pixels[i, 1]] += 1
    return votes


@_jit
def _value(planes: np.ndarray, y: int, x: int, plane: int) -> np.int16:
    return np.int16(planes[np.uint32(y), np.uint32(x), np.uint32(plane)])  # no wrap-around check

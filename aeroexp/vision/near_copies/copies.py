"""Finding images that are copies of each other: mirrored, turned, re-cropped or re-pasted.

Three steps, each dearer and on fewer pairs:
1. Neighbours by the magnitudes of circular harmonics, which turning and mirroring leave alone.
2. The correlation of band-passed polar images, over all angles and both mirrorings.
3. An affine alignment from that angle, and the correlation of fine detail. Two objects of one
   kind share an outline, and may pass step 2; only copies share their markings and shadows.

A shift defeats steps 1 and 2, so upright pairs with a like layout go to step 3 as well.
"""

import functools
from collections import Counter

import cv2
import numpy as np
from scipy import fft
from scipy.cluster.hierarchy import DisjointSet

from aeroexp.progress import progress
from aeroexp.resources import thread_map
from aeroexp.vision.greyscale import grey
from aeroexp.vision.near_copies.overlap import SAME_SCENE, overlap
from aeroexp.vision.neighbours import nearest_neighbours
from aeroexp.vision.resizing import square

_SIDE = 80
_ZOOMS = (1.0, 0.75)  # each image is seen whole, and by its middle
_RINGS, _ANGLES, _HARMONICS = 12, 96, 20
_NEIGHBOURS = 64
_WORTH_ALIGNING = 0.5  # in step 2
_STRICT = 0.8  # likewise, for a strict search
_RESAVED = 20  # grey levels by which saving an image again may move a pixel
_MISSES, _STRICT_MISSES = 5, 2  # failed alignments after which an image stops asking
_STEPS = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 3e-3)

_CENTRE = (_SIDE - 1) / 2
_RADIUS = np.hypot(*(np.mgrid[:_SIDE, :_SIDE] - _CENTRE)) / _SIDE
_DISC = _RADIUS < 0.42
_FOCUS = np.exp(-((3 * _RADIUS[_DISC]) ** 2))  # a pasted object keeps the middle, not the ground
_POLAR = np.outer(
    np.linspace(0.04, 0.44, _RINGS) * _SIDE, np.exp(2j * np.pi * np.arange(_ANGLES) / _ANGLES)
).astype(np.complex64)
_REMEMBERED = 1024  # images whose filtered forms are kept, since each is in several pairs
_DESCRIPTION = np.dtype(
    [
        ("layout", np.float32, (10, 10)),
        ("spectra", np.complex64, (len(_ZOOMS), _HARMONICS, _RINGS)),
    ]
)


def thumbnail(image: np.ndarray) -> np.ndarray:
    """All that the search needs of an image: its central square, small and grey."""
    side = min(image.shape[:2])
    top, left = (image.shape[0] - side) // 2, (image.shape[1] - side) // 2
    return square(grey(image)[top : top + side, left : left + side], _SIDE)


def describe(thumbnails: np.ndarray) -> np.ndarray:
    """A record for each: what steps 1 and 2 compare."""

    def one(image: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        return square(_band(image, 4, 12), 10), [_harmonics(image, zoom) for zoom in _ZOOMS]

    return np.array(thread_map(one, thumbnails), _DESCRIPTION)


def copy_groups(
    thumbnails: np.ndarray,
    threshold: float,
    *,
    strict: bool = False,
    described: np.ndarray | None = None,
) -> np.ndarray:
    """A number for each thumbnail, shared by those that a chain of copies links.

    `strict` asks for the same pixels or the same texture all over, which a drawn 6 and 9 lack.
    `described` is `describe(thumbnails)`, where several searches share it.
    """
    groups, misses = DisjointSet(range(len(thumbnails))), Counter[int]()
    worth = _STRICT if strict else _WORTH_ALIGNING
    described = describe(thumbnails) if described is None else described
    upright = _upright_candidates(described["layout"], worth)
    turned = _turned_candidates(described["spectra"], worth)
    remembered = functools.lru_cache(_REMEMBERED)
    halved = remembered(lambda row, zoom: _halved(thumbnails[row], zoom))
    detail = remembered(lambda row: _fine_detail(thumbnails[row]))
    for row in progress(np.vstack([upright, turned]), "near-copies"):
        first, second, view, turn = row.tolist()
        if misses[first] >= (_STRICT_MISSES if strict else _MISSES) or groups.connected(
            first, second
        ):
            continue
        image, other, zoom = thumbnails[first], thumbnails[second], _ZOOMS[view]
        laid = _aligned(halved(first, 1.0), halved(second, zoom), other, _first_warp(zoom, turn))
        if laid is not None and (
            _likeness(detail(first), _fine_detail(laid)) >= threshold
            and (not strict or _is_same(image, other, laid))
        ):
            groups.merge(first, second)
        else:
            misses[first] += 1
    return np.array([groups[i] for i in range(len(thumbnails))])


def is_plain(image: np.ndarray) -> bool:
    """Whether two tones explain nearly all of a grey image, as they do a shape or a letter."""
    disc = square(image, _SIDE)[_DISC]  # a turned photograph has blank corners
    level, _ = cv2.threshold(disc, 0, 255, cv2.THRESH_OTSU)
    tones = [tone for tone in (disc[disc > level], disc[disc <= level]) if tone.size]
    return bool(sum(tone.var() * tone.size for tone in tones) <= 0.11 * disc.var() * disc.size)


def _upright_candidates(layouts: np.ndarray, worth: float) -> np.ndarray:
    """Rows (first, second, second's view, turn) by coarse layout, which survives a shift."""
    vectors = np.stack([layouts, layouts[:, :, ::-1]], axis=1).reshape(2 * len(layouts), -1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + np.float32(0.1)
    nearest = nearest_neighbours(vectors, 2)[::2]
    alike = np.vecdot(vectors[::2, None], vectors[nearest]) >= worth
    first, (second, mirrored) = np.nonzero(alike)[0], divmod(nearest[alike], 2)
    return np.column_stack([first, second, 0 * first, mirrored * (_ANGLES + _ANGLES // 2)])


def _turned_candidates(harmonics: np.ndarray, worth: float) -> np.ndarray:
    """Likewise, from steps 1 and 2, likeliest first."""
    views = len(_ZOOMS)
    spectra = np.ascontiguousarray(harmonics).reshape(-1, _HARMONICS, _RINGS)
    signatures = np.sqrt(np.abs(spectra)).reshape(len(spectra), -1)
    signatures -= signatures.mean(axis=0)
    signatures /= np.linalg.norm(signatures, axis=1, keepdims=True) + 1e-12
    rows, peaks = [], []
    for first, others in enumerate(nearest_neighbours(signatures, _NEIGHBOURS)[::views]):
        own = np.stack([spectra[first * views].conj(), spectra[first * views]], axis=-1)
        cross = spectra[others].transpose(1, 0, 2) @ own  # (harmonics, others, mirrored or not)
        scores = fft.irfft(cross.transpose(1, 2, 0), _ANGLES).reshape(-1, 2 * _ANGLES)
        peak = scores.max(axis=1) * _ANGLES / 2
        found = [np.full_like(others, first), *divmod(others, views), scores.argmax(axis=1)]
        rows.append(np.column_stack(found)[peak >= worth])
        peaks.append(peak[peak >= worth])
    return np.vstack(rows)[np.argsort(-np.concatenate(peaks), kind="stable")]


def _harmonics(image: np.ndarray, zoom: float) -> np.ndarray:
    """(harmonics, rings), of unit length."""
    x, y = _CENTRE + zoom * _POLAR.real, _CENTRE + zoom * _POLAR.imag
    polar = cv2.remap(_band(image, 1.5 * zoom, 5 * zoom), x, y, cv2.INTER_LINEAR)
    spectrum = fft.rfft(polar)[:, :_HARMONICS]
    spectrum[:, 0] = 0  # or all round things would be alike
    return spectrum.T / (np.linalg.norm(spectrum) + np.float32(0.1))


def _halved(image: np.ndarray, zoom: float) -> np.ndarray:
    """What an alignment is found on."""
    return _band(square(image, _SIDE // 2), 0.8 * zoom, 3 * zoom)


@functools.cache
def _first_warp(zoom: float, turn: int) -> np.ndarray:
    mirrored, steps = divmod(turn, _ANGLES)
    cos, sin = np.cos(2 * np.pi * steps / _ANGLES), np.sin(2 * np.pi * steps / _ANGLES)
    linear = zoom * np.array([[cos, -sin], [sin, cos]]) * [1, -1 if mirrored else 1]
    shift = (np.eye(2) - linear).sum(axis=1) * (_SIDE / 2 - 1) / 2
    return np.column_stack([linear, shift]).astype(np.float32)


def _aligned(
    target: np.ndarray, source: np.ndarray, image: np.ndarray, warp: np.ndarray
) -> np.ndarray | None:
    """`image`, moved as its halved form `source` must be to lie on `target`."""
    inside = _DISC[::2, ::2].astype(np.uint8)
    try:
        _, warp = cv2.findTransformECCWithMask(
            target, source, inside, np.ones_like(inside), warp.copy(), cv2.MOTION_AFFINE, _STEPS, 1
        )
    except cv2.error:  # its way of saying that the two do not align
        return None
    warp[:, 2] = 2 * warp[:, 2] + 0.5 - warp[:, :2].sum(axis=1) / 2  # from half size to whole
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, warp, (_SIDE, _SIDE), None, flags, cv2.BORDER_REPLICATE)


def _fine_detail(image: np.ndarray) -> np.ndarray:
    return _band(image, 0.7, 1.4)[_DISC] * _FOCUS


def _likeness(a: np.ndarray, b: np.ndarray) -> float:
    """The correlation of two aligned images' fine detail."""
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-9))


def _is_same(first: np.ndarray, second: np.ndarray, laid: np.ndarray) -> bool:
    if cv2.absdiff(first, second).max() <= _RESAVED:
        return True
    return not is_plain(first) and overlap(first, laid) >= SAME_SCENE


def _band(image: np.ndarray, fine: float, coarse: float) -> np.ndarray:
    values = image.astype(np.float32)
    return cv2.GaussianBlur(values, (0, 0), fine) - cv2.GaussianBlur(values, (0, 0), coarse)

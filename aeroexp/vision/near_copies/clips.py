"""Finding the files that are frames of one clip.

Names only say which files to compare, since unrelated photographs are numbered in a row too.
Neighbours of one size are frames if they overlap or, where frames lie too far apart for that, if
a long run of them is much closer in colour than class-mates usually are.
"""

import functools
import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from natsort import natsort_keygen
from scipy.cluster.hierarchy import DisjointSet

from aeroexp.vision.components import linked
from aeroexp.vision.near_copies.copies import is_plain
from aeroexp.vision.near_copies.overlap import SAME_SCENE, overlap_of, spectrum

_SOME_OVERLAP, _CLEAR_OVERLAP = 0.06, 0.1
_TINY = 32  # pixels a side
_OVERLAP_RUN, _COLOUR_RUN = 3, 5  # links in a row, which chance does not give
_SAMPLE = 32  # class-mates that show what is usual
_COUNTERS = (r"(?i)(?<=frame)[ _-]*\d+", r"\d+(?=[^\d/]*$)")  # the first that a name has
_NAMED_CLIP = r"(?i)(?<![a-z])(?:(?:clip|vid|video|seq|sequence)[ _-]*\d|(?:mp4|avi|mov)(?![a-z]))"


def clip_groups(
    views: np.ndarray, paths: Sequence[Sequence[str]], labels: np.ndarray, fixed_camera: bool
) -> np.ndarray:
    """For each view (see `groups.view`), the position of the first frame of its clip.

    `paths` has one or more lists of the files' paths. Later ones leave out folders, such as the
    class's, across which a clip may run.
    """
    some_overlap, usual_distance = _usual(views, labels)
    series = np.array([_series(path) for path in paths[0]])
    clips, scores = DisjointSet(range(len(views))), dict[tuple[int, int], float]()
    follows = np.zeros(len(views), bool)
    for order in _orders(paths, labels):
        first, second = order[:-1], order[1:]
        same_size = (views["size"][first] == views["size"][second]).all(axis=1)
        pairs = list(zip(first.tolist(), second.tolist(), strict=True))
        new = [pairs[i] for i in np.flatnonzero(same_size) if pairs[i] not in scores]
        scores.update(zip(new, _overlaps(views["whole"], new), strict=True))
        shared = np.array([scores.get(pair, 0) for pair in pairs])
        distance = np.linalg.norm(views["colours"][first] - views["colours"][second], axis=1)
        usual = np.minimum(usual_distance[first], usual_distance[second])
        close = same_size & (2 * distance < usual)
        overlaps = shared >= np.maximum(some_overlap[first], some_overlap[second])
        joined = (
            (shared >= SAME_SCENE)
            | _in_runs(overlaps, _OVERLAP_RUN)
            | _in_runs(overlaps | close, _COLOUR_RUN)
        )
        for i in np.flatnonzero(joined):
            clips.merge(*pairs[i])
        follows[second[(joined | overlaps | close) & (series[first] == series[second])]] = True
    runs = np.array([clips[i] for i in range(len(views))])
    if fixed_camera and np.mean(np.bincount(runs)[runs] > _OVERLAP_RUN) > 0.5:
        runs = linked(runs, series)  # footage, in which a cut cannot be told from a lull
    return linked(runs, _whole_series(views, paths[0], labels, follows))


def _overlaps(images: np.ndarray, pairs: Sequence[tuple[int, int]]) -> list[float]:
    """Pairs that follow each other share images, whose spectra are taken once."""

    spectra = functools.lru_cache(_SAMPLE)(lambda row: spectrum(images[row]))
    return [overlap_of(spectra(a), spectra(b), images.shape[1]) for a, b in pairs]


def _series(path: str) -> str:
    """The path without its suffix and frame number: `a/clip3_frame#` for `a/clip3_frame12.jpg`."""
    folder, _, name = re.sub(r"\.[A-Za-z]\w{1,3}$", "", path).rpartition("/")
    counter = next((counter for counter in _COUNTERS if re.search(counter, name)), "$")
    return f"{folder}/{re.sub(counter, '#', name, count=1)}"


def _orders(paths: Sequence[Sequence[str]], labels: np.ndarray) -> Iterator[np.ndarray]:
    """The orders in which a clip's frames may follow each other."""
    natural = functools.cache(natsort_keygen())
    for names in map(pd.Series, paths):
        names = names.drop_duplicates(keep=False)
        series = names.map(_series)
        for keys in ([names], [series, names], [labels[names.index], series, names]):
            rows = list(zip(*(map(natural, key.tolist()) for key in keys), strict=True))
            yield names.index.to_numpy()[sorted(range(len(rows)), key=rows.__getitem__)]


def _usual(views: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each view, an overlap that mere class-mates lack, and their distance in colour."""
    overlaps, distances = np.zeros(len(views)), np.zeros(len(views))
    for rows in pd.Series(labels).groupby(labels).indices.values():
        places = np.linspace(0, len(rows) - 1, min(len(rows), _SAMPLE)).astype(int)
        sample = views["whole"][rows[places]]
        far = _overlaps(sample, list(enumerate(np.roll(range(len(sample)), len(sample) // 2))))
        # Digits and shapes overlap in any order. In photographs, that means one long clip.
        is_simple = (
            np.median(views["size"][rows]) < _TINY or np.mean(list(map(is_plain, sample))) > 0.5
        )
        most = SAME_SCENE if is_simple else _CLEAR_OVERLAP
        overlaps[rows] = np.clip(2 * np.quantile(far, 0.9), _SOME_OVERLAP, most)
        colours = views["colours"][rows]
        to_sample = [np.linalg.norm(colours - other, axis=1) for other in colours[places]]
        # Below the median, or two breeds in a class would pass for two clips.
        distances[rows] = np.quantile(to_sample, 0.4, axis=0)
    return overlaps, distances


def _in_runs(links: np.ndarray, length: int) -> np.ndarray:
    run = np.cumsum(~links)
    return links & (np.bincount(run, links)[run] >= length)


def _whole_series(
    views: np.ndarray, paths: Sequence[str], labels: np.ndarray, follows: np.ndarray
) -> np.ndarray:
    """A series of one size is a clip, gaps and all, if its name or most of its files say so."""
    series = pd.Series([_series(path) for path in paths])
    files = pd.DataFrame({"follows": follows, "size": list(map(str, views["size"].tolist()))})
    by_series = files.groupby(series)
    is_long = by_series["size"].transform("size") > 2
    # The only series in a class's folder may run through many clips.
    homes = [
        (f"/{path}".partition(f"/{label}/")[0] if f"/{label}/" in f"/{path}" else "") + label
        for path, label in zip(paths, labels, strict=True)
    ]
    siblings = series.where(is_long).groupby(np.array(homes)).transform("nunique")
    of_frames = series.str.contains("frame#", case=False)
    is_clip = (
        series.str.contains(_NAMED_CLIP)
        | (of_frames & (siblings > 1))
        | ((by_series["follows"].transform("mean") > 0.5) & (siblings > 2))
    ) & (by_series["size"].transform("nunique") == 1)
    return np.where(is_clip, pd.factorize(series)[0], -1 - np.arange(len(series)))

"""What the parts of `sea_kcf` see: EM's iterations, the horizon, and the segmentation's maps."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import cv2
import numpy as np
from matplotlib.figure import Figure

from aeroexp.tasks.drawing import NothingToDraw, RunView, contact_sheet, grouped, outlined
from aeroexp.tasks.tracking.exhibits import Place, fetch, find
from aeroexp.tasks.tracking.methods.sea_kcf.horizon import SIDE, boundary

_ITERATIONS = 5  # shown, before the last
_BRIGHTEST = 230  # a white sky would merge with the page


def em_iterations(runs: Sequence[RunView]) -> Figure:
    samples = []
    for place, exhibit in _explained(runs, "posteriors"):
        scene, posteriors = exhibit("scene"), exhibit("posteriors")
        samples.append((place.target, scene))
        for number in range(_ITERATIONS):
            if number < len(posteriors):
                samples.append((f"iteration {number + 1}", _like(scene, 1 - posteriors[number])))
            else:
                samples.append(("", np.full_like(scene, 255)))
        samples.append((f"last: iteration {len(posteriors)}", _like(scene, 1 - posteriors[-1])))
    return contact_sheet(samples, columns=_ITERATIONS + 2, size=1.4)


def horizons(runs: Sequence[RunView]) -> Figure:
    samples, lines = [], []
    for place, exhibit in _explained(runs, "posteriors"):
        scene, sea = exhibit("scene"), exhibit("posteriors")[-1] > 0.5
        rows = boundary(sea)
        lines.append(exhibit("line") * len(scene))
        samples += [
            (place.target, scene),
            ("sky and sea", _like(scene, ~sea)),
            ("boundary", _like(scene, (np.arange(SIDE)[:, None] == rows) & (rows > 0))),
            ("no horizon" if np.isnan(lines[-1]).any() else "fitted line", scene),
        ]
    figure = contact_sheet(samples, columns=4, size=2.2)
    for axes, line in zip(figure.axes[3::4], lines, strict=True):
        axes.plot(axes.get_xlim(), line - 0.5, scalex=False, scaley=False, **outlined("red"))
    return figure


def segmentations(runs: Sequence[RunView]) -> Figure:
    samples = []
    for place, exhibit in _explained(runs, "product"):
        width, height = exhibit("crop_size")
        crop = cv2.resize(exhibit("crop"), (128, round(128 * np.clip(height / width, 0.3, 1.5))))
        samples.append((place.target, crop))
        try:
            samples.append(("true mask", _like(crop, exhibit("mask"))))
        except KeyError:
            samples.append(("no true mask", np.full_like(crop, 255)))
        for name, caption in (("i_a", "colour, Ia"), ("i_b", "edges, Ib"), ("product", "Ia · Ib")):
            values = exhibit(name).astype(np.float32)
            samples.append((caption, _like(crop, values / max(values.max(), 1e-6))))
    return contact_sheet(samples, columns=5, size=1.6)


def _explained(
    runs: Sequence[RunView], kind: str
) -> Iterator[tuple[Place, Callable[[str], np.ndarray]]]:
    """For each dataset, the places of the first run that has such exhibits, and their reader."""
    found = [
        next((r for r in own if find(r.exhibits, kind)), None)
        for own in grouped(runs, "dataset").values()
    ]
    if not any(found):
        raise NothingToDraw("It needs a run of sea_kcf with that part switched on.")
    for run in filter(None, found):
        for place in find(run.exhibits, kind):
            yield place, partial(fetch, run.exhibits, place=place)


def _like(picture: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A map from 0 to 1 as a grey picture of the same size as another."""
    levels = np.rint(_BRIGHTEST * values.astype(np.float32)).astype(np.uint8)
    return cv2.merge(
        [cv2.resize(levels, picture.shape[1::-1], interpolation=cv2.INTER_NEAREST)] * 3
    )

"""Using a matcher on new files, and looking over a dataset."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd

from aeroexp.errors import UserError
from aeroexp.io.encoded import decoded, encoded
from aeroexp.io.images import images_in, read_image, unreadable, write_image
from aeroexp.io.tables import write_csv
from aeroexp.progress import progress
from aeroexp.tasks.base import Inspection
from aeroexp.tasks.matching.match import Match, locate, search_range
from aeroexp.vision.greyscale import grey
from aeroexp.vision.resizing import square

_SHEET, _EXAMPLES = 12, 3  # pairs
_COPY = 0.98  # the correlation of two thumbnails that show the same view
_BOX = (255, 200, 0)


def predict(method: Any, source: Path, output: Path, *, reference: str) -> list[Path]:
    """Locate a patch, or all those below a folder, in the image `reference`.

    Writes `matches.csv` and `matches.png` in `output`, or beside it if it names a CSV file.
    """
    scene = Path(reference).expanduser()
    table = output if output.suffix.lower() == ".csv" else output / "matches.csv"
    picture = table.with_suffix(".png")
    paths = images_in(source, recursive=True) if source.is_dir() else [source]
    if picture.resolve() in {path.resolve() for path in (scene, *paths)}:
        raise UserError(f"The picture {picture} would replace an input. Name another --output.")
    if source.is_dir():
        paths = [path for path in paths if path.resolve() != scene.resolve()]
    if not paths:
        raise UserError(f"There are no patches in {source}.")
    if problems := unreadable([scene, *paths]):
        raise UserError("\n".join(problems))

    image = read_image(scene)
    drawn, rows = image.copy(), []
    for path in progress(paths, "patches"):
        patch = read_image(path, stretch=True)
        found = _located(method, image, patch, str(path))
        _outline(drawn, found, patch.shape[1::-1])
        name = path.relative_to(source if source.is_dir() else source.parent).as_posix()
        rows.append({"path": name, **_columns(found)})
    write_csv(pd.DataFrame(rows).round(3), table)
    write_image(picture, drawn)
    return [table, picture]


def serve(method: Any, inputs: pd.DataFrame) -> pd.DataFrame:
    """`inputs` has columns `reference` and `patch`: image files, as bytes or in base64."""
    if inputs.empty or not {"reference", "patch"} <= set(inputs):
        raise UserError("The input needs columns `reference` and `patch`, with image files' bytes.")
    rows = []
    for row, (reference, patch) in enumerate(
        zip(inputs["reference"], inputs["patch"], strict=True)
    ):
        images = decoded(reference, "reference", row), decoded(patch, "patch", row, stretch=True)
        rows.append(_columns(_located(method, *images, f"Row {row}")))
    return pd.DataFrame(rows)


def example_inputs(dataset: Any) -> pd.DataFrame:
    queries = dataset.queries(dataset.items("test")[:_EXAMPLES])
    rows = [(encoded(query.visible), encoded(query.patch())) for query in queries]
    return pd.DataFrame(rows, columns=["reference", "patch"])


def inspect(dataset: Any) -> Inspection:
    splits = dataset.splits()
    counts = splits.groupby("part").agg(scenes=("unit", "nunique"), patches=("item", "size"))
    firsts = splits.drop_duplicates("unit")
    samples, thumbnails = [], {}
    for query in dataset.queries(firsts["item"]):
        thumbnails[query.unit] = square(grey(query.visible), 16).ravel()
        if len(thumbnails) <= _SHEET:
            samples.append((f"{query.unit}\nvisible", square(query.visible, 160)))
            samples.append((f"{query.unit}\ninfrared", square(query.infrared, 160)))
    tested = set(firsts.loc[firsts["part"] == "test", "unit"])
    return Inspection(counts.reset_index(), _copies(thumbnails, tested), samples)


def _copies(thumbnails: dict[str, np.ndarray], tested: set[str]) -> list[str]:
    """A warning for each test scene that looks like one that is trained or tuned on."""
    names = list(thumbnails)
    views = np.array(list(thumbnails.values()), np.float32)
    views -= views.mean(axis=1, keepdims=True)
    views /= np.linalg.norm(views, axis=1, keepdims=True) + 1e-6
    is_test = np.array([name in tested for name in names])
    warnings = []
    for index in np.flatnonzero(is_test):
        likeness = np.where(is_test, 0, views @ views[index])
        if likeness.max() > _COPY:
            warnings.append(
                f"The test scene {names[index]} is nearly a copy of {names[likeness.argmax()]}, "
                "which is trained or tuned on. Put both in one subfolder to keep them together."
            )
    return warnings


def _located(method: Any, reference: np.ndarray, patch: np.ndarray, name: str) -> Match:
    try:
        search_range(reference, patch)
        return locate(method, reference.copy(), patch)
    except UserError as error:
        raise UserError(f"{name}: {error}") from error


def _columns(found: Match) -> dict[str, float]:
    return {"x": found[0], "y": found[1], "confidence": found.confidence, "angle": found.angle}


def _outline(image: np.ndarray, found: Match, size: tuple[int, ...]) -> None:
    centre = (found[0] + (size[0] - 1) / 2, found[1] + (size[1] - 1) / 2)
    corners = cv2.boxPoints((centre, size, -float(np.nan_to_num(found.angle))))
    thickness = max(2, max(image.shape) // 500)
    cv2.polylines(image, [np.rint(corners).astype(np.int32)], True, _BOX, thickness, cv2.LINE_AA)

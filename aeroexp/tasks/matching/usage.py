"""Using a matcher on new files, and looking over a dataset."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from aeroexp.errors import UserError
from aeroexp.io.depth import Ranges
from aeroexp.io.encoded import encoded, files_of
from aeroexp.io.files import as_text
from aeroexp.io.images import Source, images_in, read_image, unreadable, write_image
from aeroexp.io.tables import write_csv
from aeroexp.progress import progress
from aeroexp.tasks.base import Inspection
from aeroexp.tasks.matching.datasets.scaling import of_side
from aeroexp.tasks.matching.match import Match, is_flat, locate, search_range
from aeroexp.tasks.matching.protocols import Dataset, Matcher
from aeroexp.vision.resizing import square

_SHEET, _EXAMPLES = 12, 3  # pairs
_BOX = (255, 200, 0)


def predict(
    method: Matcher, source: Path, output: Path, ranges: Ranges | None = None, *, reference: str
) -> list[Path]:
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

    image = _read(scene, ranges, "visible")
    drawn, rows = image.copy(), []
    for path in progress(paths, "patches"):
        patch = _read(path, ranges, "infrared")
        found = _located(method, image, patch, str(path))
        _outline(drawn, found, patch.shape[1::-1])
        name = path.relative_to(source if source.is_dir() else source.parent).as_posix()
        rows.append({"path": as_text(name), **_columns(found)})
    write_csv(pd.DataFrame(rows).round(3), table)
    write_image(picture, drawn)
    return [table, picture]


def serve(method: Matcher, inputs: pd.DataFrame, ranges: Ranges | None = None) -> pd.DataFrame:
    """`inputs` has columns `reference` and `patch`: image files, as bytes or in base64."""
    if inputs.empty or not {"reference", "patch"} <= set(inputs):
        raise UserError("The input needs columns `reference` and `patch`, with image files' bytes.")
    rows = []
    pairs = zip(files_of(inputs, "reference"), files_of(inputs, "patch"), strict=True)
    for row, (reference, patch) in enumerate(pairs):
        images = _read(reference, ranges, "visible"), _read(patch, ranges, "infrared")
        rows.append(_columns(_located(method, *images, f"Row {row}")))
    return pd.DataFrame(rows)


def example_inputs(dataset: Dataset) -> pd.DataFrame:
    queries = dataset.queries(dataset.items("test")[:_EXAMPLES])
    rows = [(encoded(query.visible), encoded(query.patch())) for query in queries]
    return pd.DataFrame(rows, columns=["reference", "patch"])


def inspect(dataset: Dataset) -> Inspection:
    splits = dataset.splits()
    counts = splits.groupby("part").agg(scenes=("unit", "nunique"), patches=("item", "size"))
    firsts = splits.drop_duplicates("unit")
    samples = []
    for query in dataset.queries(firsts["item"][:_SHEET]):
        samples.append((f"{query.unit}\nvisible", square(query.visible, 160)))
        samples.append((f"{query.unit}\ninfrared", square(query.infrared, 160)))
    return Inspection(counts.reset_index(), [], samples)


def _read(source: Source, ranges: Ranges | None, side: str) -> np.ndarray:
    """By the run's range, as its method saw them, unless that would leave the image flat."""
    image = read_image(source, of_side(ranges, side), stretch=True)
    return read_image(source, stretch=True) if is_flat(image) else image


def _located(method: Matcher, reference: np.ndarray, patch: np.ndarray, name: str) -> Match:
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

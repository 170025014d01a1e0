"""Using a fitted classifier on new files, and looking over a dataset."""

from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from aeroexp.errors import UserError
from aeroexp.io.depth import Ranges
from aeroexp.io.encoded import encoded, files_of
from aeroexp.io.files import as_text
from aeroexp.io.images import Source, images_in, read_image, unreadable
from aeroexp.io.tables import write_csv
from aeroexp.tasks.base import Inspection
from aeroexp.tasks.classification.datasets.base import PARTS
from aeroexp.tasks.classification.exhibits import evenly
from aeroexp.tasks.classification.images import Images, Item
from aeroexp.tasks.classification.metrics import SCORE
from aeroexp.tasks.classification.protocols import Classifier, Dataset
from aeroexp.tasks.classification.scoring import classify
from aeroexp.vision.resizing import square

_SHEET, _EXAMPLES = 36, 4  # images
_IMBALANCE = 10


def predict(
    method: Classifier, source: Path, output: Path, ranges: Ranges | None = None
) -> list[Path]:
    """Label an image, or all those below a folder, into `output` or `output/predictions.csv`."""
    paths = images_in(source, recursive=True) if source.is_dir() else [source]
    if not paths:
        raise UserError(f"There are no images in {source}.")
    try:
        table = _labelled(method, paths, ranges)
    except UserError as error:
        raise UserError("\n".join(unreadable(paths)) or str(error)) from error
    top = source if source.is_dir() else source.parent
    table.insert(0, "path", [as_text(path.relative_to(top).as_posix()) for path in paths])
    target = output if output.suffix.lower() == ".csv" else output / "predictions.csv"
    write_csv(table, target)
    return [target]


def serve(method: Classifier, inputs: pd.DataFrame, ranges: Ranges | None = None) -> pd.DataFrame:
    """`inputs` has a column `image`: the bytes of an image file, or those in base64."""
    if "image" not in inputs or inputs.empty:
        raise UserError("The input needs a column `image`, with the bytes of an image file.")
    return _labelled(method, files_of(inputs, "image"), ranges)


def example_inputs(dataset: Dataset) -> pd.DataFrame:
    """Test images, and blends of two, on which a method is in doubt and a change in it shows."""
    test = dataset.part("test").images
    images = list(test[evenly(len(test), _EXAMPLES)])
    images += [a // 2 + cv2.resize(b, a.shape[1::-1]) // 2 for a, b in pairwise(images)]
    return pd.DataFrame({"image": list(map(encoded, images))})


def inspect(dataset: Dataset) -> Inspection:
    parts = {name: found for name in PARTS if len((found := dataset.part(name)).labels)}
    classes = np.array(dataset.classes)
    present = {
        name: part.labels == 1 if part.labels.ndim == 2 else part.labels[:, None] == classes
        for name, part in parts.items()
    }
    counts = pd.DataFrame(
        {"class": classes, **{name: p.sum(axis=0) for name, p in present.items()}}
    )
    warnings, sizes = [], counts.set_index("class")["train"]
    if sizes.max() > _IMBALANCE * sizes.min():
        warnings.append(
            f"The classes are unbalanced: '{sizes.idxmax()}' has {sizes.max()} training images and "
            f"'{sizes.idxmin()}' {sizes.min()}. Prefer balanced_accuracy to accuracy."
        )
    samples = [
        (", ".join(classes[present["train"][i]]), square(parts["train"].images[i], 128))
        for i in evenly(len(parts["train"].images), _SHEET)
    ]
    return Inspection(counts, warnings, samples)


def _labelled(method: Classifier, files: Iterable[Source], ranges: Ranges | None) -> pd.DataFrame:
    items = (Item(str(i), None, partial(read_image, f, ranges or {})) for i, f in enumerate(files))
    predicted, scores = classify(method, Images(items))
    table = pd.DataFrame(scores, columns=[f"{SCORE}{name}" for name in method.classes_])
    table.insert(0, "predicted", predicted.astype(str))
    return table

"""Using a fitted classifier on new files, and looking over a dataset."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aeroexp.errors import UserError
from aeroexp.io.encoded import decoded, encoded
from aeroexp.io.images import images_in, read_image, unreadable
from aeroexp.io.tables import write_csv
from aeroexp.tasks.base import Inspection
from aeroexp.tasks.classification.datasets.base import PARTS
from aeroexp.tasks.classification.exhibits import evenly
from aeroexp.tasks.classification.images import Images, Item
from aeroexp.tasks.classification.metrics import SCORE
from aeroexp.tasks.classification.scoring import classify
from aeroexp.vision.resizing import square

_SHEET, _EXAMPLES = 36, 4  # images
_IMBALANCE = 10


def predict(method: Any, source: Path, output: Path) -> list[Path]:
    """Label an image, or all those below a folder, into `output` or `output/predictions.csv`."""
    paths = images_in(source, recursive=True) if source.is_dir() else [source]
    if not paths:
        raise UserError(f"There are no images in {source}.")
    try:
        table = _labelled(method, (Item(str(p), None, partial(read_image, p)) for p in paths))
    except UserError as error:
        raise UserError("\n".join(unreadable(paths)) or str(error)) from error
    top = source if source.is_dir() else source.parent
    table.insert(0, "path", [path.relative_to(top).as_posix() for path in paths])
    target = output if output.suffix.lower() == ".csv" else output / "predictions.csv"
    write_csv(table, target)
    return [target]


def serve(method: Any, inputs: pd.DataFrame) -> pd.DataFrame:
    """`inputs` has a column `image`: the bytes of an image file, or those in base64."""
    if "image" not in inputs or inputs.empty:
        raise UserError("The input needs a column `image`, with the bytes of an image file.")
    cells = enumerate(inputs["image"])
    return _labelled(
        method, (Item(str(i), None, partial(decoded, cell, "image", i)) for i, cell in cells)
    )


def example_inputs(dataset: Any) -> pd.DataFrame:
    images = dataset.part("test").images
    return pd.DataFrame({"image": [encoded(images[i]) for i in evenly(len(images), _EXAMPLES)]})


def inspect(dataset: Any) -> Inspection:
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


def _labelled(method: Any, items: Iterable[Item]) -> pd.DataFrame:
    predicted, scores = classify(method, Images(items))
    table = pd.DataFrame(scores, columns=[f"{SCORE}{name}" for name in method.classes_])
    table.insert(0, "predicted", predicted.astype(str))
    return table

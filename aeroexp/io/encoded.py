"""Images in a table's cells, which is how an exported model gets them."""

import base64
import io

import numpy as np
import pandas as pd
from PIL import Image

from aeroexp.errors import UserError
from aeroexp.io.decoding import may_be_deep


def encoded(image: np.ndarray) -> str:
    """A JPEG file in base64, small enough to keep a few with every run."""
    file = io.BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=90)
    return base64.b64encode(file.getvalue()).decode()


def files_of(inputs: pd.DataFrame, column: str) -> list[bytes]:
    """The content of the image file in each cell, which holds it as bytes or in base64."""
    contents = []
    for row, cell in enumerate(inputs[column]):
        try:
            contents.append(base64.b64decode(cell) if isinstance(cell, str) else bytes(cell))
            may_be_deep(io.BytesIO(contents[-1]))
        except (TypeError, ValueError, OSError) as error:
            raise UserError(
                f"Row {row} of `{column}` is no image file, as bytes or base64."
            ) from error
    return contents

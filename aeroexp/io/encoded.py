"""Images in a table's cells, which is how an exported model gets them."""

import base64
import io
from pathlib import Path
from typing import cast

import numpy as np
from PIL import Image

from aeroexp.errors import UserError
from aeroexp.io.images import read_image


def encoded(image: np.ndarray) -> str:
    """A PNG file in base64."""
    file = io.BytesIO()
    Image.fromarray(image).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


def decoded(cell: bytes | str, column: str, row: int, *, stretch: bool = False) -> np.ndarray:
    """From the bytes of an image file, or those in base64. `stretch` is as for `read_image`."""
    try:
        content = base64.b64decode(cell) if isinstance(cell, str) else cell
        return read_image(cast(Path, io.BytesIO(content)), stretch=stretch)
    except (TypeError, ValueError, UserError) as error:
        raise UserError(f"Row {row} of `{column}` is no image file, as bytes or base64.") from error

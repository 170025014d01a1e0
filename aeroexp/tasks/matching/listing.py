"""Where a matcher found each patch, the furthest misses first."""

import numpy as np
import pandas as pd

from aeroexp.io.thumbnails import as_jpeg
from aeroexp.tasks.drawing import RunView
from aeroexp.tasks.listing import Listing, condition_column
from aeroexp.tasks.matching.exhibits import misses
from aeroexp.tasks.matching.metrics import TOLERANCE_PX
from aeroexp.tasks.matching.vocabulary import VOCABULARY


def listing(run: RunView) -> Listing:
    rows = run.predictions.sort_values(
        "error_px", ascending=False, kind="stable", na_position="first"
    )

    def places(x: str, y: str) -> list[str]:
        return [f"{a:.0f}, {b:.0f}" for a, b in zip(rows[x], rows[y], strict=True)]

    table = pd.DataFrame(
        {
            "Result": np.where(rows["matched"], "matched", "missed"),
            "Error (px)": rows["error_px"],
            "True x, y": places("x", "y"),
            "Found x, y": places("found_x", "found_y"),
            "Confidence": rows["confidence"],
            **condition_column(rows, run, VOCABULARY),
            "Patch": list(map(VOCABULARY.item, rows["item"], rows["unit"])),
        }
    )
    errors = int((~rows["matched"]).sum())
    pictures = {
        row: as_jpeg(run.exhibits[f"patch_{row}"]).tobytes()
        for row in misses(run.predictions).index
    }
    caption = (
        f"{errors:,} of {len(rows):,} test patches were found more than {TOLERANCE_PX:g} px from "
        "their true place. The furthest come first."
    )
    caption += " A few scenes' worst patches have pictures." * bool(pictures)
    return Listing(table, caption, errors, pictures)

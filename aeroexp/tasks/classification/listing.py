"""A classifier's answers, the worst mistakes first."""

import numpy as np
import pandas as pd

from aeroexp.tasks.classification.exhibits import MISTAKE, worst_first
from aeroexp.tasks.classification.metrics import classes_in, hits, scores_in, truth_in
from aeroexp.tasks.classification.vocabulary import VOCABULARY
from aeroexp.tasks.drawing import RunView
from aeroexp.tasks.listing import Listing, condition_column


def listing(run: RunView) -> Listing:
    rows = run.predictions
    hit, scores = hits(rows), scores_in(rows).astype(float)
    answers = pd.Index(classes_in(rows)).get_indexer(rows["predicted"])
    table = pd.DataFrame(
        {
            "Result": np.select([hit == 0, hit == 1], ["wrong", "right"], "not counted"),
            "True class": rows["label"],
            "Answer": rows["predicted"],
            "Score of the answer": scores[np.arange(len(rows)), answers],
            "Score of the truth": np.fmax.reduce(np.where(truth_in(rows) == 1, scores, np.nan), 1),
            **condition_column(rows, run, VOCABULARY),
            "Image": rows["item"],
        }
    )
    errors = int((hit == 0).sum())
    pictures = {
        int(name.removeprefix(MISTAKE)): jpeg.tobytes()
        for name, jpeg in run.exhibits.items()
        if name.startswith(MISTAKE)
    }
    caption = f"{errors:,} of {len(rows):,} answers on the test part are wrong."
    caption += " They come first, from those in which the true class trails furthest." * (
        errors > 0
    )
    caption += f" The first {len(pictures)} have pictures." * (len(pictures) < errors)
    return Listing(table.iloc[worst_first(rows)], caption, errors, pictures)

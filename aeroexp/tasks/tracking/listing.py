"""How well a tracker held each target, the worst first."""

import pandas as pd

from aeroexp.tasks.drawing import RunView
from aeroexp.tasks.listing import Listing, condition_column
from aeroexp.tasks.tracking import exhibits
from aeroexp.tasks.tracking.metrics import MEASURES, PROTOCOL_NAMES
from aeroexp.tasks.tracking.vocabulary import VOCABULARY


def listing(run: RunView) -> Listing:
    """A row for each target, since one for each frame is too many to read."""
    protocols = list(run.predictions["protocol"].unique())
    protocol = "ope" if "ope" in protocols else protocols[0]
    frames = run.predictions[run.predictions["protocol"] == protocol].dropna(subset="overlap")
    scores = {label: score(frames[column].to_numpy()) for label, column, score in MEASURES.values()}
    targets = frames[["condition", "item"]].assign(**scores).groupby(["condition", "item"])
    rows = targets.mean().assign(frames=targets.size()).reset_index()
    losses = {(p.condition, p.target): p for p in exhibits.find(run.exhibits, "lost")}
    lost = [losses.get(key) for key in zip(rows["condition"], rows["item"], strict=True)]
    table = pd.DataFrame(
        {
            "Target": rows["item"],
            **condition_column(rows, run, VOCABULARY),
            **{label: rows[label] for label in scores},
            "Frames scored": rows["frames"],
            "First lost at frame": pd.array([p and p.frame + 1 for p in lost], "Int64"),
        }
    )
    pictures = {
        row: exhibits.fetch(run.exhibits, "lost", place).tobytes()
        for row, place in enumerate(lost)
        if place
    }
    table = table.sort_values(next(iter(scores)), kind="stable")
    table = table.sort_values("First lost at frame", key=pd.Series.isna, kind="stable")
    caption = f"Each test target in {PROTOCOL_NAMES[protocol]}, the worst first."
    if pictures:
        caption += (
            f" {len(pictures):,} of {len(table):,} were lost, and are pictured at that frame."
        )
    return Listing(table, caption, len(pictures), pictures)

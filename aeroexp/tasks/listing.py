"""A run's predictions as a person reads them.

Each task says how in a `listing.py` that no run imports, so editing one makes no run stale.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec

import pandas as pd

from aeroexp.tasks.base import Task
from aeroexp.tasks.drawing import RunView
from aeroexp.tasks.vocabulary import Vocabulary


@dataclass
class Listing:
    table: pd.DataFrame  # with words for headings, and the worst rows first
    caption: str
    errors: int = 0  # how many of the first rows are wrong
    pictures: Mapping[int, bytes] = field(default_factory=dict)  # JPEGs, by the table's index


def listing_of(task: Task, run: RunView) -> Listing:
    """By the `listing(run)` beside the task or one that it extends; else the rows as they are."""
    for cls in type(task).__mro__:
        package = cls.__module__.rpartition(".")[0]
        if package.startswith(f"{__package__}.") and find_spec(f"{package}.listing"):
            return import_module(f"{package}.listing").listing(run)
    return Listing(run.predictions, "The predictions on the test part.")


def condition_column(rows: pd.DataFrame, run: RunView, words: Vocabulary) -> dict[str, pd.Series]:
    """Nothing where there is only one condition."""
    names = rows["condition"].unique()
    labels = {name: words.condition(name, run.config).label for name in names}
    return {"Condition": rows["condition"].map(labels)} if len(names) > 1 else {}

"""Taking the leaks out of a split that comes with the data."""

import pandas as pd

from aeroexp.errors import UserError

_NEARLY_ALL = 0.8


def without_leaks(table: pd.DataFrame, exact: bool) -> tuple[pd.DataFrame, list[str]]:
    """The rows to use, and what to say of the rest. The test part is never touched."""

    def meets(part: str, other: str) -> pd.Series:
        units = table.loc[table["part"] == other, "unit"]
        return (table["part"] == part) & table["unit"].isin(units)

    sizes, notes = table["part"].value_counts(), []
    if (copied := meets("val", "test").sum()) > _NEARLY_ALL * sizes.get("val", 0):
        raise UserError(
            f"The val part is a copy of the test part: {copied:,} of its {sizes['val']:,} images "
            "share a group with a test image. Remove it (for a folder, dataset.exclude=[val]) and "
            "set dataset.val_fraction, or set dataset.given_split=ignore to have a new split made."
        )
    for part, other in (("val", "test"), ("train", "test"), ("val", "train")):
        if exact and "train" in (part, other):
            held_out = other if part == "train" else part
            if count := meets(held_out, "train").sum():
                notes.append(
                    f"The given split is kept, and leaks: {count:,} of {sizes[held_out]:,} "
                    f"{held_out} images share a group with a training image."
                )
        elif (leaked := meets(part, other)).any():
            table = table[~leaked]
            notes.append(
                f"{leaked.sum():,} of {sizes[part]:,} {part} images are left out, as they share a "
                f"group with a {other} image."
            )
    return table.reset_index(drop=True), notes

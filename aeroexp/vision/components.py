"""Joining several groupings of the same rows into one."""

import numpy as np
import pandas as pd


def linked(*groupings: np.ndarray) -> np.ndarray:
    """For each row, the first row that it reaches through shared values in any grouping."""
    codes = [pd.factorize(grouping)[0] for grouping in groupings]
    first, previous = np.arange(len(codes[0])), None
    while previous is None or (first != previous).any():
        previous = first
        for code in codes:
            lowest = np.full(len(first), len(first))
            np.minimum.at(lowest, code, first)
            first = first[lowest[code]]
    return first

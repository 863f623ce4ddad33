"""Clinical subgroups and their crossings."""

from itertools import combinations

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags
from xtile_widget.core.errors import InputError, quote
from xtile_widget.data.columns import trim_text

EVERYONE = "all"
_MOST_SUBGROUPS = 200


def list_subgroups(clinical: pd.DataFrame) -> dict[str, Flags]:
    """Everyone, each level of each column, and each crossing that occurs, by names such as "er = 1, node = 0"."""
    levels = {}
    for name, column in clinical.items():
        texts = trim_text(column).map(lambda cell: cell if isinstance(cell, str) else quote(cell), na_action="ignore")
        levels[str(name)] = texts.to_numpy()
    if np.prod([pd.Series(texts).nunique() + 1.0 for texts in levels.values()]) > _MOST_SUBGROUPS:
        counts = ", ".join(f"{quote(name)} has {pd.Series(texts).nunique():,}" for name, texts in levels.items())
        raise InputError(
            f"These columns have too many values to make subgroups of ({counts}); the limit is {_MOST_SUBGROUPS} "
            "subgroups. Use fewer columns, and cut continuous ones into classes."
        )
    frame = pd.DataFrame(levels)
    subgroups = {EVERYONE: np.ones(len(clinical), bool)}
    for depth in range(1, len(levels) + 1):
        for names in combinations(levels, depth):
            for values, members in frame.groupby(list(names)):
                title = ", ".join(f"{name} = {value}" for name, value in zip(names, values, strict=True))
                subgroups[title] = frame.index.isin(members.index)
    return subgroups

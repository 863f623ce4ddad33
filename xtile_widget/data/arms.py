"""Reading a treatment column as a treated arm and a control arm."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError, list_all, quote
from xtile_widget.core.messages import Option
from xtile_widget.data.follow_up.status import without_unknown
from xtile_widget.data.levels import Levels
from xtile_widget.data.text import fold_value, spelling_of
from xtile_widget.data.vocabulary.arms import UNTREATED

_MAX_ARMS = 12


class Arms(NamedTuple):
    values: Floats  # 1 if treated, 0 if not, and NaN where unknown.
    treated: str
    control: str


def suggest_treated(column: pd.Series) -> list[object]:
    """Return the treated arm of a two-valued column whose other value is a word such as "placebo".

    The list is empty if the values do not identify the arms.
    """
    cells = Levels.of(without_unknown(column, ())).cells
    treated = [cell for cell in cells if fold_value(cell) not in UNTREATED]
    return treated if len(cells) == 2 and len(treated) == 1 else []


def read_arms(column: pd.Series, treated: Sequence[object]) -> Arms:
    """Code the `treated` values as 1 and the control arm as 0. Exactly one other value must remain as the control."""
    levels = Levels.of(without_unknown(column, treated)).checked()
    if not 2 <= len(levels.cells) <= _MAX_ARMS:
        raise InputError(
            f"The treatment {quote(column.name)} needs two arms, but holds {levels.counted()}.", asks="treatment"
        )
    if not (chosen := treated or suggest_treated(column)):
        raise InputError(
            f"Which value of {quote(column.name)} is the treated arm? The column holds {levels.counted()}. Specify "
            "the treated arm with ",
            Option("treated_value"),
            ".",
        )
    members, names = levels.members(chosen)
    if members[levels.codes >= 0].all():
        raise InputError(
            f"Every patient has {column.name} = {names}, so there is no control arm.", asks="treated_value"
        )
    control, *others = (spelling_of(levels.cells[code]) for code in np.setdiff1d(levels.codes[~members], [-1]))
    if others:
        raise InputError(
            f"The control must be one arm, but besides {names}, {quote(column.name)} holds "
            f"{list_all([control, *others])}. Keep two arms with ",
            Option("where"),
            ", or count more of them as treated.",
        )
    return Arms(np.where(levels.codes < 0, np.nan, members), names, control)

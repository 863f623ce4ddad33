"""Reading new patients' values for a score. A value that cannot be trusted costs its own row's score, and no other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.messages import Remedy
from xtile_widget.core.regression import FEWEST_PATIENTS
from xtile_widget.core.results import format_number
from xtile_widget.data.columns import check_table
from xtile_widget.data.values.codes import suspected_codes
from xtile_widget.data.vocabulary.values import LOW_CODES, NINES
from xtile_widget.studies.ranges import TrainingRange
from xtile_widget.studies.variables import Variable

UNCHECKED = "This score was saved without the training ranges, so the values were not checked."

# So many values far outside the training range are not typing errors. A skewed column's median may not show its unit.
_FEWEST_FAR, _SHARE_FAR = 5, 0.05


class NewPatients(NamedTuple):
    """`values` has each variable's, for every row. A row's `flag` says why it has no score, or a doubtful one."""

    values: list[Floats]
    is_scored: Flags
    flags: np.ndarray


def read_new_patients(table: pd.DataFrame, variables: Sequence[Variable], check_scale: bool) -> NewPatients:
    check_table(table)
    columns, is_scored, flags = [], np.ones(len(table), bool), np.full(len(table), "", object)
    for variable in variables:
        cells = variable.scale.column_in(table)
        values, name = _read(variable, cells), variable.name
        flags[np.isnan(values)] += f"{name} is missing. "
        problem = "unknown level" if variable.scale.levels else "unreadable value"
        for row in np.flatnonzero(np.isinf(values)):
            flags[row] += f"{name} has the {problem} {quote(cells.iloc[row])}. "
        is_known, is_code = np.isfinite(values), _look_like_codes(variable, values)
        if (span := variable.span) is not None:
            is_far = is_known & variable.is_far_outside(values)
            # Codes such as 999 are far outside too, but they say nothing of the unit.
            are_many_far = (is_far & ~is_code).sum() >= max(_FEWEST_FAR, _SHARE_FAR * is_known.sum())
            if check_scale and (are_many_far or span.suggests_other_unit(values[is_known & ~is_code])):
                raise _other_unit(variable, values[is_known])
            for row in np.flatnonzero(is_far):
                flags[row] += f"{name} is {values[row]:g}, far outside the training range of {span.text}. "
            is_known &= ~is_far
        for row in np.flatnonzero(is_code & is_known):
            flags[row] += f"{name} is {values[row]:g}, which may be a code for a missing value. "
            is_known[row] = span is not None  # Without a range, nothing shows that it could be real.
        codes = variable.codes(np.where(is_known, values, 0)) if variable.sizes else None
        for code, size in enumerate(variable.sizes):
            if size < FEWEST_PATIENTS:
                level = f"{name} {variable.levels[code]} had only {count_of(size, 'training patient')}"
                flags[is_known & (codes == code)] += f"{level}, so the score is unreliable. "
        columns.append(values)
        is_scored &= is_known
    if any(each.span is None and not each.scale.levels for each in variables):
        flags += UNCHECKED
    return NewPatients(columns, is_scored, np.array([flag.strip() or None for flag in flags], object))


def _read(variable: Variable, cells: pd.Series) -> Floats:
    """A cell that is no level, or no number, is infinite. If most cells are such, the column is refused."""
    try:
        return variable.scale.read(cells, keeps_unknown=True)
    except InputError:
        texts = cells[pd.to_numeric(cells, errors="coerce").isna()].dropna().unique()
        is_unreadable = cells.isin([text for text in texts if not _is_readable(variable, text)]).to_numpy()
        if not 0 < is_unreadable.sum() <= cells.count() / 2:
            raise
    return np.where(is_unreadable, np.inf, variable.scale.read(cells.mask(is_unreadable), keeps_unknown=True))


def _is_readable(variable: Variable, text: object) -> bool:
    try:
        variable.scale.read(pd.Series([text], dtype=object))
    except InputError:
        return False
    return True


def _look_like_codes(variable: Variable, values: Floats) -> Flags:
    if variable.scale.levels or variable.scale.steps.real_values or variable.scale.steps.derive:
        return np.zeros(values.size, bool)
    codes = suspected_codes(*np.unique(values[np.isfinite(values)], return_counts=True)).tolist()
    if (span := variable.span) is not None:
        codes += [code for code in (*NINES, *LOW_CODES) if not span.lowest <= code <= span.highest]
    return np.isin(values, codes)


def flag_sentences(predictions: pd.DataFrame) -> list[str]:
    """How many rows of `RiskScore.predict` are flagged, with the first few by their place in the table."""
    flags, is_unscored = predictions["flag"].fillna("").to_numpy(), predictions["risk_score"].isna().to_numpy()
    sentences = [UNCHECKED] if any(UNCHECKED in flag for flag in flags[:1]) else []
    flags = np.array([flag.removesuffix(UNCHECKED).strip() for flag in flags], object)
    for words, rows in (
        ("No score was given for", is_unscored),
        ("The score is flagged in", ~is_unscored & (flags != "")),
    ):
        if (places := np.flatnonzero(rows)).size:
            first = " ".join(f"Patient {place + 1:,} of the table: {flags[place]}" for place in places[:5])
            rest = " The column “flag” has the others." if places.size > 5 else ""
            sentences.append(f"{words} {count_of(places.size, 'row')}. {first}{rest}")
    return sentences


def _other_unit(variable: Variable, values: Floats) -> InputError:
    assert variable.span is not None
    here = TrainingRange.of(values)
    return InputError(
        f"Is {quote(variable.name)} in another unit? Here it has a median of {format_number(here.median, 4)} and a "
        f"range of {here.text}. "
        f"In the training set those were {format_number(variable.span.median, 4)} and {variable.span.text}. "
        "Convert the column or, if the unit is the same, ",
        Remedy("pass check_scale=False.", "add --same-units.", "tick “The units are those of the study”."),
        asks="check_scale",
    )

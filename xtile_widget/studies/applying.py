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
from xtile_widget.data.columns import as_spelled, check_table, is_real_dtype
from xtile_widget.data.covariates import are_complete
from xtile_widget.data.rows import name_rows
from xtile_widget.data.values.codes import suspected_codes
from xtile_widget.data.vocabulary.values import LOW_CODES, NINES
from xtile_widget.studies.ranges import TrainingRange
from xtile_widget.studies.variables import Variable

UNCHECKED = "This score was saved without the training ranges, so the values were not checked."

# So many values far outside the training range are not typing errors. A skewed column's median may not show its unit.
_FEWEST_FAR, _SHARE_FAR = 5, 0.05


class NewPatients(NamedTuple):
    """`values` has each variable's, NaN where unusable. A row's `flag` says why it has no score, or a doubtful one."""

    values: list[Floats]
    flags: np.ndarray


def read_new_patients(table: pd.DataFrame, variables: Sequence[Variable], check_scale: bool) -> NewPatients:
    check_table(table)
    flags = np.full(len(table), "", object)
    columns = [_trusted_values(table, variable, check_scale, flags) for variable in variables]
    if any(each.span is None and not each.scale.levels for each in variables):
        flags += UNCHECKED
    return NewPatients(columns, np.array([flag.strip() or None for flag in flags], object))


def _trusted_values(table: pd.DataFrame, variable: Variable, check_scale: bool, flags: np.ndarray) -> Floats:
    """They are NaN where a row can have no score. The reasons are added to `flags`."""
    name, is_explained = variable.name, np.zeros(len(table), bool)
    has_sources = all(as_spelled(table, each.name) in table.columns for each in variable.sources)
    if variable.sources and has_sources:
        # The table may have the derived column too, from before one of its sources was corrected.
        sources = {each.name: _trusted_source(table, each, flags) for each in variable.sources}
        table, is_explained = pd.DataFrame(sources, table.index), ~are_complete(sources.values())
    cells = variable.scale.column_in(table, asks_about_codes=not variable.sources)
    values = _read(variable, cells, flags, is_explained)
    is_far, is_code = variable.is_far_outside(values), _look_like_codes(variable, values)
    if check_scale and variable.span is not None:
        # Codes such as 999 are far outside too, but they say nothing of the unit.
        is_known = ~np.isnan(values)
        are_many_far = (is_far & ~is_code).sum() >= max(_FEWEST_FAR, _SHARE_FAR * is_known.sum())
        if are_many_far or variable.span.suggests_other_unit(values[is_known & ~is_code]):
            raise _other_unit(variable, values[is_known])
    _flag_doubts(variable, values, is_far, is_code, flags)
    # Without a range, nothing shows that a likely code could be real.
    values = np.where(is_code if variable.span is None else is_far, np.nan, values)
    for code, size in enumerate(variable.sizes):
        if size < FEWEST_PATIENTS:
            has_level = ~np.isnan(values) & (variable.codes(np.nan_to_num(values)) == code)
            level = f"{name} {variable.levels[code]} had only {count_of(size, 'training patient')}"
            flags[has_level] += f"{level}, so the score is unreliable. "
    return values


def _trusted_source(table: pd.DataFrame, source: Variable, flags: np.ndarray) -> Floats:
    """An extreme number is only flagged, since a ratio is the same if both of its columns are in another unit."""
    values = _read(source, source.scale.column_in(table), flags)
    is_far, is_code = source.is_far_outside(values), _look_like_codes(source, values)
    _flag_doubts(source, values, is_far, is_code, flags)
    return np.where(is_far & (is_code | bool(source.levels)), np.nan, values)


def _flag_doubts(variable: Variable, values: Floats, is_far: Flags, is_code: Flags, flags: np.ndarray) -> None:
    far = "" if variable.span is None else f"far outside the training range of {variable.span.text}"
    for row in np.flatnonzero(is_far | is_code):
        doubt = far if is_far[row] else "which may be a code for a missing value"
        flags[row] += f"{variable.name} is {values[row]:g}, {doubt}. "


def _read(variable: Variable, cells: pd.Series, flags: np.ndarray, is_explained: Flags | bool = False) -> Floats:
    """A cell that is blank, no level or no number is NaN, and is flagged unless it `is_explained` already."""
    is_unreadable = _are_unreadable(variable, cells)
    if is_unreadable.sum() > cells.count() / 2:
        in_unit = f" in {variable.scale.unit}" if variable.scale.unit else ""
        raise InputError(
            f"The study was not told how to read the text of {quote(variable.name)} in ",
            name_rows(cells, is_unreadable),
            f". Write it as numbers{in_unit}, or empty those cells.",
        )
    values = variable.scale.read(cells.mask(is_unreadable) if is_unreadable.any() else cells, keeps_unknown=True)
    is_unknown = is_unreadable | np.isinf(values)
    lack = "is missing or cannot be computed" if variable.scale.steps.derive else "is missing"
    flags[np.isnan(values) & ~(is_unknown | is_explained)] += f"{variable.name} {lack}. "
    problem = "unknown level" if variable.scale.levels else "unreadable value"
    for row in np.flatnonzero(is_unknown):
        flags[row] += f"{variable.name} has the {problem} {quote(cells.iloc[row])}. "
    return np.where(is_unknown, np.nan, values)


def _are_unreadable(variable: Variable, cells: pd.Series) -> Flags:
    """Text is judged beside a usual value, so that "≥1" is no more readable in one patient than among many."""
    if variable.scale.levels or is_real_dtype(cells.dtype):
        return np.zeros(len(cells), bool)
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    texts = cells[~np.isfinite(numbers)].dropna().drop_duplicates()
    usual = [*numbers[np.isfinite(numbers)].nlargest(1), *([variable.span.median] if variable.span else [])]

    def can_read(some: pd.Series) -> bool:
        try:
            column = pd.Series([*some, *(f"{each} {variable.scale.unit}" for each in usual)], dtype=object)
            variable.scale.read(column, keeps_unknown=True)
        except InputError:
            return False
        return True

    # Texts that differ only in their digits are judged together, since a column may have thousands.
    alike = texts.groupby(texts.astype(str).str.replace(r"[\d.]+", "0", regex=True).to_numpy())
    return cells.isin([text for _, some in alike if not can_read(some) for text in some]).to_numpy()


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

"""Reading new patients' values for a risk score. A doubtful value affects only the score of its own row."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.messages import Hint, Message
from xtile_widget.core.regression import FEWEST_PATIENTS
from xtile_widget.core.settings import values_for
from xtile_widget.cutpoints.scale import Scale
from xtile_widget.data.columns import as_spelled, check_table, get_column, is_real_dtype, no_such_column
from xtile_widget.data.matching.options import MatchingOptions
from xtile_widget.data.matching.questions import (
    about_second_table,
    refuse_doubtful_recoding,
    refuse_lacking,
    refuse_unclassified,
    refuse_unknown_keys,
)
from xtile_widget.data.matching.translating import Matching
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.rows import name_rows
from xtile_widget.data.values.cells import read_cell
from xtile_widget.data.values.codes import suspected_codes
from xtile_widget.data.values.measured import ParsedTable
from xtile_widget.data.vocabulary.values import LOW_CODES, NINES
from xtile_widget.studies.variables import Variable

UNCHECKED = "This score was saved without the training ranges, so the values were not checked."

# So many values far outside the training range are not typing errors. A skewed column's median may not show its unit.
_FEWEST_FAR, _SHARE_FAR = 5, 0.05


class NewPatients(NamedTuple):
    """`values` has an array for each variable, NaN where unusable. `flags` says why a row has no reliable score."""

    values: list[Floats]
    flags: np.ndarray


def read_new_patients(
    table: pd.DataFrame, variables: Sequence[Variable], check_scale: bool, stated: MatchingOptions
) -> NewPatients:
    check_table(table)
    reader = _FlaggingReader(check_scale)
    with about_second_table(options=MatchingOptions, opening=""):
        matching = Matching(table, stated)
        refuse_unknown_keys(stated, (name for each in variables for name in (each.name, *each.scale.steps.columns)))
        for setting in (*stated.second_recode, *stated.second_types):
            if not matching.has(setting.column) and not matching.has(matching.of(setting.column)):
                raise no_such_column(table, setting.column, "stated values")
        lacking = [name for each in variables for name in matching.lacking([each.name], each.scale.steps)]
        refuse_lacking(list(dict.fromkeys(lacking)), table)
        columns = [reader.values_of(_matched(variable, matching), table) for variable in variables]
    if any(each.span is None and not each.scale.levels for each in variables):
        reader.flag(np.ones(len(table), bool), UNCHECKED)
    flags = np.full(len(table), None, object)
    for row, sentences in reader.sentences.items():
        flags[row] = " ".join(dict.fromkeys(sentences))  # One column may be a source of several variables.
    return NewPatients(columns, flags)


def _matched(variable: Variable, matching: Matching) -> Variable:
    """The variable under the table's own name, with the steps that produce it there."""
    scale, name = variable.scale, str(matching.of(variable.name))
    steps = matching.translate(scale.steps).for_columns(name)
    if scale.steps.recode:
        refuse_doubtful_recoding(scale.steps, matching, ParsedTable(matching.table, steps, is_draft=True).table)
    if name in matching.table.columns and not steps.derive and not values_for(steps.recode, name):
        refuse_unclassified(
            variable.name, [label for _, label in scale.levels], get_column(matching.table, name, "variable")
        )
    is_derived_alike = any(
        matching.uses_formula(each, Preparation(derive=scale.steps.derive[:-1])) for each in scale.steps.derive[-1:]
    )
    sources = [
        _matched(each, matching)
        for each in variable.sources
        if is_derived_alike and matching.has(matching.of(each.name))
    ]
    unit = "" if (scale.steps.derive and not is_derived_alike) or matching.is_derived(name) else scale.unit
    return replace(variable, scale=replace(scale, name=name, steps=steps, unit=unit), sources=tuple(sources))


class _FlaggingReader:
    """Reads values as NaN where a row can have no score, and collects the reasons by row in `sentences`."""

    def __init__(self, check_scale: bool) -> None:
        self.check_scale = check_scale
        self.sentences: defaultdict[int, list[str]] = defaultdict(list)

    def flag(self, rows: Flags, sentence: str) -> None:
        for row in np.flatnonzero(rows).tolist():
            self.sentences[row].append(sentence)

    def values_of(self, variable: Variable, table: pd.DataFrame) -> Floats:
        scale = variable.scale
        is_explained, is_spoiled = np.zeros((2, len(table)), bool)
        if scale.steps.derive:
            # The table may have the derived column too, from before one of its sources was corrected.
            table = table.drop(columns=[as_spelled(table, each.name) for each in scale.steps.derive], errors="ignore")
        for source in variable.sources:
            cells = source.scale.column_in(table)
            values = self._source_values(source, cells)
            is_explained |= np.isnan(values)
            is_spoiled |= np.isnan(values) & cells.notna().to_numpy()
            table = table.assign(**{str(cells.name): _as_cells(source, values)})
            scale = replace(scale, steps=scale.steps.having_read(cells.name))
        cells = scale.column_in(table, asks_about_codes=not variable.sources)
        # A formula such as max(a, b) passes over a missing value, but must not pass over an implausible one.
        values = np.where(is_spoiled, np.nan, self._read(variable, cells, is_explained))
        values = self._plausible(variable, values)
        for code, size in enumerate(variable.sizes):
            if size < FEWEST_PATIENTS:
                has_level = ~np.isnan(values) & (variable.codes(np.nan_to_num(values)) == code)
                level = f"{variable.name} {variable.levels[code]} had only {count_of(size, 'training patient')}"
                self.flag(has_level, f"{level}, so the score is unreliable.")
        return values

    def _source_values(self, source: Variable, cells: pd.Series) -> Floats:
        """An extreme measurement is only flagged, since a ratio is the same if both columns are in another unit."""
        values = self._read(source, cells)
        if source.span is None:
            return values
        is_far, is_code = source.is_far_outside(values), _look_like_codes(source, values)
        self._flag_doubts(source, values, is_far, is_code)
        return np.where(is_far & (is_code | bool(source.levels) | source.span.is_short_scale), np.nan, values)

    def _plausible(self, variable: Variable, values: Floats) -> Floats:
        is_far, is_code = variable.is_far_outside(values), _look_like_codes(variable, values)
        if self.check_scale and variable.span is not None:
            # Codes such as 999 are far outside too, but they say nothing of the unit.
            is_known = ~np.isnan(values)
            are_many_far = (is_far & ~is_code).sum() >= max(_FEWEST_FAR, _SHARE_FAR * is_known.sum())
            if are_many_far or variable.span.suggests_other_unit(values[is_known & ~is_code]):
                raise _ask_about_unit(variable, variable.span.compared_with(values[is_known]))
        self._flag_doubts(variable, values, is_far, is_code)
        # Without a range, nothing shows that a likely code could be real.
        return np.where(is_code if variable.span is None else is_far, np.nan, values)

    def _flag_doubts(self, variable: Variable, values: Floats, is_far: Flags, is_code: Flags) -> None:
        far = "" if variable.span is None else f"far outside the training range of {variable.span.text}"
        for row in np.flatnonzero(is_far | is_code).tolist():
            doubt = far if is_far[row] else "which may be a code for a missing value"
            self.sentences[row].append(f"{variable.name} is {values[row]:g}, {doubt}.")

    def _read(self, variable: Variable, cells: pd.Series, is_explained: Flags | bool = False) -> Floats:
        """A blank cell, an unknown level or unreadable text is NaN, and is flagged unless it `is_explained` already."""
        readable, is_unreadable = _read_texts(variable, cells)
        if is_unreadable.sum() > cells.count() / 2:
            in_unit = f" in {variable.scale.unit}" if variable.scale.unit else ""
            raise InputError(
                f"The study was not told how to read the text of {quote(variable.name)} in ",
                name_rows(cells, is_unreadable),
                f". Give each value a number{in_unit}, or treat it as missing.",
                asks="recode",
            )
        has_new_unit = _name_new_units(variable, cells) & ~is_unreadable & self.check_scale
        if has_new_unit.sum() > cells.count() / 2:
            rows = name_rows(cells, has_new_unit)
            raise _ask_about_unit(
                variable, Message("The training values named no unit, but one is named in ", rows, ".")
            )
        is_unreadable = is_unreadable | has_new_unit
        readable = readable.mask(is_unreadable) if is_unreadable.any() else readable
        values = _read_cells(variable.scale, readable)
        is_unknown = is_unreadable | np.isinf(values)
        lack = "is missing or cannot be computed" if variable.scale.steps.derive else "is missing"
        self.flag(np.isnan(values) & ~(is_unknown | is_explained), f"{variable.name} {lack}.")
        problem = "has the unknown level {}" if variable.scale.levels else "has the unreadable value {}"
        for row in np.flatnonzero(is_unknown).tolist():
            reason = "is {}, but the training values named no unit" if has_new_unit[row] else problem
            self.sentences[row].append(f"{variable.name} {reason.format(quote(cells.iloc[row]))}.")
        return np.where(is_unknown, np.nan, values)


def _as_cells(source: Variable, values: Floats) -> Floats | pd.Categorical:
    """A source that has been read, as a formula takes it."""
    if source.span is not None:
        return values
    is_ordered = bool(values_for(source.scale.steps.levels, source.name))
    return pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), source.levels, ordered=is_ordered)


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


def _ask_about_unit(variable: Variable, evidence: Message | str) -> InputError:
    sources = " and ".join(quote(each.name) for each in variable.sources)
    return InputError(
        f"Is {quote(variable.name)}{f', which is derived from {sources},' if sources else ''} in another unit? ",
        evidence,
        " Convert the column or, if the unit is the same, ",
        Hint("pass check_scale=False.", "add --same-units.", "tick “The units are those of the study”."),
        asks="check_scale",
    )


def _read_cells(scale: Scale, cells: pd.Series) -> Floats:
    """New patients' cells on a scale. Unknown levels are infinite, and codes such as 999 are kept, to be flagged."""
    measure = scale.measure(cells)
    measure.check(codes=False)
    values = scale.values_of(measure.column, measure.unit)
    if np.isinf(values).sum() > np.isfinite(values).sum():  # The whole column is coded differently.
        scale.refuse_unknown_levels(measure.column, values)
    return values


def _read_texts(variable: Variable, cells: pd.Series) -> tuple[pd.Series, Flags]:
    """The cells with each top category written as its limit, and whether each cell is unreadable.

    "80+" is a top category only if no training value was above 80. Text is judged against the training values, so that
    a row is read in the same way whatever other rows come with it.
    """
    if variable.scale.levels or is_real_dtype(cells.dtype):
        return cells, np.zeros(len(cells), bool)
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    texts = cells[~np.isfinite(numbers)].dropna().drop_duplicates()
    if (span := variable.span) is None:
        highest = [*numbers[np.isfinite(numbers)].nlargest(1)]
    else:
        highest = [span.highest - (span.highest - span.lowest) / 1e6]  # The highest may itself have been "85+".

    def read(some: list[object]) -> Floats | None:
        column = pd.Series([*some, *(f"{each} {variable.scale.unit}" for each in highest)], dtype=object)
        try:
            return _read_cells(variable.scale, column)
        except InputError:
            return None

    limits = {
        text: f"{cell.value} {cell.unit}"
        for text in texts
        if (cell := read_cell(text)).kind == "≥" and (values := read([text])) is not None and values[0] == cell.value
    }
    # Texts that differ only in their digits are judged together, since a column may have thousands.
    texts = texts[~texts.isin(limits)]
    alike = texts.groupby(texts.astype(str).str.replace(r"[\d.]+", "0", regex=True).to_numpy())
    is_unreadable = cells.isin([text for _, some in alike if read(some.tolist()) is None for text in some])
    return cells.astype(object).replace(limits) if limits else cells, is_unreadable.to_numpy()


def _name_new_units(variable: Variable, cells: pd.Series) -> Flags:
    """Whether each cell names a unit, although the training cells named none."""
    if variable.scale.unit or variable.scale.levels or is_real_dtype(cells.dtype):
        return np.zeros(len(cells), bool)
    return cells.isin([cell for cell in cells.dropna().unique() if read_cell(cell).unit]).to_numpy()

"""Applying an inclusion criterion. A row with a missing value never meets it."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.decimals import round_to_decimal, round_to_decimals
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.settings import values_for
from xtile_widget.data.columns import is_real_dtype, read_ordered, staining_scores
from xtile_widget.data.follow_up.dates import (
    as_timestamps,
    holds_dates,
    may_be_day_numbers,
    read_dates,
    refuse_unknown_epoch,
    years_of,
)
from xtile_widget.data.levels import Levels, position_among
from xtile_widget.data.ordering import stage_of
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.text import fold_value, spelling_of
from xtile_widget.data.values.cells import read_cell, unit_key
from xtile_widget.data.values.parsing import ParsedColumn
from xtile_widget.data.values.rules import COMPARISONS, Rule

_MAX_VALUES_LISTED = 15
_YEAR = re.compile(r"(19|20)\d\d年?")


class RuleResult(NamedTuple):
    members: Flags
    is_blank: Flags
    values: str  # The values or the limit of the rule, as a note shows them.


def is_about_dates(column: pd.Series, rule: Rule, steps: Preparation) -> bool:
    """Whether the column holds dates, or holds day numbers that the rule compares with a date or a year."""
    if not is_real_dtype(column.dtype):
        return holds_dates(column)
    if values_for(steps.types, column.name) == ("number",):
        return False
    has_year = any(_YEAR.fullmatch(spelling_of(value)) for value in rule.values)
    has_date = any(isinstance(value, str) and holds_dates(pd.Series([value])) for value in rule.values)
    return (has_year or has_date) and may_be_day_numbers(column)


def apply_date_rule(parsed: ParsedColumn, rule: Rule, order: str | None) -> RuleResult:
    """A year stands for all its days, so that "<= 2015" includes 31 December."""
    column, texts = parsed.labels, [spelling_of(value) for value in rule.values]
    refuse_unknown_epoch(column, may_be_numbers=True)
    are_years = all(map(_YEAR.fullmatch, texts))
    if not texts or (rule.operator in COMPARISONS and texts[1:]) or not (are_years or holds_dates(pd.Series(texts))):
        raise InputError(
            f"{quote(column.name)} holds dates, so compare it with a year or with a date such as 2015-01-31, not with "
            f"{', '.join(map(quote, rule.values)) or 'nothing'}.",
            asks="where",
        )
    if are_years:
        values, bounds = years_of(read_dates([column], order)[0]), np.array([float(text[:4]) for text in texts])
    else:
        values, bounds = read_dates([column, pd.Series(texts, name=f"the rule for {column.name}")], order)
    is_blank = np.isnan(values)
    if rule.operator in COMPARISONS:
        members = COMPARISONS[rule.operator](values, bounds[0])
    else:
        members = (np.isin(values, bounds) == (rule.operator == "=")) & ~is_blank
    shown = texts if are_years else np.datetime_as_string(as_timestamps(bounds), "D")
    return RuleResult(members, is_blank, " or ".join(shown))


def apply_rule(parsed: ParsedColumn, rule: Rule) -> RuleResult:
    name = parsed.raw.name
    if not rule.values:
        raise InputError(f"Choose the values of {quote(name)} that make the subgroup.", asks="where")
    if rule.operator not in COMPARISONS:
        return _equal(parsed, rule)
    ranked = _ranked(parsed, rule.values[0]) if len(rule.values) == 1 else None
    if ranked is None:
        shown, unit = ", ".join(map(quote, rule.values)), f" in {parsed.unit}" if parsed.unit else ""
        raise InputError(f"{quote(name)} can be compared with one number{unit} or level, not {shown}.", asks="where")
    values, bound, words = ranked
    return RuleResult(COMPARISONS[rule.operator](values, bound), np.isnan(values), words)


def describe_others(parsed: ParsedColumn, rule: Rule, result: RuleResult, rows: Ints) -> str:
    """Return a sentence that lists the values that an = or != rule did not match.

    Values are matched exactly, so the reader needs to see that IVA did not count as IV, nor Female as F. A column with
    many distinct values may hold ids, and is not listed.
    """
    if rule.operator in COMPARISONS:
        return ""
    is_other = ~result.is_blank & (result.members != (rule.operator == "="))
    others = sorted(map(quote, parsed.raw.iloc[rows[is_other[rows]]].unique()))
    if not 1 < len(others) <= min(_MAX_VALUES_LISTED, is_other[rows].sum() / 3):
        return ""
    return f" The rows that were {'excluded' if rule.operator == '=' else 'included'} have {', '.join(others)}."


def _equal(parsed: ParsedColumn, rule: Rule) -> RuleResult:
    levels = Levels.of(parsed.raw)
    values = [_as_written(value, levels) for value in rule.values]
    # A declared level that no patient has is no typing error.
    places = position_among(values, getattr(parsed.raw.dtype, "categories", ()))
    absent = [
        value for value, place in zip(values, places, strict=True) if place >= 0 and levels.code_of(value) is None
    ]
    members, words = levels.members([value for value in values if value not in absent])
    words = " or ".join(filter(None, [words, *map(spelling_of, absent)]))
    is_blank = parsed.is_missing | (levels.codes < 0)
    return RuleResult((members if rule.operator == "=" else ~members) & ~is_blank, is_blank, words)


def _as_written(value: object, levels: Levels) -> object:
    """Return the column's own spelling of a number, such as "46 years" or "0046" for 46."""
    if levels.code_of(value) is not None or (wanted := read_cell(value)).kind != "number":
        return value
    alike = [cell for cell in levels.cells if read_cell(cell)[:2] == wanted[:2]]
    return alike[0] if len(alike) == 1 and not wanted.unit else value


def _rank(stage: tuple[int, ...]) -> float:
    return sum(part / 10**place for place, part in enumerate(stage))


def _ranked(parsed: ParsedColumn, bound: object) -> tuple[Floats, float, str] | None:
    """Return the column and the bound on a common numeric scale, and the bound as text.

    The result is None if the bound cannot be placed on the column's scale.
    """
    column = parsed.column
    if not parsed.is_numeric and not getattr(column.dtype, "ordered", False):
        places, cells = pd.factorize(column)
        known = [read_cell(cell).kind not in ("unknown", "blank") for cell in cells]
        column = column.where(np.array([*known, False])[places])
        stages = [stage_of(cell) for cell in cells]
        if any(stages) and [bool(stage) for stage in stages] == known:
            limit = stage_of(bound)
            # Stage II without a substage cannot be compared with IIA.
            if not limit or any(stage and stage[0] == limit[0] and len(stage) < len(limit) for stage in stages):
                return None
            sides = [np.sign(_rank(stage[: len(limit)]) - _rank(limit)) if stage else np.nan for stage in stages]
            return np.array([*sides, np.nan])[places], 0, str(bound)
    values, labels = read_ordered(column, "subgroup")
    if labels:
        is_score = bool(staining_scores(np.array(list(labels.values()), object)))
        spellings = (fold_value(bound), f"{fold_value(bound)}+" if is_score else None)
        return next(((values, level, label) for level, label in labels.items() if fold_value(label) in spellings), None)
    cell = read_cell(bound)
    if cell.kind not in ("number", "≥") or (cell.unit and unit_key(cell.unit) != unit_key(parsed.unit)):
        return None
    return (
        round_to_decimals(values),
        round_to_decimal(cell.value),
        f"{quote(cell.value)} {parsed.unit}".strip().replace(" %", "%"),
    )

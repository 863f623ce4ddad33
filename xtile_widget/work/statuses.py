"""Whether the meanings that saved work gives to the statuses still hold for a table that has changed."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import pandas as pd

from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.options import Options
from xtile_widget.cutpoints.second_cohort import matched_options
from xtile_widget.data.columns import get_column
from xtile_widget.data.follow_up.options import FollowUpOptions
from xtile_widget.data.follow_up.second_cohort import STATUS_OPTIONS, evidence_of_reversal
from xtile_widget.data.follow_up.status import BLANK, Coding, Status
from xtile_widget.data.matching.options import PREFIX
from xtile_widget.data.values.measured import ParsedTable
from xtile_widget.work.fingerprints import Tables, table_name

RECODE_OR_START_AGAIN = "Code the statuses as they were when the work was saved, or start a new analysis."
_FEW_CORRECTIONS = 5  # Correcting a few rows can exchange two counts that are this close.


@dataclass(frozen=True)
class SavedStatuses:
    """The number of rows with each status, and whether the supposed events had clearly the longer follow-up."""

    counts: dict[str, int]
    is_atypical: bool


def statuses_in(recipe: Options, tables: Tables) -> dict[str, SavedStatuses]:
    """By role, for each table that has an event column."""
    return {
        role: SavedStatuses(status.counts, bool(_evidence(recipe, tables, role, coding)))
        for role, (status, coding) in _codings(recipe, tables).items()
    }


def signs_of_recoding(recipe: Options, changed: Tables, saved: Mapping[str, SavedStatuses]) -> dict[str, str]:
    """By role, the reason to think that a table's statuses no longer mean what they did."""
    signs = {}
    for role, (status, coding) in _codings(recipe, changed).items():
        before, name = saved.get(role), table_name(changed[role])
        where = quote(name) if name else "the changed table" if role == "table" else "the changed second cohort"
        evidence = "" if before and before.is_atypical else _evidence(recipe, changed, role, coding)
        if new := _new_values(status, coding, before):
            signs[role] = (
                f"In {where}, {quote(status.name)} holds {status.counted(new)}, which the saved work did not have. "
            )
        elif evidence := evidence or _exchanged_counts(status, before):
            signs[role] = f"{quote(status.name)} may be coded the other way round in {where}. {evidence}"
    return signs


def _codings(recipe: Options, tables: Tables) -> dict[str, tuple[Status, Coding]]:
    """Each table's event column, and what the recipe states about its values."""
    if not isinstance(recipe, FollowUpOptions) or recipe.event is None:
        return {}
    found: dict[str, tuple[Status, Coding]] = {}
    for role in (role for role in ("table", "validation") if tables.get(role) is not None):
        with suppress(InputError):  # Reading the cohort reports the cause.
            table, options = _restated(recipe, tables, role)
            found[role] = Status.of(get_column(table, options.event, "event")), options.coding
    return found


def _restated(recipe: Any, tables: Tables, role: str) -> tuple[pd.DataFrame, FollowUpOptions]:
    """A table with its recoded and derived columns, and the options that were stated for its follow-up."""
    if role == "validation":
        stated = {name: getattr(recipe, PREFIX + name) for name in STATUS_OPTIONS}
        recipe = replace(matched_options(recipe, tables[role], recipe), **stated)
    return ParsedTable(tables[role], recipe).table, recipe


def _new_values(status: Status, coding: Coding, before: SavedStatuses | None) -> list[str]:
    """A coding that was not stated is recognised afresh, so no value is new to it.

    Work from an earlier release has no counts, so values count as new only if its event value is absent.
    """
    if not any(coding.values()):
        return []
    stated = status.stated(coding)
    lacks_event = bool(coding["event"]) and "event" not in stated.values()
    explained = {BLANK, *stated, *(before.counts if before else () if lacks_event else status.cells)}
    return [value for value, kind in status.kinds.items() if value not in explained and kind != "unknown"]


def _exchanged_counts(status: Status, before: SavedStatuses | None) -> str:
    """A sentence if two statuses have exactly each other's former number of rows."""
    old, new = before.counts if before else {}, status.counts
    for one, other in combinations((value for value in old if value in new), 2):
        if (new[one], new[other]) == (old[other], old[one]) and abs(old[one] - old[other]) > _FEW_CORRECTIONS:
            return f"It holds {status.counted([one, other])}, and these two numbers were the other way round. "
    return ""


def _evidence(recipe: Options, tables: Tables, role: str, coding: Coding) -> str:
    return evidence_of_reversal(*_restated(recipe, tables, role), coding) if any(coding.values()) else ""

"""Whether the meanings that saved work gives to the statuses still hold for a table that has changed."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Hint
from xtile_widget.core.options import Options
from xtile_widget.data.columns import get_column
from xtile_widget.data.follow_up.options import FollowUpOptions
from xtile_widget.data.follow_up.second_cohort import evidence_of_reversal
from xtile_widget.data.follow_up.status import BLANK, Coding, Status
from xtile_widget.work.fingerprints import Tables, table_name
from xtile_widget.work.recipes import StudyRecipe

RECODE_OR_START_AGAIN = "Code the statuses as they were when the work was saved, or start a new analysis."
_CHECK_THE_MENUS = "Check the meaning in the menu beside each value, and then repeat the work."


@dataclass(frozen=True)
class SavedStatuses:
    """The values of a table's event column, and whether its supposed events had clearly the longer follow-up."""

    values: tuple[str, ...]
    is_atypical: bool


def statuses_in(recipe: Options, tables: Tables) -> dict[str, SavedStatuses]:
    """By role, for each table whose event value the recipe states."""
    return {
        role: SavedStatuses(tuple(status.cells), bool(_evidence(recipe, tables, role, coding)))
        for role, (status, coding) in _stated_codings(recipe, tables).items()
    }


def refuse_recoded_statuses(recipe: Options, changed: Tables, saved: Mapping[str, SavedStatuses]) -> None:
    """Refuse a table that has a new status, or whose follow-up now contradicts the stated event value.

    Work from an earlier release has no `saved` statuses, so values count as new only if its event value is absent.
    """
    for role, (status, coding) in _stated_codings(recipe, changed).items():
        before, name = saved.get(role), table_name(changed[role])
        where = quote(name) if name else "the changed table" if role == "table" else "the changed second cohort"
        stated = status.stated(coding)
        lacks_event = bool(coding["event"]) and "event" not in stated.values()
        explained = {BLANK, *stated, *(before.values if before else () if lacks_event else status.cells)}
        if new := [value for value, kind in status.kinds.items() if value not in explained and kind != "unknown"]:
            cause = f"In {where}, {quote(status.name)} holds {status.counted(new)}, which the saved work did not have. "
        elif not (before and before.is_atypical) and (evidence := _evidence(recipe, changed, role, coding)):
            cause = f"{quote(status.name)} may be coded the other way round in {where}. {evidence}"
        else:
            continue
        if role != "table":
            raise InputError(cause, RECODE_OR_START_AGAIN)
        remedy = Hint(RECODE_OR_START_AGAIN, RECODE_OR_START_AGAIN, _CHECK_THE_MENUS)
        raise InputError(cause, remedy, asks="event_value")


def _stated_codings(recipe: Options, tables: Tables) -> dict[str, tuple[Status, Coding]]:
    """A coding that was not stated is recognised afresh, and needs no check here."""
    if not isinstance(recipe, FollowUpOptions):
        return {}
    codings: dict[str, Coding] = {}
    # The app can answer a refusal of the first table, so that of the second cohort must come before it.
    if isinstance(recipe, StudyRecipe):
        codings["validation"] = {"event": recipe.second_event_value, "competing": recipe.second_competing_value}
    codings["table"] = recipe.coding
    stated = {}
    for role, coding in codings.items():
        if any(coding.values()) and tables.get(role) is not None:
            with suppress(InputError):  # Reading the cohort reports the cause.
                stated[role] = Status.of(get_column(tables[role], recipe.event, "event")), coding
    return stated


def _evidence(recipe: Options, tables: Tables, role: str, coding: Coding) -> str:
    return evidence_of_reversal(tables[role], cast(FollowUpOptions, recipe), coding)

"""Cause-specific hazard ratios beside the subdistribution hazard ratio.

A group's cumulative incidence can be low only because the competing event comes first.
"""

import math
from collections.abc import Sequence
from typing import Protocol

import pandas as pd

from xtile_widget.core.errors import list_all
from xtile_widget.core.regression import RATIO_COLUMNS, Z_95
from xtile_widget.core.results import format_estimate
from xtile_widget.cutpoints.groups import Group
from xtile_widget.cutpoints.outcomes.base import Outcome

Interval = Sequence[float]
"""A hazard ratio and its 95% confidence limits."""

CAUSES = {"cause_specific_": "Cause-specific HR, event", "competing_": "Cause-specific HR, competing event"}
"""The prefix of each cause's columns in the table of a model, and their title."""

_Z_AFTER_A_SEARCH = 3.0  # The best single cut-point needs about this for a corrected P of 0.05.


class SummarisedGroups(Protocol):
    """The part of a `Division` that these sentences describe."""

    @property
    def groups(self) -> tuple[Group, ...]: ...

    @property
    def outcome(self) -> type[Outcome]: ...

    @property
    def effect_name(self) -> str: ...

    @property
    def is_fixed(self) -> bool: ...


def is_due_to_competing(incidence: Interval, own: Interval, competing: Interval, is_searched: bool) -> bool:
    """Whether the competing event may explain a significant subdistribution hazard ratio.

    That requires a significant cause-specific hazard ratio for the competing event in the opposite direction. It is
    ruled out if the cause-specific hazard ratio for the event itself is significant, and at least half as large on the
    log scale.
    """
    (total, total_z), (direct, direct_z), (_, competing_z) = map(_log_and_z, (incidence, own, competing))
    side = math.copysign(1, total)
    if not (side * total_z > Z_95 and side * competing_z < -Z_95):
        return False
    return not (side * direct_z > (_Z_AFTER_A_SEARCH if is_searched else Z_95) and side * direct >= abs(total) / 2)


def is_explained(group: Group, lowest: Group, is_searched: bool) -> bool:
    incidence, own, competing = map(group.interval, ("hazard_ratio", "cause_specific_ratio", "competing_ratio"))
    # Where one group has no competing event the Cox model has no finite estimate, so the risk ratio replaces it.
    if group.size and lowest.size and bool(group.competing_events) != bool(lowest.competing_events):
        counts = group.competing_events + 0.5, lowest.competing_events + 0.5
        ratio = counts[0] / group.size / (counts[1] / lowest.size)
        factor = math.exp(Z_95 * math.sqrt(1 / counts[0] + 1 / counts[1]))
        competing = ratio, ratio / factor, ratio * factor
    return is_due_to_competing(incidence, own, competing, is_searched)


def explained_groups(division: SummarisedGroups) -> list[Group]:
    """The groups whose difference from the lowest may come from the competing event."""
    groups = division.groups[1:] if division.outcome.tests_incidence else ()
    return [group for group in groups if is_explained(group, division.groups[0], not division.is_fixed)]


def cause_sentences(division: SummarisedGroups) -> list[str]:
    lowest, *others = groups = division.groups
    if not any(group.competing_events for group in groups):
        return []
    counts = "; ".join(f"{group.events:,} and {group.competing_events:,} in the {group.name} group" for group in groups)
    own, competing = (
        list_all(f"{format_estimate(*group.interval(name))} in the {group.name} group" for group in others)
        for name in ("cause_specific_ratio", "competing_ratio")
    )
    effect = division.effect_name.replace("subdistribution ", "")
    caveat = "" if division.is_fixed else " Neither is corrected for the choice of cut-point."
    sentences = [
        f"Events and competing events numbered {counts}.",
        f"Compared with the {lowest.name} group, the cause-specific {effect} for the event was {own}. That for the "
        f"competing event was {competing}.{caveat}",
    ]
    return [*explanations(division), *sentences]


def explanations(division: SummarisedGroups) -> list[str]:
    """One sentence if the competing event may explain the difference between the groups, and otherwise none."""
    explained = explained_groups(division)
    return [_explanation(list_all(f"the {group.name} group" for group in explained))] if explained else []


def table_sentences(table: pd.DataFrame, names: Sequence[str], is_searched: Sequence[bool]) -> list[str]:
    """The same caution for the table of a Fine-Gray model, whose rows are called `names`."""
    if "cause_specific_hazard_ratio" not in table:
        return []
    intervals = (table[[f"{prefix}{name}" for name in RATIO_COLUMNS]].to_numpy() for prefix in ("", *CAUSES))
    rows = zip(names, *intervals, is_searched, strict=True)
    explained = [name for name, total, own, other, flag in rows if is_due_to_competing(total, own, other, flag)]
    return [_explanation("; ".join(explained))] if explained else []


def cause_columns(table: pd.DataFrame) -> dict[str, list[str]]:
    """The cause-specific hazard ratios of a model's table as text, if it has any."""
    return {
        f"{title} (95% CI)": [
            format_estimate(ratio, lower, upper, "#.3g")
            for ratio, lower, upper in table[[f"{prefix}{name}" for name in RATIO_COLUMNS]].to_numpy()
        ]
        for prefix, title in CAUSES.items()
        if f"{prefix}hazard_ratio" in table
    }


def _explanation(subject: str) -> str:
    return (
        f"The competing event may explain much of the subdistribution hazard ratio for {subject}. Patients who have "
        "the competing event can no longer have the event, and its hazard differs in the opposite direction, so this "
        "result does not show an effect on the event itself."
    )


def _log_and_z(interval: Interval) -> tuple[float, float]:
    ratio, lower, upper = interval
    if not 0 < lower < upper:
        return math.nan, math.nan
    return math.log(ratio), math.log(ratio) / math.log(upper / lower) * 2 * Z_95

"""Cause-specific events and hazard ratios, as columns of a screen or of its replication."""

from typing import Any

from xtile_widget.cutpoints.causes import is_explained
from xtile_widget.cutpoints.grouping import Grouping

CAUSE_COLUMNS = ["events", "competing_events", "cause_specific_ratio", "competing_ratio", "due_to_competing"]


def cause_figures(grouping: Grouping) -> dict[str, Any]:
    """The events of each group, and the hazard ratios of the high group against the low."""
    outcome, groups = grouping.cohort.outcome, grouping.summaries
    figures = (
        tuple(group.events for group in groups),
        tuple(group.competing_events for group in groups),
        groups[-1].cause_specific_ratio,
        groups[-1].competing_ratio,
        outcome.tests_incidence and any(is_explained(group, groups[0], not grouping.is_fixed) for group in groups[1:]),
    )
    return dict(zip(CAUSE_COLUMNS, figures, strict=True))

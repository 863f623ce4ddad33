"""The minimum size of a group, and the errors for a marker that cannot meet it."""

import math
from bisect import bisect_left

import numpy as np

from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.messages import Hint, Message, Option
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.options import CutOptions

MOST_CUTS = 4

_ONE_CUT = Message(
    " One cut-point is possible", Hint(": use cuts=1", ": use --cuts 1", ": press “Best cut-point”"), "."
)


def limits_for(n: int, cuts: int, options: CutOptions) -> Limits:
    if isinstance(cuts, bool) or not isinstance(cuts, int | np.integer) or not 1 <= cuts <= MOST_CUTS:
        raise InputError(
            Option("cuts"),
            f" is the number of cut-points, from 1 to {MOST_CUTS}, not {quote(cuts)}.",
            Hint(python=" For given cut-points use at()."),
        )
    # Rounded first, because 0.07 * 100 is a little over 7.
    return Limits(int(cuts), max(math.ceil(round(options.min_group * n, 8)), 1), int(options.min_events))


def limits_text(limits: Limits) -> str:
    """The minimum size of a group in words, such as "69 patients and 5 events"."""
    patients = count_of(limits.patients, "patient")
    return f"{patients} and {count_of(limits.events, 'event')}" if limits.events else patients


def is_possible(cohort: Cohort, limits: Limits) -> bool:
    """Whether any grouping meets the limits, found by taking the smallest admissible group for each group in turn."""
    cut = 0
    for _ in range(limits.cuts + 1):
        start, cut = cut, int(cohort.patients_below.searchsorted(cohort.patients_below[cut] + limits.patients))
        if limits.events:
            cut = max(cut, int(cohort.events_below.searchsorted(cohort.events_below[start] + limits.events)))
        if cut > cohort.values.size:
            return False
    return True


def most_cuts(cohort: Cohort) -> int:
    """The largest number of cut-points, up to four, that the limits allow."""
    counts = range(1, MOST_CUTS + 1)
    return max((cuts for cuts in counts if is_possible(cohort, limits_for(cohort.n, cuts, cohort.options))), default=0)


def checked_limits(cohort: Cohort, cuts: int, set_phrase: str = "") -> Limits:
    """The limits for a search, or an error that names the one that fails and a value that would work."""
    options = cohort.options
    limits = limits_for(cohort.n, cuts, options)
    if is_possible(cohort, limits):
        return limits
    name, groups = quote(cohort.scale.name) + set_phrase, cuts + 1
    one_cut = _ONE_CUT if cuts > 1 and is_possible(cohort, limits._replace(cuts=1)) else ""
    if fewer := [count for count in range(2, cuts) if is_possible(cohort, limits._replace(cuts=count))]:
        one_cut = f" Up to {fewer[-1]} cut-points are possible."
    if cohort.values.size == 1:
        raise InputError(
            f"{name} is constant (always {cohort.scale.to_cut(cohort.values[0])}), so it has no cut-point."
        )
    if cohort.values.size < groups:
        raise InputError(
            f"{name} has only {cohort.values.size} distinct values, too few for {groups} groups.", one_cut, asks="cuts"
        )

    def largest(field: str, rest: Limits) -> int:
        return bisect_left(
            range(cohort.n), True, key=lambda x: not is_possible(cohort, rest._replace(**{field: x + 1}))
        )

    if is_possible(cohort, limits._replace(events=0)):
        raise InputError(
            f"{name} cannot make {groups} groups with {count_of(limits.events, 'event')} each, "
            f"from {cohort.events:,}. ",
            Option("min_events", largest("events", limits)),
            " would work.",
            one_cut,
        )
    patients = largest("patients", limits._replace(events=0))
    events = largest("events", limits._replace(patients=patients))
    decimals = 1 - math.floor(math.log10(patients / cohort.n))
    share = patients * 10**decimals // cohort.n / 10**decimals
    fewer_events = Message(" with ", Option("min_events", events)) if events < limits.events else ""
    counts = np.diff(cohort.patients_below)
    commonest = cohort.scale.to_cut(cohort.values[counts.argmax()])
    ties = f" ({counts.max():,} of {cohort.n:,} have the value {commonest})" if counts.max() > 1 else ""
    raise InputError(
        f"{name} cannot make {groups} groups of at least {count_of(limits.patients, 'patient')}, which is "
        f"{options.min_group * 100:g}% of them{ties}. ",
        Option("min_group", share),
        fewer_events,
        " would work.",
        one_cut,
    )

"""Inferring the endpoint and the time unit from the names and values of the columns, where those are unambiguous."""

import re

from xtile_widget.data.follow_up.options import FollowUpOptions
from xtile_widget.data.follow_up.words import Name, entries, read_name
from xtile_widget.data.text import fold_words
from xtile_widget.data.vocabulary.status import STATUS_VALUES

_OVERALL = "Overall survival"
# The title of each endpoint, with the sets of words that name it in a column heading.
_TITLES = {
    "Disease-specific survival": "dss, disease specific",
    "Cancer-specific survival": "css",
    "Breast cancer-specific survival": "bcss",
    "Distant metastasis-free survival": "dmfs, distant metastasis free",
    "Metastasis-free survival": "mfs, metastasis free survival",
    "Progression-free survival": "pfs, progression free survival, 无 进展 生存",
    "Recurrence-free survival": "rfs, recurrence free survival, relapse free survival, 无 复发 生存",
    "Disease-free survival": "dfs, disease free survival, 无病 生存",
    "Event-free survival": "efs, event free survival",
    _OVERALL: "os, overall survival, 总 生存",
}


def endpoint_title(options: FollowUpOptions, events: str) -> str | None:
    """Return a title such as "Overall survival", or None if the endpoint is not certain.

    `events` lists the status values that were read as the event, joined by " or ".
    """
    event, times = read_name(options.event), [read_name(name) for name in options.time]
    # An unknown word may narrow the endpoint, as in "cardiac_death" or "local_rfs".
    if event.rest or any(name.rest and name.endpoint for name in times):
        return None
    names, is_death = [event, *times], _all_mean(events.split(" or "), "death")
    titles = {title for name in names if (title := _title_named_by(name))}
    if not titles and (is_death or (event.mentions("death") and "disease" not in event.words)):
        titles = {_OVERALL}
    if len(titles) != 1:
        return None
    (title,) = titles
    endpoints = {
        name.endpoint
        for name in names
        if name.mentions("death") or not name.mentions("survival") or _title_named_by(name)
    }
    if len(endpoints - {None}) > 1 or (title == _OVERALL and {name.endpoint for name in names} - {None, "overall"}):
        return None
    # Censoring one kind of event, or counting an additional kind, would define a different endpoint.
    if not _all_mean([str(value) for value in options.censored_value], "no", "no event"):
        return None
    if title.endswith("-free survival"):
        return title if _all_mean(events.split(" or "), "yes", "event", "relapse") else None
    return title if is_death or _all_mean([events], "yes", "event") else None


def time_title(options: FollowUpOptions) -> str:
    """Return the title of the time axis, with the unit if it is known and otherwise with the column name."""
    return f"Time ({options.time_unit or named_unit(options) or ' / '.join(map(str, options.time))})"


def named_unit(options: FollowUpOptions) -> str | None:
    """Return the unit in the names of the time columns, as in "os_months". A name such as "os_5_years" gives none."""
    units = {None if re.search(r"\d", str(name)) else read_name(name).unit for name in options.time}
    return units.pop() if len(units) == 1 else None


def _title_named_by(name: Name) -> str | None:
    spellings = ((title, words) for title, listing in _TITLES.items() for words in entries(listing))
    return next((title for title, words in spellings if name.words.issuperset(words.split())), None)


def _all_mean(values: list[str], *meanings: str) -> bool:
    known = {entry for meaning in meanings for entry in entries(STATUS_VALUES[meaning])}
    return all(fold_words(re.sub(r"^\d:", "", value)) in known for value in values)

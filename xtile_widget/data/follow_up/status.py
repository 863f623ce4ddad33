"""Interpreting each value of a status column as event, censored, competing or unknown.

A value whose meaning is ambiguous raises an `InputError` that asks for the meaning.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Hint, Message, Option
from xtile_widget.data.columns import factorize
from xtile_widget.data.follow_up.dates import classify_cells, holds_dates
from xtile_widget.data.follow_up.options import MEANINGS
from xtile_widget.data.follow_up.words import entries, has_stem, read_name
from xtile_widget.data.levels import list_counts
from xtile_widget.data.text import fold_value, fold_words
from xtile_widget.data.vocabulary.follow_up import ENDPOINTS
from xtile_widget.data.vocabulary.status import OPPOSITE_STEMS, STATUS_VALUES, UNKNOWN_CODES

Coding = Mapping[str, Sequence[Any]]
"""The status values that the user assigned to each meaning."""

Meanings = dict[str, str]
"""The meaning of each status value, keyed by `fold_value`."""

BLANK = ""
FILLED, NOT_FILLED, UNDATED = "a date", "no date", "an unknown date"
DEATHS = ("death", "death of the disease", "other death")
_EVENTS = ("yes", "death", "death of the disease", "relapse", "event")
_DEFAULT_MEANINGS = {"no": "censored", "no event": "censored", "unknown": "unknown"} | dict.fromkeys(_EVENTS, "event")
_KINDS = {word: kind for kind, listing in STATUS_VALUES.items() for word in entries(listing)}
_KINDS |= {FILLED: "event", NOT_FILLED: "no event", UNDATED: "unknown"}
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
_CODE_AND_LABEL = re.compile(r"(\d)\s*[:=]\s*(.+)")
_WORDS = r"[^\W\d_]+(?:[ -][^\W\d_]+)*"
_LEGEND = re.compile(rf"([01]) ?[=:-]? ?({_WORDS})|({_WORDS}) ?[=:]? ?([01])")
_MAX_VALUES = 1000
_MANY_BLANKS, _MANY_BLANKS_AMONG_VALUES = 0.1, 0.25
# In real cohorts, events tend to come earlier than censoring. The coding is questioned if the rank correlation between
# event and time is positive by more than this many standard errors, depending on what the column is called.
_Z_IF_EVENT, _Z_IF_ENDPOINT, _Z_IF_UNNAMED = 4.5, 2.5, 1.645
_MIN_CORRELATION = 0.1


def kind_of(value: str) -> str | None:
    """Return the key of `STATUS_VALUES` to which a folded value belongs, or None if the value is not recognised."""
    if _NUMBER.fullmatch(value):
        return {"0": "no", "1": "yes"}.get(value)
    if coded := _CODE_AND_LABEL.fullmatch(value):
        by_code, by_label = kind_of(coded[1]), _KINDS.get(fold_words(coded[2]))
        if by_label in (None, "unknown", "other death"):
            return by_label or by_code
        return by_label if _DEFAULT_MEANINGS.get(by_code or "") == _DEFAULT_MEANINGS[by_label or ""] else None
    # `fold_words` would reduce a lone + or - to the empty string, which is also what it makes of "?".
    return _KINDS.get(fold_words(value)) if value.strip("+-") else None


@dataclass(frozen=True, eq=False)
class Status:
    """A status column, factorised without regard to letter case.

    `codes` holds each row's position in `cells`, or -1 for an empty cell. `label` is the column's description in the
    file.
    """

    name: object
    label: str
    codes: Ints
    cells: dict[str, Any]  # The original spelling of each folded value.

    @classmethod
    def of(cls, column: pd.Series) -> "Status":
        """A column of dates has the values `FILLED` and `NOT_FILLED`, beside any words in it."""
        codes, distinct = factorize(_without_dates(column) if holds_dates(column) else column)
        folded = [fold_value(cell) for cell in distinct]
        first = dict(sorted(zip(folded, distinct, strict=True), key=lambda pair: str(pair[1]), reverse=True))
        cells = {value: first[value] for value in sorted(first) if value}
        places = {value: place for place, value in enumerate(cells)}
        codes = np.array([*(places.get(value, -1) for value in folded), -1])[codes]
        status = cls(column.name, str(column.attrs.get("labels", {}).get(column.name, "")), codes, cells)
        # Where only the events were marked, a blank may mean that nothing happened.
        marks_only_events = len(cells) == 1 and kind_of(min(cells)) in _EVENTS and np.mean(codes < 0) > _MANY_BLANKS
        return status._with_blank() if marks_only_events else status

    def with_blank_level(self, coding: Coding, times: Floats | None = None) -> "Status":
        """Return the column with the empty cell as a value of its own, if empty cells need a meaning.

        They need one if `coding` mentions them, or if many patients who have a follow-up time have no status.
        """
        is_blank = self.codes < 0
        if not self.cells or not is_blank.any():
            return self
        timed = is_blank[:0] if times is None else is_blank[~np.isnan(times)]
        are_many = timed.sum() > timed.size * (_MANY_BLANKS if len(self.cells) == 1 else _MANY_BLANKS_AMONG_VALUES)
        is_stated = any(fold_value(value) == BLANK for values in coding.values() for value in values)
        return self._with_blank() if are_many or is_stated else self

    def _with_blank(self) -> "Status":
        codes = np.where(self.codes < 0, len(self.cells), self.codes)
        return Status(self.name, self.label, codes, self.cells | {BLANK: BLANK})

    @property
    def counts(self) -> dict[str, int]:
        return dict(zip(self.cells, np.bincount(self.codes + 1)[1:].tolist(), strict=True))

    @cached_property
    def kinds(self) -> dict[str, str | None]:
        if len(self.cells) > _MAX_VALUES:
            return dict.fromkeys(self.cells)
        kinds = {value: kind_of(value) for value in self.cells}
        # Among dates of death, "not applicable" may be a survivor and "unknown" a death, so neither is assumed.
        if FILLED in kinds:
            return {value: None if kind == "unknown" and value != UNDATED else kind for value, kind in kinds.items()}
        return kinds

    @cached_property
    def _known_kinds(self) -> set[str | None]:
        return {kind for value, kind in self.kinds.items() if kind != "unknown" and value != BLANK}

    @property
    def may_be_reversed(self) -> bool:
        """A word such as "dead" cannot have the opposite meaning, whereas a code can."""
        return set(self.kinds.values()) <= {"yes", "no", "unknown", None}

    def rows_with(self, values: Sequence[str]) -> Flags:
        return np.array([*(value in values for value in self.cells), False])[self.codes]

    def spelled(self, values: Sequence[str]) -> str:
        """Join the original spellings of some folded values with "or"."""
        cells = (self.cells[value] for value in values)
        return " or ".join((cell.strip() or "blank") if isinstance(cell, str) else quote(cell) for cell in cells)

    def counted(self, values: Sequence[str] | None = None) -> str:
        """List some or all of the values with their numbers of rows, for a message."""
        counts = self.counts
        return list_counts(
            (quote(self.cells[value]) if value else "a blank, ''", counts[value]) for value in values or counts
        )

    def refuse_absent(self, values: Sequence[Any], option: str) -> None:
        for value in values:
            if fold_value(value) not in (*self.cells, BLANK):
                named = Message(Option(option), " ")
                raise InputError(
                    Hint(python=named, command=named, app="The value "),
                    f"{quote(value)} is not in {quote(self.name)}, which holds {self.counted()}.",
                    asks=option,
                )

    def unambiguous_meanings(self, times: Floats | None = None) -> Meanings:
        """Return the meanings that follow from the values alone. Ambiguous values are omitted."""
        kinds = self.kinds
        meanings = {value: _DEFAULT_MEANINGS[kind] for value, kind in kinds.items() if kind in _DEFAULT_MEANINGS}
        known_kinds = self._known_kinds
        if known_kinds.isdisjoint({"yes", "no"}):
            is_clear = (
                (None not in known_kinds or FILLED in kinds)
                and "other death" not in known_kinds
                and len(known_kinds.intersection(_EVENTS)) <= 1
            )
            return {value: each for value, each in meanings.items() if is_clear or each != "event"}
        if known_kinds <= {"yes", "no"} and not self.reversal_warning(times):
            return meanings
        return {value: each for value, each in meanings.items() if each == "unknown"}

    def reversal_warning(self, times: Floats | None) -> str:
        """Return a sentence that says why 1 or "yes" might mean no event, or an empty string if nothing suggests so."""
        kinds = self.kinds
        if not self._known_kinds or not self._known_kinds <= {"yes", "no"}:
            return ""
        legends = [_read_legend(text) for text in (str(self.name), self.label)]
        if any(one_is_event is False for one_is_event, _ in legends):
            return "The column's heading gives 0 the meaning that 1 usually has. "
        is_explained = any(one_is_event for one_is_event, _ in legends)
        if not is_explained and any(_may_name_absence_of_event(rest) for _, rest in legends):
            return "In a column with this name, either value may mean the event. "
        yes, no = ([value for value in kinds if kinds[value] == kind] for kind in ("yes", "no"))
        return self.longer_follow_up_warning(yes, no, times)

    def longer_follow_up_warning(self, events: Sequence[str], censored: Sequence[str], times: Floats | None) -> str:
        """Return a sentence if the supposed `events` have clearly longer follow-up, or else an empty string."""
        name = read_name(f"{self.name} {self.label}")
        limit = _Z_IF_ENDPOINT if name.mentions(*ENDPOINTS) else _Z_IF_UNNAMED
        limit = _Z_IF_EVENT if name.mentions("event", "death") else limit
        if times is None or not _are_later(times[self.rows_with(events)], times[self.rows_with(censored)], limit):
            return ""
        return (
            f"Patients with {self.spelled(events)} were followed for longer, which is typical of patients without an "
            "event. "
        )

    def implied(self, stated: Meanings) -> Meanings:
        """Extend `stated`, which names the event, with the meanings that follow for the other values."""
        kinds, meanings = self.kinds, dict(stated)
        events = {kinds[value] for value in stated if stated[value] == "event"}
        others = [value for value in kinds if value not in stated]
        meanings |= {value: "unknown" for value in others if kinds[value] == "unknown"}
        others = [value for value in others if value not in meanings and value != BLANK]
        if len(others) == 1 and "censored" not in meanings.values() and kinds[others[0]] != "other death":
            return meanings | {others[0]: "censored"}
        for value in others:
            kind = kinds[value]
            is_code = _NUMBER.fullmatch(value) and value not in UNKNOWN_CODES and "censored" not in stated.values()
            if kind in ("no", "no event") or is_code:
                meanings[value] = "censored"
            elif kind == "other death" or (kind in DEATHS and events.isdisjoint(DEATHS)):
                meanings[value] = "competing"
        return meanings

    def stated(self, coding: Coding) -> Meanings:
        """Return the meanings that `coding` assigns to values that occur in this column."""
        meanings: Meanings = {}
        for meaning, values in coding.items():
            for value in values:
                if (earlier := meanings.setdefault(fold_value(value), meaning)) != meaning:
                    raise InputError(
                        f"The value {quote(value)} of {quote(self.name)} cannot be both ",
                        Option(f"{earlier}_value"),
                        " and ",
                        Option(f"{meaning}_value"),
                        ".",
                    )
        return {value: meanings[value] for value in self.cells if value in meanings}

    def known(self, coding: Coding, times: Floats | None = None) -> Meanings:
        """Return every meaning that `coding` states or that can be inferred. Ambiguous values are omitted."""
        stated = self.stated(coding)
        if coding.get("event"):
            return self.implied(stated)
        if not stated:
            return self.unambiguous_meanings(times)
        rest = [value for value, kind in self.kinds.items() if value not in stated and kind != "unknown"]
        if len(rest) == 1 and "censored" in stated.values() and kind_of(rest[0]) != "no event":
            return self.implied(stated | {rest[0]: "event"})
        cells = {value: cell for value, cell in self.cells.items() if value not in stated}
        places = {value: place for place, value in enumerate(cells)}
        codes = np.array([*(places.get(value, -1) for value in self.cells), -1])[self.codes]
        return Status(self.name, self.label, codes, cells).unambiguous_meanings(times) | stated

    def settled(self, coding: Coding, times: Floats | None = None) -> Meanings:
        """Return the meaning of every value, or raise an `InputError` that asks for the missing meanings."""
        # A subgroup may lack a stated value. An absent value is treated as a typing error only if some meaning has to
        # be inferred, since only then could the error change the result.
        if len(self.stated(coding)) < len(self.cells):
            for meaning, values in coding.items():
                if meaning in ("event", "competing") or len(self.cells) > 2:
                    self.refuse_absent(values, f"{meaning}_value")
        meanings = self.known(coding, times)
        if len(meanings) < len(self.cells):
            raise self.question(meanings, times)
        return {value: meanings[value] for value in self.cells}

    def question(self, meanings: Meanings, times: Floats | None = None) -> InputError:
        """Return the error that asks for the meanings that `meanings` lacks."""
        in_app = "Choose a meaning in the menu beside each value"
        if "event" not in meanings.values():
            return InputError(
                f"Which value of {quote(self.name)} means that the event happened? The column holds {self.counted()}. ",
                self.reversal_warning(times),
                Hint(
                    python=Message(
                        "Specify the event with ", Option("event_value"), ", which takes one value or several"
                    ),
                    command=Message("Specify the event with ", Option("event_value"), ", once for each value"),
                    app=in_app,
                ),
                ".",
                asks="event_value",
            )
        event, censored, competing, unknown = (Option(f"{meaning}_value") for meaning in MEANINGS)
        in_code = Message("List each of these values under ", event, ", ", censored, ", ", competing, " or ", unknown)
        unexplained = [value for value in self.cells if value not in meanings]
        return InputError(
            f"In {quote(self.name)}, what is meant by {self.counted(unexplained)}? ",
            Hint(python=in_code, command=in_code, app=in_app),
            ". Rows whose status is unknown are excluded.",
            asks="censored_value",
        )


def _without_dates(column: pd.Series) -> pd.Series:
    is_date, _, is_other = classify_cells(column)
    return column.astype(object).where(is_other, np.where(is_date, FILLED, NOT_FILLED))


def values_meaning(meanings: Meanings, meaning: str) -> list[str]:
    return [value for value, each in meanings.items() if each == meaning]


def suggest_event_values(column: pd.Series) -> list[object] | None:
    """Return the values that mean the event, or None if the coding is ambiguous."""
    status = Status.of(column)
    meanings = status.unambiguous_meanings()
    if any(value not in meanings and value != BLANK for value in status.cells):
        return None
    return [status.cells[value] for value in values_meaning(meanings, "event")]


def without_unknown(column: pd.Series, wanted: Sequence[Any] = ()) -> pd.Series:
    """Return the column with "Unknown" and its synonyms made missing, except for those in `wanted`.

    The column is returned unchanged if fewer than two other values would remain.
    """
    if pd.api.types.is_numeric_dtype(column.dtype) or column.nunique() > _MAX_VALUES:
        return column
    status, kept = Status.of(column), set(map(fold_value, wanted))
    unknown = [value for value, kind in status.kinds.items() if kind == "unknown" and value not in kept]
    return column.mask(status.rows_with(unknown)) if unknown and len(status.cells) - len(unknown) > 1 else column


@lru_cache(maxsize=1024)
def _read_legend(heading: str) -> tuple[bool | None, str]:
    """Parse a legend such as "(0=alive, 1=dead)" in a column heading.

    Returns whether 1 means the event (None if the legend does not say), and the heading without the legend.
    """
    readings = set()
    name, *legend_entries = re.split(r"[(\[,;/、)\]]", unicodedata.normalize("NFKC", heading))
    for match in filter(None, (_LEGEND.fullmatch(entry.strip()) for entry in legend_entries)):
        is_one, kind = (match[1] or match[4]) == "1", _KINDS.get(fold_words(match[2] or match[3]))
        if kind in ("yes", "no"):
            # "1=yes" leaves the meaning to the rest of the heading, whereas "0=yes" reverses the usual coding.
            if is_one != (kind == "yes"):
                readings.add(False)
        elif kind in (*_EVENTS, "no event"):
            readings.add(is_one == (kind != "no event"))
    rest = (entry for entry in legend_entries if not _LEGEND.fullmatch(entry.strip()))
    return all(readings) if readings else None, " ".join([name, *rest]).strip()


@lru_cache(maxsize=1024)
def _may_name_absence_of_event(text: str) -> bool:
    name = read_name(text)
    if name.mentions("censor", "alive") or ((name.rest or not text.isascii()) and has_stem(text, OPPOSITE_STEMS)):
        return True
    if name.mentions("survival"):
        return not name.mentions("event", "status", "death")
    # `disease_free_event` names an event, unlike `event_free` and `no_event`.
    ends_in_event = len(name.words) > 2 and read_name(fold_words(text).rpartition(" ")[2]).mentions("event")
    return name.mentions("free") and not ends_in_event


def _are_later(times: Floats, others: Floats, limit: float) -> bool:
    """Return whether `times` tend to exceed `others`, by a rank correlation of more than `limit` standard errors."""
    step = 1 + min(times.size, others.size) // 10_000  # A sample of 10,000 patients in each group is enough.
    times, others = (np.sort(each[~np.isnan(each)]) for each in (times[::step], others[::step]))
    pairs, size = times.size * others.size, times.size + others.size
    # The Mann-Whitney U minus its mean is the sum of the centred ranks of `times`.
    excess = (others.searchsorted(times, "left").sum() + others.searchsorted(times, "right").sum() - pairs) / 2
    if excess <= 0:
        return False
    ties = np.unique(np.concatenate([times, others]), return_counts=True)[1].astype(float)
    squared_ranks = (size**3 - (ties**3).sum()) / 12
    correlation = excess / np.sqrt(squared_ranks * pairs / size)
    return bool(correlation > max(_MIN_CORRELATION, limit / np.sqrt(size - 1)))

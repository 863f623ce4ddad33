"""What each value of a status column means: event, censored, competing or unknown. A doubt is never guessed away."""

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
from xtile_widget.core.messages import Message, Option, Remedy
from xtile_widget.data.columns import factorize
from xtile_widget.data.follow_up.options import MEANINGS
from xtile_widget.data.follow_up.words import entries, has_stem, read_name
from xtile_widget.data.levels import list_counts
from xtile_widget.data.text import fold_value, fold_words
from xtile_widget.data.vocabulary.follow_up import ENDPOINTS
from xtile_widget.data.vocabulary.status import OPPOSITE_STEMS, STATUS_VALUES, UNKNOWN_CODES

Coding = Mapping[str, Sequence[Any]]
"""The values that were given each meaning."""

Meanings = dict[str, str]
"""By folded value."""

BLANK = ""
DEATHS = ("death", "death of the disease", "other death")
_EVENTS = ("yes", "death", "death of the disease", "relapse", "event")
_PLAIN_MEANINGS = {"no": "censored", "no event": "censored", "unknown": "unknown"} | dict.fromkeys(_EVENTS, "event")
_KINDS = {word: kind for kind, listing in STATUS_VALUES.items() for word in entries(listing)}
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
_CODE_AND_LABEL = re.compile(r"(\d)\s*[:=]\s*(.+)")
_WORDS = r"[^\W\d_]+(?:[ -][^\W\d_]+)*"
_LEGEND = re.compile(rf"([01]) ?[=:-]? ?({_WORDS})|({_WORDS}) ?[=:]? ?([01])")
_MOST_VALUES = 1000
_MANY_BLANKS, _MANY_BLANKS_AMONG_VALUES = 0.1, 0.25
# In real cohorts events come earlier than censoring. How many standard errors the other way raise a doubt:
_SUSPECT_IF_EVENT, _SUSPECT_IF_ENDPOINT, _SUSPECT_IF_UNNAMED = 4.5, 2.5, 1.645
_LEAST_CORRELATION = 0.1


def kind_of(value: str) -> str | None:
    """What a folded value says by itself: a key of `STATUS_VALUES`."""
    if _NUMBER.fullmatch(value):
        return {"0": "no", "1": "yes"}.get(value)
    if coded := _CODE_AND_LABEL.fullmatch(value):
        by_code, by_label = kind_of(coded[1]), _KINDS.get(fold_words(coded[2]))
        if by_label in (None, "unknown", "other death"):
            return by_label or by_code
        return by_label if _PLAIN_MEANINGS.get(by_code or "") == _PLAIN_MEANINGS[by_label or ""] else None
    # A sign alone, which `fold_words` would drop, may be a plus or a minus.
    return _KINDS.get(fold_words(value)) if value.strip("+-") else None


@dataclass(frozen=True, eq=False)
class Status:
    """A column by its values, whose case does not count. `codes` are places in `cells`, and -1 for a blank."""

    name: object
    label: str
    codes: Ints
    cells: dict[str, Any]  # By folded value.

    @classmethod
    def of(cls, column: pd.Series) -> "Status":
        codes, distinct = factorize(column)
        folded = [fold_value(cell) for cell in distinct]
        first = dict(sorted(zip(folded, distinct, strict=True), key=lambda pair: str(pair[1]), reverse=True))
        cells = {value: first[value] for value in sorted(first) if value}
        places = {value: place for place, value in enumerate(cells)}
        codes = np.array([*(places.get(value, -1) for value in folded), -1])[codes]
        status = cls(column.name, str(column.attrs.get("labels", {}).get(column.name, "")), codes, cells)
        # Where only the events were marked, a blank may mean that nothing happened.
        is_marks = len(cells) == 1 and kind_of(min(cells)) in _EVENTS and np.mean(codes < 0) > _MANY_BLANKS
        return status._with_blank() if is_marks else status

    def minding_blanks(self, coding: Coding, times: Floats | None = None) -> "Status":
        """With a blank as one more value, if it was given a meaning or many patients with a time have one."""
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
        if len(self.cells) > _MOST_VALUES:
            return dict.fromkeys(self.cells)
        return {value: kind_of(value) for value in self.cells}

    @cached_property
    def _told(self) -> set[str | None]:
        return {kind for value, kind in self.kinds.items() if kind != "unknown" and value != BLANK}

    def rows_with(self, values: Sequence[str]) -> Flags:
        return np.array([*(value in values for value in self.cells), False])[self.codes]

    def spelled(self, values: Sequence[str]) -> str:
        cells = (self.cells[value] for value in values)
        return " or ".join((cell.strip() or "blank") if isinstance(cell, str) else quote(cell) for cell in cells)

    def counted(self, values: Sequence[str] | None = None) -> str:
        counts = self.counts
        return list_counts(
            (quote(self.cells[value]) if value else "a blank, ''", counts[value]) for value in values or counts
        )

    def refuse_absent(self, values: Sequence[Any], option: str) -> None:
        for value in values:
            if fold_value(value) not in (*self.cells, BLANK):
                named = Message(Option(option), " ")
                raise InputError(
                    Remedy(python=named, command=named, app="The value "),
                    f"{quote(value)} is not in {quote(self.name)}, which holds {self.counted()}.",
                    asks=option,
                )

    def evident(self, times: Floats | None = None) -> Meanings:
        """The meanings that need no question. A value in doubt is absent."""
        kinds = self.kinds
        meanings = {value: _PLAIN_MEANINGS[kind] for value, kind in kinds.items() if kind in _PLAIN_MEANINGS}
        told = self._told
        if told.isdisjoint({"yes", "no"}):
            is_clear = None not in told and "other death" not in told and len(told.intersection(_EVENTS)) <= 1
            return {value: each for value, each in meanings.items() if is_clear or each != "event"}
        if told <= {"yes", "no"} and not self.doubt(times):
            return meanings
        return {value: each for value, each in meanings.items() if each == "unknown"}

    def doubt(self, times: Floats | None) -> str:
        """Why 1 or "yes" might mean that nothing happened, if it might."""
        kinds = self.kinds
        if not self._told or not self._told <= {"yes", "no"}:
            return ""
        legends = [_read_legend(text) for text in (str(self.name), self.label)]
        if any(one_is_event is False for one_is_event, _ in legends):
            return "Its heading gives 0 the meaning that 1 usually has. "
        is_explained = any(one_is_event for one_is_event, _ in legends)
        if not is_explained and any(_names_the_opposite(rest) for _, rest in legends):
            return "Under such a name either value may mean the event. "
        yes, no = ([value for value in kinds if kinds[value] == kind] for kind in ("yes", "no"))
        name = read_name(f"{self.name} {self.label}")
        limit = _SUSPECT_IF_ENDPOINT if name.says(*ENDPOINTS) else _SUSPECT_IF_UNNAMED
        limit = _SUSPECT_IF_EVENT if name.says("event", "death") else limit
        if times is not None and _are_later(times[self.rows_with(yes)], times[self.rows_with(no)], limit):
            return (
                f"Patients with {self.spelled(yes)} were followed for longer, as those without an event usually are. "
            )
        return ""

    def implied(self, stated: Meanings) -> Meanings:
        """With the meanings that follow once the user has named the event."""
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
        """The meanings that the user gave to values of this column."""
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
        """Every meaning that was stated or that follows."""
        stated = self.stated(coding)
        if coding.get("event"):
            return self.implied(stated)
        if not stated:
            return self.evident(times)
        rest = [value for value, kind in self.kinds.items() if value not in stated and kind != "unknown"]
        if len(rest) == 1 and "censored" in stated.values() and kind_of(rest[0]) != "no event":
            return self.implied(stated | {rest[0]: "event"})
        cells = {value: cell for value, cell in self.cells.items() if value not in stated}
        places = {value: place for place, value in enumerate(cells)}
        codes = np.array([*(places.get(value, -1) for value in self.cells), -1])[self.codes]
        return Status(self.name, self.label, codes, cells).evident(times) | stated

    def settled(self, coding: Coding, times: Floats | None = None) -> Meanings:
        """A meaning for every value, or else a question."""
        # A subgroup may lack a value. That could hide a slip of the hand only if some meaning is left to be inferred.
        if len(self.stated(coding)) < len(self.cells):
            for meaning, values in coding.items():
                if meaning in ("event", "competing") or len(self.cells) > 2:
                    self.refuse_absent(values, f"{meaning}_value")
        meanings = self.known(coding, times)
        if len(meanings) < len(self.cells):
            raise self.question(meanings, times)
        return {value: meanings[value] for value in self.cells}

    def question(self, meanings: Meanings, times: Floats | None = None) -> InputError:
        in_app = "Choose a meaning in the menu beside each value"
        if "event" not in meanings.values():
            return InputError(
                f"Which value of {quote(self.name)} means that the event happened? It holds {self.counted()}. ",
                self.doubt(times),
                Remedy(
                    python=Message("Say so with ", Option("event_value"), ", which takes one value or several"),
                    command=Message("Say so with ", Option("event_value"), ", once for each value"),
                    app=in_app,
                ),
                ".",
                asks="event_value",
            )
        event, censored, competing, unknown = (Option(f"{meaning}_value") for meaning in MEANINGS)
        in_code = Message("Give each to ", event, ", ", censored, ", ", competing, " or ", unknown)
        open_values = [value for value in self.cells if value not in meanings]
        return InputError(
            f"In {quote(self.name)}, what is meant by {self.counted(open_values)}? ",
            Remedy(python=in_code, command=in_code, app=in_app),
            ". Rows whose status is unknown are left out.",
            asks="censored_value",
        )


def values_meaning(meanings: Meanings, meaning: str) -> list[str]:
    return [value for value, each in meanings.items() if each == meaning]


def suggest_event_values(column: pd.Series) -> list[object] | None:
    """The cells that mean the event, or None where the coding does not say."""
    status = Status.of(column)
    meanings = status.evident()
    if any(value not in meanings and value != BLANK for value in status.cells):
        return None
    return [status.cells[value] for value in values_meaning(meanings, "event")]


def without_unknown(column: pd.Series, wanted: Sequence[Any] = ()) -> pd.Series:
    """With "Unknown" and its like made blank, unless they are `wanted` or the column has only one other value."""
    if pd.api.types.is_numeric_dtype(column.dtype) or column.nunique() > _MOST_VALUES:
        return column
    status, kept = Status.of(column), set(map(fold_value, wanted))
    unknown = [value for value, kind in status.kinds.items() if kind == "unknown" and value not in kept]
    return column.mask(status.rows_with(unknown)) if unknown and len(status.cells) - len(unknown) > 1 else column


@lru_cache(maxsize=1024)
def _read_legend(heading: str) -> tuple[bool | None, str]:
    """Whether a legend such as "(0=alive, 1=dead)" makes 1 the event, if it tells; and the heading without it."""
    verdicts = set()
    name, *entries_of_legend = re.split(r"[(\[,;/、)\]]", unicodedata.normalize("NFKC", heading))
    for match in filter(None, (_LEGEND.fullmatch(entry.strip()) for entry in entries_of_legend)):
        is_one, kind = (match[1] or match[4]) == "1", _KINDS.get(fold_words(match[2] or match[3]))
        if kind in ("yes", "no"):
            # What "yes" means is up to the rest of the heading, unless it is coded 0.
            if is_one != (kind == "yes"):
                verdicts.add(False)
        elif kind in (*_EVENTS, "no event"):
            verdicts.add(is_one == (kind != "no event"))
    rest = (entry for entry in entries_of_legend if not _LEGEND.fullmatch(entry.strip()))
    return all(verdicts) if verdicts else None, " ".join([name, *rest]).strip()


@lru_cache(maxsize=1024)
def _names_the_opposite(text: str) -> bool:
    name = read_name(text)
    if name.says("censor", "alive") or ((name.rest or not text.isascii()) and has_stem(text, OPPOSITE_STEMS)):
        return True
    if name.says("survival"):
        return not name.says("event", "status", "death")
    # `disease_free_event` names an event, unlike `event_free` and `no_event`.
    ends_in_event = len(name.words) > 2 and read_name(fold_words(text).rpartition(" ")[2]).says("event")
    return name.says("free") and not ends_in_event


def _are_later(times: Floats, others: Floats, limit: float) -> bool:
    """Whether the rank correlation of time with being in the first set is clearly positive."""
    step = 1 + min(times.size, others.size) // 10_000  # More patients would not change the answer.
    times, others = (np.sort(each[~np.isnan(each)]) for each in (times[::step], others[::step]))
    pairs, size = times.size * others.size, times.size + others.size
    # Mann and Whitney's U, less its mean, is the sum of the first set's centred ranks.
    excess = (others.searchsorted(times, "left").sum() + others.searchsorted(times, "right").sum() - pairs) / 2
    if excess <= 0:
        return False
    ties = np.unique(np.concatenate([times, others]), return_counts=True)[1].astype(float)
    squared_ranks = (size**3 - (ties**3).sum()) / 12
    correlation = excess / np.sqrt(squared_ranks * pairs / size)
    return bool(correlation > max(_LEAST_CORRELATION, limit / np.sqrt(size - 1)))

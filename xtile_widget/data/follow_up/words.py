"""Interpreting column names by the words of the follow-up vocabulary."""

import re
from collections.abc import Hashable
from functools import lru_cache
from typing import NamedTuple

from xtile_widget.data.text import fold_words
from xtile_widget.data.vocabulary.follow_up import DAYS_IN, ENDPOINTS, NAME_WORDS

_WORD = re.compile(r"[a-z]+|[^\W\d_a-z]+")
_MAX_WORD_LENGTH = 40
_MIN_WORD_LENGTH = 3  # A compound of only shorter words would too often match by chance.


def entries(listing: str) -> list[str]:
    """Split a comma-separated list from the vocabulary, and apply `fold_words` to each entry."""
    return [fold_words(entry) for entry in listing.split(", ")]


def has_stem(name: object, listing: str) -> bool:
    text = fold_words(str(name)).replace(" ", "")
    return any(stem in text for stem in entries(listing))


_CONCEPTS: dict[str, set[str]] = {}
for _concept, _listing in NAME_WORDS.items():
    for _word in entries(_listing):
        _CONCEPTS.setdefault(_word, set()).add(_concept)


class Name(NamedTuple):
    """A parsed column name: the known `words`, their `concepts` (keys of `NAME_WORDS`), and the unknown `rest`."""

    words: frozenset[str]
    concepts: frozenset[str]
    rest: tuple[str, ...]

    def mentions(self, *concepts: str) -> bool:
        return not self.concepts.isdisjoint(concepts)

    @property
    def endpoint(self) -> str | None:
        named = next((each for each in ENDPOINTS if each in self.concepts), None)
        if named is None and self.mentions("free"):
            return "relapse"
        return named or ("overall" if self.mentions("death", "survival", "alive") else None)

    @property
    def unit(self) -> str | None:
        units = self.concepts & DAYS_IN.keys()
        return min(units) if len(units) == 1 else None


def read_name(name: Hashable) -> Name:
    return _read_name(str(name))


@lru_cache(maxsize=4096)
def _read_name(name: str) -> Name:
    words: list[str] = []
    rest = []
    for written in _WORD.findall(fold_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))):
        parts = _split(written) if len(written) <= _MAX_WORD_LENGTH else ()
        if len(parts) == 1 or any(len(part) >= _MIN_WORD_LENGTH or not part.isascii() for part in parts):
            words += parts
        else:
            rest.append(written)
    return Name(frozenset(words), frozenset(concept for word in words for concept in _CONCEPTS[word]), tuple(rest))


@lru_cache(maxsize=4096)
def _split(written: str) -> tuple[str, ...]:
    """Split a compound such as "rfstime" into known words. The result is empty if any part is unknown."""
    if written in _CONCEPTS:
        return (written,)
    shortest = 2 if written.isascii() else 1
    for end in range(len(written) - shortest, shortest - 1, -1):
        if written[:end] in _CONCEPTS:
            # German joins words with an s, as in Überlebenszeit.
            joined = written[end:].removeprefix("s") if end > 2 * _MIN_WORD_LENGTH else ""
            if others := _split(written[end:]) or (joined and _split(joined)):
                return (written[:end], *others)
    return ()

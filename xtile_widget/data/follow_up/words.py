"""Looking names and cells up in the vocabulary."""

import re
from collections.abc import Hashable
from functools import lru_cache
from typing import NamedTuple

from xtile_widget.data.text import fold_words
from xtile_widget.data.vocabulary.follow_up import DAYS_IN, ENDPOINTS, NAME_WORDS

_WORD = re.compile(r"[a-z]+|[^\W\d_a-z]+")
_LONGEST_WORD = 40
_LEAST_TELLING = 3  # Letters. Shorter words alone would spell too much by chance.


def entries(listing: str) -> list[str]:
    """A row of the vocabulary, ready to compare with `fold_words`."""
    return [fold_words(entry) for entry in listing.split(", ")]


def has_stem(name: object, listing: str) -> bool:
    text = fold_words(str(name)).replace(" ", "")
    return any(stem in text for stem in entries(listing))


_IDEAS: dict[str, set[str]] = {}
for _idea, _listing in NAME_WORDS.items():
    for _word in entries(_listing):
        _IDEAS.setdefault(_word, set()).add(_idea)


class Name(NamedTuple):
    """A column's name as the known `words`, their `ideas` (keys of `NAME_WORDS`), and the `rest`."""

    words: frozenset[str]
    ideas: frozenset[str]
    rest: tuple[str, ...]

    def says(self, *ideas: str) -> bool:
        return not self.ideas.isdisjoint(ideas)

    @property
    def endpoint(self) -> str | None:
        named = next((each for each in ENDPOINTS if each in self.ideas), None)
        if named is None and self.says("free"):
            return "relapse"
        return named or ("overall" if self.says("death", "survival", "alive") else None)

    @property
    def unit(self) -> str | None:
        units = self.ideas & DAYS_IN.keys()
        return min(units) if len(units) == 1 else None


def read_name(name: Hashable) -> Name:
    return _read_name(str(name))


@lru_cache(maxsize=4096)
def _read_name(name: str) -> Name:
    words: list[str] = []
    rest = []
    for written in _WORD.findall(fold_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))):
        parts = _split(written) if len(written) <= _LONGEST_WORD else ()
        if len(parts) == 1 or any(len(part) >= _LEAST_TELLING or not part.isascii() for part in parts):
            words += parts
        else:
            rest.append(written)
    return Name(frozenset(words), frozenset(idea for word in words for idea in _IDEAS[word]), tuple(rest))


@lru_cache(maxsize=4096)
def _split(written: str) -> tuple[str, ...]:
    """The known words that were run together, or nothing if any part is unknown."""
    if written in _IDEAS:
        return (written,)
    shortest = 2 if written.isascii() else 1
    for end in range(len(written) - shortest, shortest - 1, -1):
        if written[:end] in _IDEAS:
            # German joins words with an s, as in Überlebenszeit.
            joined = written[end:].removeprefix("s") if end > 2 * _LEAST_TELLING else ""
            if others := _split(written[end:]) or (joined and _split(joined)):
                return (written[:end], *others)
    return ()

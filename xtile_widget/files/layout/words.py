"""Looking a label up in the vocabulary, however it is spelled."""

import re
import unicodedata
from collections.abc import Iterable


def fold(text: str) -> str:
    """Without case, accents, spaces or punctuation, and with full-width letters as ordinary ones."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold())


def folded(words: Iterable[str]) -> frozenset[str]:
    return frozenset(map(fold, words))

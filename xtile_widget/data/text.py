"""Text normalisation, so that different spellings of one value or column name compare as equal.

Each function ignores letter case, and they differ in what else they may ignore without losing information.

====================  ===========================================  ===================================================
function              also ignores                                 used for
====================  ===========================================  ===================================================
`fold_value`          surrounding spaces, a trailing ".0"          categories, where "1+" is not "1"
`fold_cell`           repeated spaces, full-width forms            measurements, where "10²" is not "102"
`fold_compatible`     all Unicode compatibility forms              units and ids, where "㎜" is "mm"
`fold_heading`        spaces and punctuation                       regular expressions, which spell out their accents
`fold_label`          as `fold_heading`, and accents and forms     lists of whole labels
`fold_words`          as `fold_label`, but keeps word boundaries   names that are interpreted word by word
====================  ===========================================  ===================================================
"""

import re
import unicodedata
from collections.abc import Iterable

from xtile_widget.core.errors import quote

_SEPARATORS = re.compile(r"[\W_]+")
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2212: "-", 0x3000: " ", 0xA0: " "}


def spelling_of(value: object) -> str:
    """Return a cell as text without surrounding spaces, so that 1.0, "1.0" and " 1" are all "1"."""
    return re.sub(r"^(\d+)\.0+$", r"\1", value.strip()) if isinstance(value, str) else quote(value)


def to_half_width(text: str) -> str:
    """Replace full-width characters, the minus sign and the no-break space with their ASCII equivalents."""
    return text.translate(_HALF_WIDTH)


def remove_separators(text: str) -> str:
    """Keep only the letters and digits."""
    return _SEPARATORS.sub("", text)


def fold_value(value: object) -> str:
    """Return the `spelling_of` a cell, case-folded."""
    return spelling_of(value).casefold()


def fold_cell(text: str) -> str:
    """Return the text case-folded, in half-width characters and with single spaces."""
    return " ".join(to_half_width(text).casefold().split())


def fold_compatible(text: str) -> str:
    """Return the text case-folded and in Unicode normal form NFKC."""
    return unicodedata.normalize("NFKC", text).casefold()


def fold_heading(heading: object) -> str:
    """Return the letters and digits of a column name, case-folded."""
    return remove_separators(str(heading).casefold())


def fold_label(label: object) -> str:
    """Apply `fold_heading` after Unicode decomposition (NFKD), which also removes the accents."""
    return fold_heading(unicodedata.normalize("NFKD", str(label)))


def fold_labels(labels: Iterable[str]) -> frozenset[str]:
    return frozenset(map(fold_label, labels))


def fold_words(text: str) -> str:
    """Return the words of a text, case-folded, without accents, and separated by single spaces.

    This cannot be built on `fold_label`, which leaves Korean syllables and Japanese voiced kana decomposed: splitting a
    compound name into known words needs whole characters.
    """
    unaccented = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return _SEPARATORS.sub(" ", unicodedata.normalize("NFC", unaccented)).strip()

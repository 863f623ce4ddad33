"""The levels of a categorical column. A difference in letter case may distinguish genotypes or be a typing error."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Ints
from xtile_widget.core.errors import InputError, count_of, list_some, quote
from xtile_widget.data.text import fold_value, spelling_of

_PAIRS_OF_ALLELES = re.compile(r"(?:([^\W\d_]{1,3})[/|]?\1 ?)+")
_MIN_WORD_LENGTH = 3


def list_counts(counts: Iterable[tuple[str, int]]) -> str:
    """List (value, number of rows) pairs for a message, the most frequent first."""
    by_frequency = sorted(counts, key=lambda pair: -pair[1])
    return list_some((f"{value} ({count_of(rows, 'row')})" for value, rows in by_frequency), len(by_frequency), 8)


def _are_genotypes(by_folded: dict[str, list[str]]) -> bool:
    """Return whether all values are pairs of alleles, or the values include a heterozygote such as Aa."""
    paired = [written for folded, written in by_folded.items() if _PAIRS_OF_ALLELES.fullmatch(folded)]
    is_mixed = [not (each.islower() or each.isupper()) for written in paired if len(written) > 1 for each in written]
    return len(paired) == len(by_folded) or any(is_mixed)


def _are_haplotypes(by_folded: dict[str, list[str]]) -> bool:
    """Return whether two values differ only in an irregular mixture of cases, as the haplotypes DCe and DcE do."""
    return any(
        sum(each.isalpha() and each not in (each.lower(), each.upper(), each.title()) for each in written) > 1
        for written in by_folded.values()
    )


def position_among(cells: Iterable[object], values: Sequence[object]) -> list[int]:
    """Return the position of each cell among some values that the user typed, or -1.

    Letter case is ignored unless it distinguishes two of the values, or may distinguish genotypes.
    """
    exact = {spelling_of(value): place for place, value in enumerate(values)}
    folded = [fold_value(value) for value in values]
    loose = {
        key: place
        for place, key in enumerate(folded)
        if folded.count(key) == 1 and not _PAIRS_OF_ALLELES.fullmatch(key)
    }
    return [exact.get(spelling := spelling_of(cell), loose.get(spelling.casefold(), -1)) for cell in cells]


@dataclass(frozen=True, eq=False)
class Levels:
    """A factorised categorical column.

    `codes` numbers the levels from 0 in sorted order, with -1 for an empty cell. `cells` holds one original value for
    each level.
    """

    name: object
    codes: Ints
    cells: list[object]
    merged: list[list[str]]  # The spellings of each word that was written in several ways.
    # Short codes that differ only in case. They stay separate, and `checked` asks about them.
    ambiguous: list[list[str]]

    @classmethod
    def of(cls, column: pd.Series) -> "Levels":
        codes, cells = pd.factorize(column)
        spellings = [spelling_of(cell) for cell in cells]
        by_folded = defaultdict(list)
        for spelling in sorted(set(spellings) - {""}):
            by_folded[spelling.casefold()].append(spelling)
        is_declared = isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered
        clashes = (
            []
            if is_declared or _are_genotypes(by_folded) or _are_haplotypes(by_folded)
            else [each for each in by_folded.values() if len(each) > 1]
        )
        has_words = any(len(folded) >= _MIN_WORD_LENGTH for folded in by_folded)
        merged, ambiguous = (clashes, []) if has_words else ([], clashes)
        first_spelling = {other: written[0] for written in merged for other in written}
        keys = [first_spelling.get(spelling, spelling) for spelling in spellings]
        order = {key: code for code, key in enumerate(sorted(set(keys) - {""}, key=lambda key: (key.casefold(), key)))}
        cell_of = dict(sorted(zip(spellings, cells, strict=True), key=lambda pair: str(pair[1]), reverse=True))
        by_cell = np.array([*(order.get(key, -1) for key in keys), -1])
        return cls(column.name, by_cell[codes], [cell_of[key] for key in order], merged, ambiguous)

    def checked(self) -> "Levels":
        """Return the levels, or raise `InputError` if it is unclear whether two of them are the same category."""
        if self.ambiguous:
            raise InputError(
                f"{quote(self.name)} holds {' and '.join(map(quote, self.ambiguous[0]))}, which differ only in letter "
                "case. Recode them alike if they are one category, or give them different names if they are not.",
                asks="recode",
            )
        return self

    @property
    def notes(self) -> list[str]:
        return [
            f"In {self.name}, {' and '.join(map(quote, written))} were read as one category." for written in self.merged
        ]

    @property
    def names(self) -> list[str]:
        """The name of each level. A level that was merged from several spellings lists them all."""
        spellings = {written[0]: " or ".join(written) for written in self.merged}
        return [spellings.get(spelling_of(cell), spelling_of(cell)) for cell in self.cells]

    def code_of(self, value: object) -> int | None:
        """Return the code of a value, or None. Letter case is ignored unless it distinguishes two levels."""
        for read in (spelling_of, fold_value):
            found = [code for code, cell in enumerate(self.cells) if read(cell) == read(value)]
            if len(found) == 1:
                return found[0]
        return None

    def members(self, values: Iterable[object]) -> tuple[Flags, str]:
        """Return a mask of the rows that have any of the values, and the values joined by "or"."""
        codes = []
        for value in values:
            code = self.code_of(value)
            if code is None:
                raise InputError(f"{quote(value)} is not in {quote(self.name)}, which holds {self.counted()}.")
            codes.append(code)
        chosen = [spelling_of(self.cells[code]) for code in sorted(set(codes))]
        if any(0 < len(set(written) & set(chosen)) < len(written) for written in self.ambiguous):
            self.checked()
        return np.isin(self.codes, codes), " or ".join(chosen)

    def counted(self) -> str:
        """List the levels with their numbers of rows, for a message."""
        counts = np.bincount(self.codes + 1, minlength=len(self.cells) + 1)[1:]
        return list_counts(zip(map(quote, self.cells), counts.tolist(), strict=True))

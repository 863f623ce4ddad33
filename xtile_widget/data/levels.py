"""The categories of a column. Letter case may tell genotypes apart, or be a slip of the hand."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Ints
from xtile_widget.core.errors import InputError, count_of, list_some, quote
from xtile_widget.data.text import fold_value, spelling_of

_PAIRS_OF_ALLELES = re.compile(r"(?:([^\W\d_]{1,3})[/|]?\1 ?)+")
_SHORTEST_WORD = 3


def list_counts(counts: Iterable[tuple[str, int]]) -> str:
    """List (value, number of rows) pairs for a message, the most frequent first."""
    by_frequency = sorted(counts, key=lambda pair: -pair[1])
    return list_some((f"{value} ({count_of(rows, 'row')})" for value, rows in by_frequency), len(by_frequency), 8)


def _are_genotypes(alike: dict[str, list[str]]) -> bool:
    """Pairs of alleles: throughout, or with a heterozygote such as Aa among them."""
    paired = [written for folded, written in alike.items() if _PAIRS_OF_ALLELES.fullmatch(folded)]
    is_mixed = [not (each.islower() or each.isupper()) for written in paired if len(written) > 1 for each in written]
    return len(paired) == len(alike) or any(is_mixed)


def _are_haplotypes(alike: dict[str, list[str]]) -> bool:
    """Such as DCe and DcE: one run of letters in two mixtures of case that no word is written in."""
    return any(
        sum(each.isalpha() and each not in (each.lower(), each.upper(), each.title()) for each in written) > 1
        for written in alike.values()
    )


@dataclass(frozen=True, eq=False)
class Levels:
    """`codes` count from 0 in sorted order, and are -1 where a cell is blank. `cells` has a cell for each level."""

    name: object
    codes: Ints
    cells: list[object]
    merged: list[list[str]]  # The spellings of each word that was written in several ways.
    doubtful: list[list[str]]  # Short codes that differ only in case, and that are kept apart until someone knows.

    @classmethod
    def of(cls, column: pd.Series) -> "Levels":
        codes, cells = pd.factorize(column)
        spellings = [spelling_of(cell) for cell in cells]
        alike = defaultdict(list)
        for spelling in sorted(set(spellings) - {""}):
            alike[spelling.casefold()].append(spelling)
        is_declared = isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered
        clashes = (
            []
            if is_declared or _are_genotypes(alike) or _are_haplotypes(alike)
            else [each for each in alike.values() if len(each) > 1]
        )
        has_words = any(len(folded) >= _SHORTEST_WORD for folded in alike)
        merged, doubtful = (clashes, []) if has_words else ([], clashes)
        first_spelling = {other: written[0] for written in merged for other in written}
        keys = [first_spelling.get(spelling, spelling) for spelling in spellings]
        order = {key: code for code, key in enumerate(sorted(set(keys) - {""}, key=lambda key: (key.casefold(), key)))}
        cell_of = dict(sorted(zip(spellings, cells, strict=True), key=lambda pair: str(pair[1]), reverse=True))
        by_cell = np.array([*(order.get(key, -1) for key in keys), -1])
        return cls(column.name, by_cell[codes], [cell_of[key] for key in order], merged, doubtful)

    def checked(self) -> "Levels":
        if self.doubtful:
            raise InputError(
                f"{quote(self.name)} holds {' and '.join(map(quote, self.doubtful[0]))}, which differ only in letter "
                "case. Spell them alike if they are one category, or give them different names if they are not."
            )
        return self

    @property
    def notes(self) -> list[str]:
        return [f"In {self.name}, {' and '.join(map(quote, written))} were read as one." for written in self.merged]

    @property
    def names(self) -> list[str]:
        """Each level by all its spellings, so that no merging goes unsaid."""
        spellings = {written[0]: " or ".join(written) for written in self.merged}
        return [spellings.get(spelling_of(cell), spelling_of(cell)) for cell in self.cells]

    def code_of(self, value: object) -> int | None:
        """A value's level. Its letter case counts only where that tells two levels apart."""
        for read in (spelling_of, fold_value):
            found = [code for code, cell in enumerate(self.cells) if read(cell) == read(value)]
            if len(found) == 1:
                return found[0]
        return None

    def members(self, values: Iterable[object]) -> tuple[Flags, str]:
        """The rows that have one of some values, and those values in words."""
        codes = []
        for value in values:
            code = self.code_of(value)
            if code is None:
                raise InputError(f"{quote(value)} is not in {quote(self.name)}, which holds {self.counted()}.")
            codes.append(code)
        chosen = [spelling_of(self.cells[code]) for code in sorted(set(codes))]
        if any(0 < len(set(written) & set(chosen)) < len(written) for written in self.doubtful):
            self.checked()
        return np.isin(self.codes, codes), " or ".join(chosen)

    def counted(self) -> str:
        counts = np.bincount(self.codes + 1, minlength=len(self.cells) + 1)[1:]
        return list_counts(zip(map(quote, self.cells), counts.tolist(), strict=True))

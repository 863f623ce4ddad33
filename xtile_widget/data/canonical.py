"""An order for columns, and for the levels of each, that follows from the patients' data alone.

Random splits and Monte Carlo replicates give the nth random number to the nth patient, and the patients are sorted by
stratum and covariates. If those were taken as they are listed or labelled, renaming a level would change the P value.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.statuses import EVENT
from xtile_widget.data.hashing import Hashes, hash_together, sums_by_level

_ROUNDS = 2


def dense_ranks(values: np.ndarray) -> Ints:
    return np.unique(values, return_inverse=True)[1]


class CanonicalOrder:
    """Levels and columns are told apart by their patients' outcomes, or else by all their data, or else by label.

    Only ranks are used, so a change of unit changes nothing. No value is missing. A column that `is_categorical`
    holds codes whose order means nothing.
    """

    def __init__(
        self,
        response: Floats,
        status: Ints,
        columns: Sequence[np.ndarray],
        is_categorical: Sequence[bool],
        marker: Floats | None = None,
    ) -> None:
        self._is_event, self._is_categorical, self._marker = status == EVENT, is_categorical, marker
        self._ranks = [dense_ranks(column) for column in columns]
        self._by_outcome = hash_together(dense_ranks(response), status)

    def codes(self, column: np.ndarray) -> Ints:
        """Any categories, numbered from the one with the most events, which is thus a safe reference level."""
        codes = dense_ranks(column)
        sizes = [-np.bincount(codes, self._is_event), -np.bincount(codes)]
        return np.argsort(self._order(lambda profile: sums_by_level(profile, codes), sizes))[codes]

    @cached_property
    def values(self) -> list[Ints]:
        """Each column as its `codes` or its ranks."""
        pairs = zip(self._ranks, self._is_categorical, strict=True)
        return [self.codes(ranks) if is_categorical else ranks for ranks, is_categorical in pairs]

    def columns(self) -> list[int]:
        """The places of the columns, in their canonical order."""

        def summarise(profile: Hashes) -> Hashes:
            return np.array([hash_together(profile, values).sum() for values in self.values], np.uint64)

        return self._order(summarise, []).tolist() if len(self._ranks) > 1 else list(range(len(self._ranks)))

    def _order(self, summarise: Callable[[Hashes], Hashes], first_keys: list[np.ndarray]) -> Ints:
        keys = list(first_keys)
        for profile in self._profiles():
            keys.append(summarise(profile))
            if np.unique(keys[-1]).size == keys[-1].size:
                break
        return np.lexsort(keys[::-1])

    def _profiles(self) -> Iterator[Hashes]:
        """Ever finer descriptions of each patient. The later ones are seldom needed."""
        yield self._by_outcome
        marker = 0 if self._marker is None else dense_ranks(self._marker)
        unlabelled = self._refined(hash_together(self._by_outcome, marker), self._is_categorical)
        yield unlabelled
        yield self._refined(unlabelled, [False] * len(self._ranks))

    def _refined(self, profile: Hashes, is_categorical: Sequence[bool]) -> Hashes:
        """Colour refinement: a category stands for its members' profiles, and a rank for itself within its column."""
        for _ in range(_ROUNDS):
            cells = np.zeros_like(profile)
            for ranks, is_label in zip(self._ranks, is_categorical, strict=True):
                if is_label:
                    cells += hash_together(sums_by_level(profile, ranks))[ranks]
                else:
                    cells += hash_together(hash_together(profile, ranks).sum(), ranks)
            profile = hash_together(profile, cells)
        return profile

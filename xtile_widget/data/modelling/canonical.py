"""A canonical order of columns, and of the levels of each column, that depends only on the patients' data.

Random splits and Monte Carlo replicates give the nth random number to the nth patient, and the patients are sorted by
stratum and covariates. If that sort used the labels or the order in which the columns were listed, renaming a level
would change the P value.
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
    """Orders levels and columns by their patients' outcomes, breaking ties by all other data and then by label.

    Only ranks are used, so the order does not depend on units. The columns must have no missing values. A column that
    `is_categorical` holds codes whose order has no meaning.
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
        """Number the categories by decreasing number of events, so that code 0 is a stable reference level."""
        codes = dense_ranks(column)
        sizes = [-np.bincount(codes, self._is_event), -np.bincount(codes)]
        return np.argsort(self._order(lambda profile: sums_by_level(profile, codes), sizes))[codes]

    @cached_property
    def values(self) -> list[Ints]:
        """The canonical `codes` of each categorical column, and the ranks of each numeric column."""
        pairs = zip(self._ranks, self._is_categorical, strict=True)
        return [self.codes(ranks) if is_categorical else ranks for ranks, is_categorical in pairs]

    def columns(self) -> list[int]:
        """Return the positions of the columns in canonical order."""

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
        """Yield a hash of each patient, each time from more of the data. The later hashes only break rare ties."""
        yield self._by_outcome
        marker = 0 if self._marker is None else dense_ranks(self._marker)
        unlabelled = self._refined(hash_together(self._by_outcome, marker), self._is_categorical)
        yield unlabelled
        yield self._refined(unlabelled, [False] * len(self._ranks))

    def _refined(self, profile: Hashes, is_categorical: Sequence[bool]) -> Hashes:
        """Refine the patients' hashes by colour refinement (the Weisfeiler-Leman algorithm).

        A category is represented by the hashes of its members, and a numeric value by its rank within its column.
        """
        for _ in range(_ROUNDS):
            cells = np.zeros_like(profile)
            for ranks, is_label in zip(self._ranks, is_categorical, strict=True):
                if is_label:
                    cells += hash_together(sums_by_level(profile, ranks))[ranks]
                else:
                    cells += hash_together(hash_together(profile, ranks).sum(), ranks)
            profile = hash_together(profile, cells)
        return profile

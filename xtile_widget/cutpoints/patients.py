"""Everything about the patients that does not depend on the marker."""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.statuses import COMPETING


class Patients(NamedTuple):
    """Arrays with an entry for each patient. `row` indexes the prepared table; `response` is the time or outcome."""

    row: Ints
    response: Floats
    status: Ints
    stratum: Ints
    terms: Floats  # A column for the treatment, if there is one, and then for each term of the covariates.
    uncapped: tuple[Floats, Ints] | None = None  # The time and the status, where `max_time` has censored them.
    is_falling: bool = False  # Sorted by descending response, which only a binary outcome may be.

    def take(self, chosen: Ints | Flags | slice) -> "Patients":
        row, response, status, stratum, terms, uncapped, is_falling = self
        uncapped = uncapped and (uncapped[0][chosen], uncapped[1][chosen])
        return Patients(
            row[chosen], response[chosen], status[chosen], stratum[chosen], terms[chosen], uncapped, is_falling
        )

    @property
    def sorted_by(self) -> Floats:
        return -self.response if self.is_falling else self.response

    def sort_key(self) -> Ints:
        """A key that sorts by stratum, response, status and terms. No test distinguishes patients with equal keys."""
        return self._sort_key(np.argsort(self.sorted_by))

    def order_with(self, ranks: Ints, values: int) -> Ints:
        """The order by `sort_key`, and then by a marker's `ranks` among so many values."""
        by_response = np.argsort(self.sorted_by)
        keys = self._sort_key(by_response) * values + ranks
        # Most cohorts are nearly in order by then, which makes the stable sort fast.
        return by_response[np.argsort(keys[by_response], kind="stable")]

    def _sort_key(self, by_response: Ints) -> Ints:
        responses, response_ranks = self.response[by_response], np.zeros(by_response.size, np.int64)
        response_ranks[by_response[1:]] = np.cumsum(responses[1:] != responses[:-1])
        key = (self.stratum * responses.size + response_ranks) * (COMPETING + 1) + self.status
        for column in self.terms.T:
            if np.unique(key).size == key.size:
                break
            key = np.unique(key, return_inverse=True)[1] * key.size + np.unique(column, return_inverse=True)[1]
        return np.unique(key, return_inverse=True)[1] if self.terms.size else key

    def stratum_starts(self) -> Ints:
        """Once they are sorted, stratum s is the slice from entry s to entry s + 1."""
        changes = np.flatnonzero(self.stratum[1:] != self.stratum[:-1]) + 1
        return np.concatenate([[0], changes, [self.row.size]])

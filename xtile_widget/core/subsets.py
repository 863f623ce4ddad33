"""Choosing the rows to analyse: a subgroup, and one row for each patient. Each choice is also put in words."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.columns import as_spelled, get_column, read_numbers
from xtile_widget.core.decimals import as_typed, typed_number
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.ids import find_repeated_patients
from xtile_widget.core.levels import Levels


class Subset(NamedTuple):
    table: pd.DataFrame
    origin: tuple[str, ...] = ()
    name: str | None = None  # The subgroup, such as "er = 1".

    def with_values(self, name: Hashable, values: Sequence[object]) -> "Subset":
        if not values:
            raise InputError(f"Choose the values of {quote(name)} that make the subgroup.")
        members, chosen = Levels.of(get_column(self.table, name, "subgroup")).members(values)
        return self._keep(members, f"{as_spelled(self.table, name)} = {chosen}")

    def within(self, name: Hashable, lowest: float, highest: float) -> "Subset":
        values = as_typed(read_numbers(get_column(self.table, name, "subgroup"), "subgroup"))
        lowest, highest = typed_number(lowest), typed_number(highest)
        return self._keep((values >= lowest) & (values <= highest), f"{name} from {quote(lowest)} to {quote(highest)}")

    def one_row_each(self, needed: Sequence[Hashable], patient: Hashable | None = None) -> "Subset":
        """Each patient's first row among those with the most of the `needed` columns filled."""
        needed = [as_spelled(self.table, name) for name in needed]
        blanks = self.table.loc[:, self.table.columns.isin(needed)].isna().sum(axis=1).to_numpy()
        rows = np.argsort(blanks, kind="stable")
        while (ids := find_repeated_patients(self.table.reset_index(drop=True), rows, patient)) is not None:
            rows = rows[~np.isin(rows, ids.index[ids.duplicated()])]
        if find_repeated_patients(self.table, rows, patient) is not None:
            rows = rows[~self.table.index[rows].duplicated()]
        if rows.size == len(self.table):
            return self
        dropped = count_of(len(self.table) - rows.size, "further row")
        said = f"Only each patient's first complete row was kept, which left out {dropped}."
        return Subset(self.table.iloc[np.sort(rows)], (*self.origin, said), self.name)

    def _keep(self, members: np.ndarray, reading: str) -> "Subset":
        if not members.any():
            raise InputError(f"No row has {reading}.")
        said = f"The analysis is restricted to {reading} ({members.sum():,} of {count_of(members.size, 'row')})."
        return Subset(self.table[members], (*self.origin, said), f"{self.name}, {reading}" if self.name else reading)

"""The test of each pair of groups."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import pandas as pd

from xtile_widget.core.results import format_number, format_p
from xtile_widget.cutpoints.division import DivisionResult
from xtile_widget.cutpoints.grouping import Grouping


@dataclass(frozen=True, repr=False, eq=False)
class PairwiseTests(DivisionResult):
    section = "Pairs of groups"

    table: pd.DataFrame

    @classmethod
    def of(cls, grouping: Grouping) -> Self:
        names, pairs = grouping.names, combinations(range(grouping.count), 2)
        rows = {f"{names[first]} against {names[second]}": grouping.pair_test(first, second) for first, second in pairs}
        table = pd.DataFrame.from_dict(rows, "index", columns=["statistic", "p_uncorrected"])
        return cls(grouping.division, table.rename_axis("pair"))

    def sentences(self) -> list[str]:
        division = self.division
        return [f"Pairwise tests of the groups{division.set_phrase} for {division.marker} at {division.cuts_text}"]

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def readable_frame(self) -> pd.DataFrame:
        statistics = self.table["statistic"].map(lambda value: format_number(value, 4))
        columns = {self.division.statistic_name: statistics, "Uncorrected P": self.table["p_uncorrected"].map(format_p)}
        return pd.DataFrame(columns).rename_axis("Pair")

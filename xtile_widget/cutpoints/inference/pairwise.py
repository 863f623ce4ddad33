"""The test of each pair of groups."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from xtile_widget.core.results import Result, format_number, format_p
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.grouping import Grouping


@dataclass(frozen=True, repr=False, eq=False)
class PairwiseTests(Result):
    section = "Pairs of groups"

    division: Division
    table: pd.DataFrame

    @classmethod
    def of(cls, grouping: Grouping) -> Self:
        return cls(grouping.division, grouping.pairwise())

    def sentences(self) -> list[str]:
        division = self.division
        return [f"Pairwise tests of the groups{division.whose} for {division.marker} at {division.cuts_text}"]

    def concerns(self, selected: Division) -> bool:
        return self.division.concerns(selected)

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def readable_frame(self) -> pd.DataFrame:
        statistics = self.table["statistic"].map(lambda value: format_number(value, 4))
        columns = {self.division.statistic_name: statistics, "Uncorrected P": self.table["p_uncorrected"].map(format_p)}
        return pd.DataFrame(columns).rename_axis("Pair")

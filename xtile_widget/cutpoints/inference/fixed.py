"""The test of cut-points that were chosen independently of these patients."""

from dataclasses import dataclass

import pandas as pd

from xtile_widget.cutpoints.division import CAUTIONS, DivisionResult


@dataclass(frozen=True, repr=False)
class FixedTest(DivisionResult):
    section = "Test of the prespecified cut-points"

    @property
    def p(self) -> float:
        return self.division.p_uncorrected

    @property
    def statistic(self) -> float:
        return self.division.statistic

    @property
    def hazard_ratios(self) -> tuple[float, ...]:
        return self.division.hazard_ratios

    @property
    def hazard_ratio_intervals(self) -> tuple[tuple[float, float], ...]:
        groups = self.division.groups[1:] if self.hazard_ratios else ()
        return tuple(group.interval("hazard_ratio")[1:] for group in groups)

    def sentences(self) -> list[str]:
        division = self.division
        cuts = f"{division.cuts_noun} of {division.marker} at {division.cuts_text}"
        subject = f"the prespecified {cuts}" if division.origin == "prior" else f"the {cuts}, in the validation set"
        return [
            f"{division.fixed_p.text} for {subject}",
            f"The {division.test_text()}. {CAUTIONS[division.origin]}",
            *division.further_results(),
            *division.notes,
        ]

    def methods(self) -> list[str]:
        return self.division.fixed_p.sentences()

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            [{"p": self.p, "statistic": self.statistic}], pd.Index([self.division.marker], name="marker")
        )

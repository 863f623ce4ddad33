"""The best division beside one that the user names."""

from dataclasses import dataclass

import pandas as pd

from xtile_widget.core.results import Result, format_estimate, format_number, format_p
from xtile_widget.cutpoints.causes import explanations
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.inference.permutation import PermutationTest


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    section = "Beside a named cut"

    test: PermutationTest
    named: Division
    moved: int  # Patients whose group differs between the two.

    @property
    def best(self) -> Division:
        return self.test.division

    def sentences(self) -> list[str]:
        return [
            f"{self.best.marker}: the best division, at {self.best.cuts_text}, beside {self.named.cuts_text}",
            f"{self.moved:,} of {sum(self.best.sizes):,} patients change group. The best division wins by "
            "construction, so a larger statistic does not show that it is better. The uncorrected P of the named "
            "one holds only if it was fixed before seeing these data.",
            *(
                f"At {each.cuts_text}: {sentence}"
                for each in (self.best, self.named)
                for sentence in explanations(each)
            ),
            *self.best.notes,
        ]

    def methods(self) -> list[str]:
        best = "single cut" if len(self.named.cuts) == 1 else f"{len(self.named.cuts)} cuts"
        return [
            f"The best {best}, at {self.best.cuts_text}, was compared with {self.named.cuts_text}; that search's P "
            f"was corrected by {self.test.draws_text} (seed {self.test.seed})."
        ]

    def concerns(self, selected: Division) -> bool:
        """One named cut, such as the median, is a yardstick for any division."""
        return len(self.named.cuts) in (1, len(selected.cuts))

    def to_frame(self) -> pd.DataFrame:
        names = ("cuts", "sizes", "statistic", "p_uncorrected", "hazard_ratios")
        rows = [{name: getattr(division, name) for name in names} for division in (self.best, self.named)]
        return pd.DataFrame(rows, pd.Index(["best", "named"], name="division")).assign(p=[self.test.p, None])

    def readable_frame(self) -> pd.DataFrame:
        p_texts = (f"corrected {self.test.p_text()}", f"uncorrected P = {format_p(self.named.p_uncorrected)}")
        rows = []
        for division, p_text in zip((self.best, self.named), p_texts, strict=True):
            row = {
                "Cuts": division.cuts_text,
                "Patients": " / ".join(f"{size:,}" for size in division.sizes),
                division.statistic_name: format_number(division.statistic, 4),
                "P": p_text,
            }
            if division.hazard_ratios:
                row[f"Plain {division.effect_name} (95% CI)"] = "; ".join(
                    format_estimate(group.hazard_ratio, group.hazard_ratio_lower, group.hazard_ratio_upper)
                    for group in division.groups[1:]
                )
            rows.append(row)
        return pd.DataFrame(rows, pd.Index(["best", "named"], name="Division"))

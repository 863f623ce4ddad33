"""The best cut-points compared with cut-points that the user names."""

from dataclasses import dataclass

import pandas as pd

from xtile_widget.core.results import Result, format_estimate, format_number, format_p
from xtile_widget.cutpoints.causes import explanations
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.inference.permutation import PermutationTest


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    section = "Comparison with a named cut-point"

    test: PermutationTest
    named: Division
    moved: int  # Patients whose group differs between the two.

    @property
    def best(self) -> Division:
        return self.test.division

    def sentences(self) -> list[str]:
        return [
            f"{self.best.marker}: the best {self.best.cuts_noun}, at {self.best.cuts_text}, compared with "
            f"{self.named.cuts_text}",
            f"{self.moved:,} of {sum(self.best.sizes):,} patients change group. The search maximises the statistic, "
            "so a larger statistic is no evidence of a better cut-point. The uncorrected P value of a named cut-point "
            "is valid only if that cut-point was prespecified.",
            *(
                f"At {each.cuts_text}: {sentence}"
                for each in (self.best, self.named)
                for sentence in explanations(each)
            ),
            *self.best.notes,
        ]

    def methods(self) -> list[str]:
        best = self.best
        return [
            f"The best {best.cuts_noun}, at {best.cuts_text}, {'were' if best.cuts[1:] else 'was'} compared with "
            f"{self.named.cuts_text}. The P value of that search was corrected by {self.test.replicates_text} "
            f"(seed {self.test.seed})."
        ]

    def concerns(self, selected: Division) -> bool:
        """One named cut-point, such as the median, is a benchmark for any number of groups."""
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
                "Cut-points": division.cuts_text,
                "Patients": " / ".join(f"{size:,}" for size in division.sizes),
                division.statistic_name: format_number(division.statistic, 4),
                "P": p_text,
            }
            if division.hazard_ratios:
                row[f"Uncorrected {division.effect_name} (95% CI)"] = "; ".join(
                    format_estimate(*group.interval("hazard_ratio")) for group in division.groups[1:]
                )
            rows.append(row)
        return pd.DataFrame(rows, pd.Index(["best", "named"], name="Grouping"))

"""The groups' effect after allowing for other variables."""

from collections.abc import Hashable
from dataclasses import dataclass

import pandas as pd

from xtile_widget.core.errors import InputError, count_of
from xtile_widget.core.results import Result, format_estimate, format_p
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.reading import refuse_marker_as_outcome
from xtile_widget.data.covariates import covariate_terms


@dataclass(frozen=True, repr=False, eq=False)
class Adjustment(Result):
    section = "Adjusted for covariates"

    division: Division
    covariates: tuple[str, ...]
    n: int
    terms: pd.DataFrame
    reading: tuple[str, ...] = ()  # What the preparing steps did to the covariates.

    @property
    def hazard_ratios(self) -> tuple[float, ...]:
        """Each higher group against the lowest."""
        return tuple(self.terms["hazard_ratio"].iloc[: len(self.division.cuts)]) if "hazard_ratio" in self.terms else ()

    def sentences(self) -> list[str]:
        division = self.division
        lacking = sum(division.sizes) - self.n
        sentences = [
            f"{division.marker} at {division.cuts_text}, adjusted for {', '.join(self.covariates)}",
            f"A {division.outcome.words.model} model on {count_of(self.n, 'patient')}{division.whose}"
            + (f"; {lacking:,} more lack a covariate." if lacking else ".")
            + (
                ""
                if division.is_fixed
                else " The groups' estimates and P values are not corrected for choosing the cuts."
            ),
        ]
        if "hazard_ratio" in self.terms:
            sentences += self._cox_checks()
        return [*sentences, *self.reading, *division.notes]

    def _cox_checks(self) -> list[str]:
        terms, sentences = self.terms, []
        if len(infinite := terms.index[terms["hazard_ratio"].isna()]):
            sentences.append(
                f"No finite hazard ratio exists for {'; '.join(infinite)}, as when a category has no events. "
                "Any other ratio still holds. Merging rare categories may help."
            )
        if "p_proportional" not in terms:
            return sentences
        if len(failing := terms.index[terms["p_proportional"] < 0.05]):
            sentences.append(
                f"Hazards may not be proportional for {'; '.join(failing)}: such a ratio is an average over time."
            )
        elif terms["p_proportional"].notna().any():
            sentences.append("No term shows evidence against proportional hazards.")
        return sentences

    def methods(self) -> list[str]:
        check = (
            "; proportional hazards were checked by the Grambsch-Therneau test [Grambsch 1994]"
            if "p_proportional" in self.terms
            else ""
        )
        return [
            f"A {self.division.outcome.words.model} model adjusted the groups{self.division.whose} for "
            f"{', '.join(self.covariates)}{check}.",
            *self.reading,
        ]

    def concerns(self, selected: Division) -> bool:
        return self.division.concerns(selected)

    def to_frame(self) -> pd.DataFrame:
        return self.terms.copy()

    def readable_frame(self) -> pd.DataFrame:
        outcome = self.division.outcome
        title, pattern = outcome.words.effect, "#.3g" if outcome.effect_is_ratio else ".4g"
        estimates = [format_estimate(mid, low, high, pattern) for mid, low, high in self.terms.iloc[:, :3].to_numpy()]
        frame = pd.DataFrame({f"{title} (95% CI)": estimates}, self.terms.index.rename("Term"))
        frame["P" if self.division.is_fixed else "Uncorrected P"] = [format_p(p) for p in self.terms["p_uncorrected"]]
        if "p_proportional" in self.terms:
            frame["Proportional hazards P"] = [format_p(p) for p in self.terms["p_proportional"]]
        return frame


def adjust(grouping: Grouping, covariates: list[Hashable]) -> Adjustment:
    if not covariates:
        raise InputError("Name at least one covariate.")
    cohort = grouping.cohort
    given = [cohort.column(name, "covariate") for name in (*cohort.options.adjust_for, *covariates)]
    columns = list({column.name: column for column in given}.values())
    for column in columns:
        refuse_marker_as_outcome(column.name, cohort.options, "a covariate")
    terms = pd.concat([grouping.terms(), *map(covariate_terms, columns)], axis=1)
    complete = terms.notna().all(axis=1).to_numpy()
    if not complete.any():
        raise InputError("No patient has all of these covariates.")
    cohort = cohort.subset(complete)
    cohort.outcome.refuse_uninformative(cohort.criterion)
    figures = cohort.outcome.term_table(cohort, cohort.outcome.fit(cohort, terms[complete]))
    names = tuple(str(column.name) for column in columns)
    reading = tuple(note for column in columns for note in column.attrs["notes"])
    return Adjustment(grouping.division, names, cohort.n, pd.DataFrame(figures, terms.columns.rename("term")), reading)

"""The effect of the groups in a regression model that is adjusted for covariates."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from xtile_widget.core.errors import InputError, check_linear, count_of
from xtile_widget.core.regression import FEWEST_PATIENTS, Effect
from xtile_widget.core.results import format_estimate, format_p
from xtile_widget.cutpoints.causes import cause_columns, table_sentences
from xtile_widget.cutpoints.division import DivisionResult
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.reading import refuse_marker_as_outcome
from xtile_widget.data.columns import as_spelled
from xtile_widget.data.modelling.collinearity import collinearity_sentences
from xtile_widget.data.modelling.covariates import SPLINE_ROWS, Covariate, are_complete, describe_terms, joined_terms
from xtile_widget.data.modelling.spline_choice import choose_splines


@dataclass(frozen=True, repr=False, eq=False)
class AdjustedModel(DivisionResult):
    section = "Adjusted for covariates"

    covariates: tuple[str, ...]
    n: int
    terms: pd.DataFrame
    reading: tuple[str, ...] = ()  # What the preparing steps did to the covariates, and how each entered the model.
    cautions: tuple[str, ...] = ()
    too_small: tuple[str, ...] = ()  # The terms that compare a group of very few patients.

    @property
    def hazard_ratios(self) -> tuple[float, ...]:
        """The adjusted hazard ratio of each higher group against the lowest."""
        return tuple(self.terms["hazard_ratio"].iloc[: len(self.division.cuts)]) if "hazard_ratio" in self.terms else ()

    def sentences(self) -> list[str]:
        division = self.division
        lacking = sum(division.sizes) - self.n
        patients = count_of(self.n, "patient") + division.set_phrase
        model = f"A {division.outcome.words.model} model was fitted to {patients}"
        model += f"; {lacking:,} more lack a covariate." if lacking else "."
        if not division.is_fixed:
            model += " The groups' estimates and P values are not corrected for the choice of cut-point."
        sentences = [f"{division.marker} at {division.cuts_text}, adjusted for {', '.join(self.covariates)}", model]
        if self.too_small:
            sentences.append(too_few_sentence(self.too_small))
        if "hazard_ratio" in self.terms:
            sentences += self._hazard_checks()
        return [*sentences, *self.cautions, *self.reading, *division.notes]

    def _hazard_checks(self) -> list[str]:
        terms, groups = self.terms, self.terms.iloc[: len(self.division.cuts)]
        sentences = table_sentences(groups, groups.index, [not self.division.is_fixed] * len(groups))
        if len(infinite := terms.index[terms["hazard_ratio"].isna()].difference(self.too_small, sort=False)):
            sentences.append(
                f"No finite hazard ratio exists for {'; '.join(infinite)}, as when a category has no events. "
                "The other hazard ratios remain valid. Merging rare categories may help."
            )
        if "p_proportional" not in terms:
            return sentences
        if len(failing := terms.index[terms["p_proportional"] < 0.05]):
            sentences.append(non_proportional_sentence(failing))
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
            f"A {self.division.outcome.words.model} model adjusted the groups{self.division.set_phrase} for "
            f"{', '.join(self.covariates)}{check}.",
            *self.reading,
        ]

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
        return frame.assign(**cause_columns(self.terms))


def non_proportional_sentence(terms: Iterable[str]) -> str:
    return f"Hazards may not be proportional for {'; '.join(terms)}, so each such hazard ratio is an average over time."


def too_few_sentence(terms: Iterable[str]) -> str:
    return (
        f"No estimate is given for {'; '.join(terms)}, since that level or its reference level has fewer than "
        f"{FEWEST_PATIENTS} patients. Merge rare categories, or choose another reference level."
    )


def adjust(grouping: Grouping, names: list[Hashable], linear: list[Hashable]) -> AdjustedModel:
    if not names:
        raise InputError("Name at least one covariate.")
    cohort, options = grouping.cohort, grouping.cohort.options
    given = [cohort.column(name, "covariate") for name in (*options.adjust_for, *names)]
    columns = {column.name: column for column in given}
    for name in columns:
        refuse_marker_as_outcome(name, options, "a covariate")
    check_linear(linear, columns)
    linear = [as_spelled(cohort.prepared.table, name) for name in linear]
    complete = are_complete(Covariate.read(column).values for column in columns.values())
    if not complete.any():
        raise InputError("No patient has all of these covariates.")
    cohort, groups, linear = cohort.subset(complete), grouping.terms()[complete], [*linear, *options.linear]
    outcome, patients = cohort.outcome, cohort.patients
    cohort.refuse_uninformative()
    # They are read again, so that a level which only the excluded patients have is no level.
    covariates = [Covariate.read(each[complete]) for each in columns.values()]
    covariates = choose_splines(covariates, linear, outcome.covariate_model(patients))
    lowest, *sizes = np.bincount(grouping.groups[complete], minlength=grouping.count).tolist()
    effects = [Effect(name, (name,), patients=min(size, lowest)) for name, size in zip(groups, sizes, strict=True)]
    effects += [effect for covariate in covariates for effect in covariate.effects()]
    terms = pd.concat([groups.reset_index(drop=True), joined_terms(covariates, cohort.n)], axis=1)
    reading = [
        *(note for each in columns.values() for note in each.attrs["notes"]),
        *describe_terms(covariates, linear),
    ]
    marker = Covariate(cohort.scale.name, cohort.marker)
    return AdjustedModel(
        grouping.division,
        tuple(map(str, columns)),
        cohort.n,
        outcome.effect_table(patients, terms, effects).rename_axis("term"),
        tuple(reading),
        (*collinearity_sentences([marker, *covariates]), *[SPLINE_ROWS] * any(each.spline for each in covariates)),
        tuple(str(effect.title) for effect in effects if effect.has_too_few),
    )

"""The fitted score and its risk groups, which can be saved and applied to new patients."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.decimals import round_to_decimals
from xtile_widget.core.errors import count_of, list_all
from xtile_widget.core.regression import FEWEST_PATIENTS
from xtile_widget.core.results import Result, format_number
from xtile_widget.core.saving import FilePath, checked_types, dump_document, open_document, write_whole
from xtile_widget.cutpoints.outcomes.competing import Competing
from xtile_widget.cutpoints.outcomes.subdistribution import Subdistribution
from xtile_widget.cutpoints.outcomes.survival import Survival
from xtile_widget.cutpoints.scale import GROUP_NAMES, Scale, check_saved_cuts, named_groups
from xtile_widget.data.matching.options import MatchingOptions
from xtile_widget.data.modelling.covariates import are_complete
from xtile_widget.studies.applying import NewPatients, read_new_patients
from xtile_widget.studies.variables import Variable

FORMAT_VERSION = 3
QUANTITIES = [outcome.predicted_quantity for outcome in (Survival, Competing, Subdistribution)]
SCALE = Scale("risk score")


def as_printed(points: Floats) -> tuple[float, ...]:
    """A score is made of its points as they are printed, so that adding those up gives every patient's risk group."""
    return tuple(float(f"{each:.7g}") for each in points)


def add_up(terms: Floats, coefficients: Floats) -> Floats:
    """Term by term, so that patients with the same values get exactly the same score."""
    total = np.zeros(len(terms))
    for term, coefficient in zip(terms.T, coefficients, strict=True):
        total += coefficient * term
    return round_to_decimals(total)


@dataclass(frozen=True, repr=False)
class RiskScore(Result):
    """A study's score: the sum of its log hazard ratios, which is 0 at the reference levels and training medians.

    Attributes
    ----------
    coefficients, cuts : tuple of float
        The points, and the cut-points between the risk groups. The points are log hazard ratios, to the seven
        significant digits that are printed.
    baseline : tuple
        Each time, paired with the cumulative hazard at a score of 0.

    Examples
    --------
    >>> path = study.risk_score.save("score.json")
    >>> xt.RiskScore.load(path).cuts == study.risk_score.cuts
    True
    """

    section = "The score"

    variables: tuple[Variable, ...]
    coefficients: tuple[float, ...]
    cuts: tuple[float, ...]
    baseline: tuple[tuple[float, float], ...]
    outcome: str
    time_unit: str | None
    quantity: str  # What the score predicts: one of `QUANTITIES`.

    @property
    def is_incidence(self) -> bool:
        return self.quantity == Subdistribution.predicted_quantity

    def score(self, table: pd.DataFrame, check_scale: bool = True, **second: Any) -> pd.Series:
        """Each row's score. Derived markers are computed as in the study. `predict` says why a row has none."""
        return self._scores(
            read_new_patients(table, self.variables, check_scale, MatchingOptions.of(second)), table.index
        )

    def of_values(self, values: list[Floats]) -> Floats:
        terms = [variable.terms(each) for variable, each in zip(self.variables, values, strict=True)]
        return add_up(np.hstack(terms), np.array(self.coefficients))

    def risk_groups(self, table: pd.DataFrame, check_scale: bool = True, **second: Any) -> pd.Series:
        """Each row's risk group, as ordered categories from "low". `predict` says why a row has none."""
        return self._groups(self.score(table, check_scale, **second))

    def predict(self, table: pd.DataFrame, check_scale: bool = True, **second: Any) -> pd.DataFrame:
        """Each row's score, risk group, and predicted survival or cumulative incidence at the study's times.

        A row gets no score if it lacks a variable, has an unknown level, or has a value far outside the training range.

        Parameters
        ----------
        table : DataFrame
            It needs the study's variables, and no follow-up.
        check_scale : bool
            Refuse a column that seems to be in another unit.
        **second
            What differs in `table`, such as second_columns={"nodes": "positive nodes"}, `second_recode`,
            `second_derive` or `second_missing`.

        Returns
        -------
        DataFrame
            With the index of `table`. Its `flag` says why a row has no score, or an unreliable one.

        Examples
        --------
        >>> predictions = study.risk_score.predict(xt.example().head())
        """
        patients = read_new_patients(table, self.variables, check_scale, MatchingOptions.of(second))
        predictions = self.predictions(self._scores(patients, table.index))
        return predictions.assign(flag=pd.Series(patients.flags, predictions.index, object))

    def _scores(self, patients: NewPatients, index: pd.Index) -> pd.Series:
        scores, is_scored = np.full(len(index), np.nan), are_complete(patients.values)
        scores[is_scored] = self.of_values([each[is_scored] for each in patients.values])
        return pd.Series(scores, index, name="risk_score")

    def predictions(self, scores: pd.Series) -> pd.DataFrame:
        what = self.quantity.replace(" ", "_").replace("-", "_")
        probabilities = {
            f"{what}_at_{time:g}": self.probability(scores.to_numpy(), hazard) for time, hazard in self.baseline
        }
        return pd.DataFrame(
            {"risk_score": scores, "risk_group": self._groups(scores).array, **probabilities}, scores.index
        )

    def probability(self, scores: Floats, hazard: float) -> Floats:
        survival = np.exp(-hazard * np.exp(np.minimum(scores, 700)))
        return 1 - survival if self.is_incidence else survival

    def _groups(self, scores: pd.Series) -> pd.Series:
        return pd.Series(named_groups(scores.to_numpy(), self.cuts), scores.index, name="risk_group")

    def sentences(self) -> list[str]:
        rules = "; ".join(map(": ".join, zip(GROUP_NAMES[len(self.cuts)], SCALE.rules(self.cuts), strict=True)))
        form = f"{self.quantity} is {'1 − ' if self.is_incidence else ''}"
        unit = f" {self.time_unit}" if self.time_unit else ""
        bases = ", ".join(f"{np.exp(-hazard):.6g} at {format_number(time)}{unit}" for time, hazard in self.baseline)
        return [
            f"A risk score for {self.outcome}",
            f"Add up a patient's points. The groups are {rules}.",
            *self._variable_sentences(),
            *([f"Predicted {form}S₀ to the power exp(score), where S₀ is {bases}."] if bases else []),
        ]

    def _variable_sentences(self) -> list[str]:
        sentences = [
            f"The points of {variable.name} {level} are based on {count_of(size, 'training patient')}, and are "
            "unreliable."
            for variable in self.variables
            for level, size in zip(variable.levels, variable.sizes, strict=False)
            if size < FEWEST_PATIENTS
        ]
        if tabulated := [variable.name for variable in self.variables if variable.grid]:
            sentences.append(
                f"For {list_all(tabulated)}, interpolate linearly between the values listed, and beyond them take the "
                "points of the nearest."
            )
        if spans := [f"{each.name} {each.span.text}" for each in self.variables if each.span is not None]:
            sentences.append(f"The training ranges were {'; '.join(spans)}.")
        return sentences

    def to_frame(self) -> pd.DataFrame:
        terms = [(variable.name, term) for variable in self.variables for term in variable.term_names]
        return pd.DataFrame(
            {"points": self.coefficients}, pd.MultiIndex.from_tuples(terms, names=["variable", "level"])
        )

    def readable_frame(self) -> pd.DataFrame:
        rows, points = [], iter(self.coefficients)
        for variable in self.variables:
            for code, level in enumerate(variable.steps or [f"{variable.term_names[0]} above {variable.centre:.12g}"]):
                is_reference = variable.steps and code == variable.reference
                rows.append(("" if code else variable.name, level, "0" if is_reference else f"{next(points):.12g}"))
        return pd.DataFrame(rows, columns=["Variable", "Level", "Points"]).set_index("Variable")

    def to_json(self) -> str:
        return dump_document("score", FORMAT_VERSION, vars(self) | {"variables": [v.to_dict() for v in self.variables]})

    def save(self, path: FilePath) -> Path:
        """Write versioned JSON, which later releases will open. It holds no patient's row."""
        return write_whole(path, self.to_json().encode())

    @classmethod
    def load(cls, path: FilePath | bytes) -> Self:
        """Read what `save` wrote, from a path or from bytes."""
        with open_document(path, "score", FORMAT_VERSION) as saved:
            added: dict[str, object] = {"grid": [], "range": None, "sizes": []} if saved["version"] == 1 else {}
            variables = tuple(Variable.from_dict(added | each) for each in saved["variables"])
            numbers = tuple(saved["coefficients"]), tuple(saved["cuts"]), tuple(map(tuple, saved["baseline"]))
            score = checked_types(cls(variables, *numbers, saved["outcome"], saved["time_unit"], saved["quantity"]))
            if not variables or len(score.coefficients) != sum(len(each.term_names) for each in variables):
                raise ValueError("its coefficients are not those of its variables.")
            check_saved_cuts(score.cuts)
            if score.quantity not in QUANTITIES:
                raise ValueError("what it predicts is unknown.")
            if any(min(pair) < 0 for pair in score.baseline):
                raise ValueError("its baseline has a negative time or hazard.")
            return score

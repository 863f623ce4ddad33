"""A signature together with clinical variables: its added value, and the risk groups of the ADA paper's Figure 1."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from xtile_widget.core.arguments import listed
from xtile_widget.core.errors import InputError, check_linear, count_of
from xtile_widget.core.messages import MessageFormatter, Option
from xtile_widget.core.regression import ratio_interval
from xtile_widget.core.results import Result, format_estimate, format_p
from xtile_widget.core.statuses import EVENT
from xtile_widget.data.columns import as_spelled, get_column, read_numbers
from xtile_widget.data.follow_up.options import TimeColumns
from xtile_widget.data.modelling.covariates import Covariate, are_complete, describe_terms, joined_terms
from xtile_widget.data.modelling.spline_choice import choose_splines
from xtile_widget.data.overlap.check import INDEPENDENCE_ASSUMED
from xtile_widget.signatures.labels import follow_up_options, read_classes
from xtile_widget.signatures.scoring.origin import refuse_training_scores
from xtile_widget.signatures.scoring.transfer import Transfer
from xtile_widget.signatures.validation.endpoints import CAUSE_SPECIFIC, Endpoint, SurvivalEndpoint
from xtile_widget.signatures.validation.joining import join_scores
from xtile_widget.signatures.validation.scores import Names
from xtile_widget.signatures.wording import exclusion_notes

RISK_GROUPS = tuple(f"signature {first}, clinical {second}" for first, second in product(("low", "high"), repeat=2))


@dataclass(frozen=True, eq=False, repr=False)
class AddedValue(Result):
    """The likelihood-ratio test of a score in a model that already has the clinical variables.

    The model is Cox's, with a hazard ratio and a C-index, or for two classes
    a logistic model, which gives an odds ratio and an AUC in their place.
    """

    section = "Added value over clinical variables"

    p: float
    statistic: float
    hazard_ratio: float
    """Per standard deviation of the score, adjusted for the clinical variables."""
    lower: float
    upper: float
    concordance_without: float
    concordance_with: float
    n: int
    events: int
    clinical: tuple[Hashable, ...]
    notes: tuple[str, ...]
    score: str = "score"
    model: str = "Cox"
    term_methods: tuple[str, ...] = ()

    def sentences(self) -> list[str]:
        ratio, measure = ("hazard", "The C-index") if self.model == "Cox" else ("odds", "The AUC")
        return [
            f"Added to {', '.join(map(str, self.clinical))}, the {self.score} has P = {format_p(self.p)} "
            f"(likelihood ratio {self.statistic:.1f}, 1 degree of freedom).",
            f"Adjusted {ratio} ratio per SD: {format_estimate(self.hazard_ratio, self.lower, self.upper)}. {measure} "
            f"in this cohort goes from {self.concordance_without:.2f} to {self.concordance_with:.2f}.",
            *self.notes,
        ]

    def methods(self) -> list[str]:
        models = "Cox models [Cox 1972] with Efron's ties [Efron 1977]" if self.model == "Cox" else "logistic models"
        return [
            f"The value of the {self.score} added to {', '.join(map(str, self.clinical))} was tested by the likelihood "
            f"ratio of {models}.",
            *self.term_methods,
            *(note for note in self.notes if note in (CAUSE_SPECIFIC, INDEPENDENCE_ASSUMED)),
        ]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([{name: value for name, value in vars(self).items() if not isinstance(value, tuple | str)}])


def risk_groups(
    scores: Transfer | pd.Series, clinical: pd.Series, *, high: object = None, cut: float = 0.0
) -> pd.Series:
    """Cross-classify patients by a signature's and by a clinical classification into high and low risk.

    Parameters
    ----------
    scores : Transfer or Series
        By sample id.
    clinical : Series
        The clinical classification, with two values.
    high : value, optional
        The one that means high risk. It may be omitted for 0/1 and True/False.
    cut : float
        A score above this is high risk.

    Returns
    -------
    Series
        One of four ordered categories for each shared sample, missing where either classification is.

    Examples
    --------
    >>> risk = xt.signatures.risk_groups(found.signature.score(new_expression), new_clinical["size"] > 2)
    """
    if not isinstance(clinical, pd.Series):
        raise InputError("Give the clinical risk group as a Series by sample id, such as table['NPI'] > 3.4.")
    frame, cohort, *_ = join_scores(_one_score(scores), clinical.to_frame("clinical risk"), None)
    refuse_training_scores(frame)
    score = read_numbers(frame.iloc[:, 0], "score")
    try:
        clinical_risk = read_classes(cohort.iloc[:, 0], high).values
    except InputError as error:
        raise InputError(
            "The clinical risk group must have two values, and the high-risk one must be named by the option ",
            Option("high"),
            ". ",
            MessageFormatter("python", {"positive": "high"}).format(error.message),
        ) from error
    codes = np.where(np.isnan(score) | np.isnan(clinical_risk), -1, 2 * (score > cut) + (clinical_risk == 1))
    return pd.Series(pd.Categorical.from_codes(codes, RISK_GROUPS, ordered=True), cohort.index, name="risk group")


def added_value(
    scores: Transfer | pd.Series,
    table: pd.DataFrame,
    *,
    time: TimeColumns,
    event: Hashable,
    clinical: Names,
    linear: Names = (),
    patient: Hashable | None = None,
    **coding: Any,
) -> AddedValue:
    """Test whether a score improves a Cox model (Efron's ties) of clinical columns.

    Parameters
    ----------
    scores : Transfer or Series
        By sample id, for patients who took no part in discovery.
    table : DataFrame
        Their clinical table.
    time, event : column
        The survival outcome.
    clinical : column or list
        A number enters as a straight line or as a restricted cubic spline, whichever has the lower AIC in the model
        without the score. Other columns enter as categories.
    linear : column or list
        Those of them that must enter as a straight line.
    patient : column, optional
        The patient ids, where another column is mistaken for them.
    **coding
        The options in `help(XTile)` for statuses and dates, such as `event_value` and `start`.

    Returns
    -------
    AddedValue
        With the likelihood-ratio `p`, the `hazard_ratio` per standard deviation, and the model's `concordance_without`
        and `concordance_with` the score.

    References
    ----------
    Cox DR. J R Stat Soc Series B 1972;34:187-220.

    Examples
    --------
    >>> scores = found.signature.score(new_expression)
    >>> xt.signatures.added_value(scores, new_clinical, time="years", event="relapse", clinical="size").p < 0.05
    True
    """
    names = listed(clinical)
    if not names:
        raise InputError("Name at least one clinical column with ", Option("clinical"), ".")
    check_linear(listed(linear), names)
    frame, cohort, _, notes = join_scores(_one_score(scores), table, patient)
    endpoint = SurvivalEndpoint.read(cohort, follow_up_options(time, event, **coding), np.ones(len(cohort), bool))
    refuse_training_scores(frame, endpoint.time)
    score = pd.Series(read_numbers(frame.iloc[:, 0], "score"), name=frame.columns[0])
    added = fit_added_value(score, cohort, endpoint, names, listed(linear))
    return replace(added, notes=(*added.notes, INDEPENDENCE_ASSUMED, *endpoint.notes, *notes))


def fit_added_value(
    score: pd.Series, cohort: pd.DataFrame, endpoint: Endpoint, names: Sequence[Hashable], linear: Sequence[Hashable]
) -> AddedValue:
    """Fit the model of the clinical columns `names` without and with the score, to the complete cases.

    The score, the cohort and the endpoint have the same patients in the same order.
    """
    from scipy.special import chdtrc

    cohort, values = cohort[endpoint.is_known], score.to_numpy(float)[endpoint.is_known]
    covariates = [Covariate.read(get_column(cohort, name, "clinical variable")) for name in names]
    complete = are_complete([values, *(each.values for each in covariates)])
    covariates, rows = [each.take(complete) for each in covariates], np.flatnonzero(endpoint.is_known)[complete]
    events = int(np.count_nonzero(endpoint.status[rows] == EVENT))
    if events < (count := joined_terms(covariates, rows.size).shape[1] + 1) + 2:
        raise InputError(
            f"A {endpoint.model} model with {count} terms cannot be fitted to {count_of(events, endpoint.event_noun)}. "
            "Use fewer clinical columns."
        )
    linear = [as_spelled(cohort, name) for name in linear]
    covariates = choose_splines(covariates, linear, endpoint.regression(rows))
    terms, term_methods = joined_terms(covariates, rows.size), describe_terms(covariates, linear)
    terms["The score"] = values[complete]
    (reduced, before), (full, after) = endpoint.fit(terms.iloc[:, :-1], rows), endpoint.fit(terms, rows)
    statistic, sd = max(0.0, full.likelihood_ratio - reduced.likelihood_ratio), terms.iloc[:, -1].std()
    ratio = ratio_interval(full.coefficients[-1] * sd, np.sqrt(full.covariance[-1, -1]) * sd)
    notes = [
        f"The test of added value has {count_of(rows.size, 'patient')} and {count_of(events, endpoint.event_noun)}.",
        *exclusion_notes(~complete, "score or no value for a clinical variable"),
        *term_methods,
        *endpoint.model_notes(covariates, rows),
    ]
    if len(infinite := terms.columns[np.isnan(full.coefficients)]):
        notes.append(
            f"The coefficient of {'; '.join(infinite)} is infinite, as when a category has no events. "
            "The test compares the limits of the two likelihoods."
        )
    return AddedValue(
        float(chdtrc(1, statistic)),
        statistic,
        *ratio,
        before,
        after,
        rows.size,
        events,
        tuple(names),
        tuple(notes),
        str(score.name),
        endpoint.model,
        tuple(term_methods),
    )


def _one_score(scores: Transfer | pd.Series) -> pd.Series:
    if isinstance(scores, pd.DataFrame):
        raise InputError("Give one score, as a Series indexed by sample id.")
    return scores.scores if isinstance(scores, Transfer) else scores

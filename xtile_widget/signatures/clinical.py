"""A signature beside clinical knowledge: the four risk groups of the ADA paper's Figure 1, and what it adds."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from xtile_widget.core.columns import get_column, is_real_dtype, read_numbers, trim_text
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.events import TimeColumns, read_follow_up
from xtile_widget.core.results import Result, format_estimate, format_p
from xtile_widget.signatures.labels import read_classes
from xtile_widget.signatures.platforms import Transfer
from xtile_widget.signatures.validation import Names, join_scores, listed

RISK_GROUPS = tuple(f"signature {ours}, clinical {theirs}" for ours in ("low", "high") for theirs in ("low", "high"))
_MOST_LEVELS = 20


@dataclass(frozen=True, eq=False, repr=False)
class AddedValue(Result):
    """The likelihood-ratio test of a score in a Cox model that already has the clinical variables."""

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

    def sentences(self) -> list[str]:
        return [
            f"Added to {', '.join(map(str, self.clinical))}, the score has P = {format_p(self.p)} (likelihood ratio "
            f"{self.statistic:.1f}, 1 degree of freedom).",
            f"Adjusted hazard ratio per SD: {format_estimate(self.hazard_ratio, self.lower, self.upper)}. Concordance "
            f"in this cohort goes from {self.concordance_without:.2f} to {self.concordance_with:.2f}.",
            *self.notes,
        ]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([{name: value for name, value in vars(self).items() if not isinstance(value, tuple)}])


def risk_groups(
    scores: Transfer | pd.Series, clinical: pd.Series, *, high: object = None, cut: float = 0.0
) -> pd.Series:
    """Cross the signature's call (a score above `cut`) with a clinical one, whose high-risk value is `high`.

    The result is one of four ordered categories for each shared sample, missing where either call is.
    """
    if not isinstance(clinical, pd.Series):
        raise InputError("Give the clinical call as a Series by sample id, such as table['NPI'] > 3.4.")
    frame, cohort, _ = join_scores(_one_score(scores), clinical.to_frame("clinical risk"), None)
    score = read_numbers(frame.iloc[:, 0], "score")
    try:
        theirs = read_classes(cohort.iloc[:, 0], high).values
    except InputError as error:
        raise InputError(
            f"The clinical call must have two values, with the high-risk one named by high=. {error}"
        ) from error
    codes = np.where(np.isnan(score) | np.isnan(theirs), -1, 2 * (score > cut) + (theirs == 1))
    return pd.Series(pd.Categorical.from_codes(codes, RISK_GROUPS, ordered=True), cohort.index, name="risk group")


def added_value(
    scores: Transfer | pd.Series,
    table: pd.DataFrame,
    *,
    time: TimeColumns,
    event: Hashable,
    clinical: Names,
    event_value: object = None,
    patient: Hashable | None = None,
) -> AddedValue:
    """Test whether a score improves a Cox model (Efron's ties) of the `clinical` columns.

    The patients must have taken no part in discovery. Numeric columns enter linearly, and others by level.
    """
    from lifelines import CoxPHFitter
    from lifelines.exceptions import ConvergenceError, ConvergenceWarning
    from scipy.special import chdtrc

    names = listed(clinical)
    if not names:
        raise InputError("Name at least one clinical column with clinical=.")
    frame, cohort, notes = join_scores(_one_score(scores), table, patient)
    times, events, reading = read_follow_up(cohort, time, event, event_value)
    columns = {"time": times, "event": events, "score": read_numbers(frame.iloc[:, 0], "score")}
    columns |= {
        f"x{place}": _covariate(get_column(cohort, name, "clinical variable")) for place, name in enumerate(names)
    }
    complete = pd.DataFrame(columns).dropna()
    for name, column in zip(["the score", *map(quote, names)], complete.columns[2:], strict=True):
        if complete[column].nunique() < 2:
            raise InputError(f"In the {count_of(len(complete), 'complete row')}, {name} does not vary. Leave it out.")
    design = pd.get_dummies(complete.drop(columns=["time", "event"]), drop_first=True, dtype=float)
    design = ((design - design.mean()) / design.std()).join(complete[["time", "event"]])
    if complete["event"].sum() < design.shape[1] or np.linalg.matrix_rank(design.iloc[:, :-2]) < design.shape[1] - 2:
        raise InputError(
            f"A Cox model with {design.shape[1] - 2} terms cannot be fitted to these {complete['event'].sum():,.0f} "
            "events. Use fewer clinical columns, and none that repeats what others say."
        )
    with warnings.catch_warnings():
        warnings.simplefilter("error", ConvergenceWarning)
        try:
            without, with_score = (
                CoxPHFitter().fit(data, "time", "event", fit_options={"precision": 1e-10, "r_precision": 1e-13})
                for data in (design.drop(columns="score"), design)
            )
        except (ConvergenceError, ConvergenceWarning, RuntimeWarning) as error:
            raise InputError(
                "The Cox model does not converge, as happens when a clinical level has no events. "
                "Merge rare levels, or use fewer clinical columns."
            ) from error
    statistic = max(0.0, 2 * float(with_score.log_likelihood_ - without.log_likelihood_))
    n_events = int(complete["event"].sum())
    notes.insert(0, f"{count_of(len(complete), 'patient')}, {count_of(n_events, 'event')} ({reading}).")
    if len(complete) < len(cohort):
        notes.append(f"Left out {count_of(len(cohort) - len(complete), 'patient')} with a missing value.")
    ratio, lower, upper = with_score.summary.loc["score", ["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%"]]
    return AddedValue(
        float(chdtrc(1, statistic)),
        statistic,
        ratio,
        lower,
        upper,
        float(without.concordance_index_),
        float(with_score.concordance_index_),
        len(complete),
        n_events,
        tuple(names),
        tuple(notes),
    )


def _one_score(scores: Transfer | pd.Series) -> pd.Series:
    if isinstance(scores, pd.DataFrame):
        raise InputError("Give one score, as a Series indexed by sample id.")
    return scores.scores if isinstance(scores, Transfer) else scores


def _covariate(column: pd.Series) -> np.ndarray:
    """Numbers, or text for each level. Numbers with a few cells of text among them are an error."""
    if is_real_dtype(column.dtype):
        return read_numbers(column, "clinical")
    cells = trim_text(column)
    if (
        not isinstance(column.dtype, pd.CategoricalDtype)
        and pd.to_numeric(cells.dropna(), errors="coerce").notna().mean() > 0.5
    ):
        return read_numbers(column, "clinical")
    if cells.nunique() > _MOST_LEVELS:
        raise InputError(f"{quote(column.name)} has {cells.nunique():,} levels. Merge them to {_MOST_LEVELS} or fewer.")
    return cells.map(str, na_action="ignore").to_numpy()

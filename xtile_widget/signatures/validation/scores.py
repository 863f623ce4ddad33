"""How scores fare in a separate cohort, as in the ADA paper's Table 3."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.messages import Option
from xtile_widget.core.options import listed
from xtile_widget.core.results import Result, format_estimate, format_number, format_p
from xtile_widget.data.columns import get_column, read_numbers, read_ordered, trim_text
from xtile_widget.data.follow_up.options import TimeColumns
from xtile_widget.data.follow_up.reading import FollowUp, read_follow_up
from xtile_widget.data.samples.expression import check_frame, unmatched_notes
from xtile_widget.data.samples.ids import join_on_ids
from xtile_widget.data.samples.repeats import refuse_repeated_patients
from xtile_widget.signatures.carrying.platforms import Transfer
from xtile_widget.signatures.carrying.scored import INDEPENDENCE_ASSUMED, independence_notes, refuse_training_samples
from xtile_widget.signatures.fitting.strata import list_subgroups
from xtile_widget.signatures.labels import check_time, follow_up_options, read_classes, require_both_classes
from xtile_widget.signatures.validation import chance
from xtile_widget.signatures.validation.horizons import Counts, TwoClasses, WeightedClasses
from xtile_widget.survival.accuracy import FEWEST_FOR_INTERVAL, TOO_FEW

Names = Hashable | Iterable[Hashable]

_COLUMNS = [*Counts._fields, "auc", "lower", "upper", "p"]
_COMPARISON = ["difference", "difference_lower", "difference_upper", "difference_p"]
_DELONG = "Intervals are DeLong's, at 95%."
_RULES: dict[str, type[TwoClasses]] = {"weighted": WeightedClasses, "paper": TwoClasses}


@dataclass(frozen=True, eq=False, repr=False)
class ScoreValidation(Result):
    """One row for each score, horizon and subgroup. `difference` is the first score's AUC minus the row's.

    `censored` and `competing` count those whose follow-up ended so by the horizon.
    """

    section = "Validation"

    table: pd.DataFrame
    notes: tuple[str, ...]
    censoring: str | None = None
    """The rule for patients who were censored by a horizon, or None for an outcome with no time."""

    def sentences(self) -> list[str]:
        name, _, everyone = self.table.index[0]
        rows = self.table.xs((name, everyone), level=("score", "subgroup"))
        kind = "The AUC is weighted for censoring, with 95% intervals."
        return [
            *(sentence for horizon, row in rows.iterrows() for sentence in self._describe(name, horizon, row)),
            f"{kind if self.censoring == 'weighted' else _DELONG} Directions are fixed: under 0.5, a score points the "
            "wrong way.",
            *self._cautions(),
            *self.notes,
        ]

    def methods(self) -> list[str]:
        paired = (
            ["Paired differences were referred to Student's t."] if self.table["difference_p"].notna().any() else []
        )
        assumed = [note for note in self.notes if note == INDEPENDENCE_ASSUMED]
        return [*self._rule_methods(), chance.METHOD, *paired, *self._cautions(), *assumed]

    def _cautions(self) -> list[str]:
        fewest = self.table[["cases", "controls"]].min(axis=1)
        return [TOO_FEW] if fewest.between(1, FEWEST_FOR_INTERVAL - 1).any() else []

    def _rule_methods(self) -> list[str]:
        has_competing = self.table["competing"].any()
        if self.censoring == "weighted":
            competing = ", and patients with a competing event counted as controls" if has_competing else ""
            return [
                "Validation AUCs, their intervals and their paired tests used inverse probability of censoring "
                f"weights [Blanche 2013]{competing}."
            ]
        left_out = (
            f"Patients censored{' or with a competing event' if has_competing else ''} by a horizon were left out."
        )
        return [
            "Validation AUCs have DeLong intervals [DeLong 1988].",
            *([left_out] if self.censoring else []),
        ]

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def readable_frame(self) -> pd.DataFrame:
        """The AUCs, and under them the patients who have the first score."""
        aucs = self.table[["auc", "lower", "upper"]].apply(lambda row: format_estimate(*row), axis=1)
        first = self.table.loc[self.table.index[0][0]]
        shown = ["cases", "controls", *(["censored"] if self.censoring else [])]
        shown += ["competing"] if first["competing"].any() else []
        names = [*self.table.index.unique("score"), " / ".join(shown).capitalize()]
        counts = [" / ".join(f"{count:,}" for count in row) for row in first[shown].to_numpy()]
        cells = np.vstack([aucs.to_numpy().reshape(-1, len(first)), counts])
        titles = [f"{subgroup}{_at(horizon)}" for horizon, subgroup in first.index]
        return pd.DataFrame(cells, pd.Index(names, name="score", tupleize_cols=False), titles)

    def _describe(self, name: Hashable, horizon: float, row: pd.Series) -> Iterator[str]:
        counts = Counts(*map(int, row[list(Counts._fields)]))
        yield (
            f"AUC of {name}{_at(horizon)}: {format_estimate(row['auc'], row['lower'], row['upper'])}, "
            f"P = {format_p(row['p'])}, in {count_of(counts.cases, 'case')} and {count_of(counts.controls, 'control')}."
        )
        is_weighted = self.censoring == "weighted"
        if counts.censored:
            fate = "Allowed for by weighting" if is_weighted else "Left out, by the ADA paper's rule"
            yield f"{fate}: {count_of(counts.censored, 'patient')} censored by then."
        if counts.competing:
            fate = "Among the controls" if is_weighted else "Left out, by the ADA paper's rule"
            yield f"{fate}: {count_of(counts.competing, 'patient')} with a competing event by then."


def validate_scores(
    scores: Transfer | pd.Series | pd.DataFrame,
    table: pd.DataFrame,
    *,
    time: TimeColumns | None = None,
    event: Hashable | None = None,
    horizons: float | Iterable[float] = (),
    censoring: str = "weighted",
    labels: Hashable | None = None,
    positive: object = None,
    higher_is_worse: Names = (),
    lower_is_worse: Names = (),
    by: Names = (),
    patient: Hashable | None = None,
    **reading: Any,
) -> ScoreValidation:
    """The AUC of each score with its interval, and a paired test against the first score.

    Parameters
    ----------
    scores : Transfer, Series or DataFrame
        By sample id, for patients who took no part in discovery. High predicts the event. A `Transfer` gives its
        signature and each of its genes.
    table : DataFrame
        Their clinical table.
    time, event : column
        The survival outcome.
    horizons : float or list
        A case has the event by the horizon.
    censoring : {"weighted", "paper"}
        "weighted" lets the others stand for patients who were censored by the horizon, and counts those with a
        competing event as controls. "paper" leaves both out, as `horizon_labels` and the ADA paper do.
    labels, positive : column, value
        In place of time and event: two classes, and the one that high scores predict.
    higher_is_worse, lower_is_worse : column or list
        Clinical scores to set beside the others, each in its known direction.
    by : column or list
        Its levels and their crossings are subgroups.
    patient : column, optional
        The patient ids, where another column is mistaken for them.
    **reading
        The options in `help(XTile)` for statuses and dates, such as `event_value` and `start`.

    Returns
    -------
    ScoreValidation
        Its `to_frame()` has a row for each score, horizon and subgroup.

    References
    ----------
    Blanche P et al. Stat Med 2013;32:5381-5397.
    DeLong ER et al. Biometrics 1988;44:837-845.

    Examples
    --------
    >>> scores = found.signature.score(new_expression)
    >>> aucs = xt.signatures.validate_scores(scores, new_clinical, time="years", event="relapse", horizons=5)
    """
    if censoring not in list(_RULES):
        raise InputError(Option("censoring"), f" is 'weighted' or 'paper', not {quote(censoring)}.")
    frame, cohort, notes = join_scores(scores.markers if isinstance(scores, Transfer) else scores, table, patient)
    markers = {name: read_numbers(column, "score") for name, column in frame.items()}
    for names, sign in ((higher_is_worse, 1), (lower_is_worse, -1)):
        markers |= {
            name: sign * read_ordered(get_column(cohort, name, "score"), "score").values for name in listed(names)
        }
    if len(markers) < frame.shape[1] + len(listed(higher_is_worse)) + len(listed(lower_is_worse)):
        raise InputError("Two of the scores have the same name. Give each score once, under its own name.")
    if labels is not None and time is None and event is None:
        outcomes = {np.nan: TwoClasses.of_labels(read_classes(get_column(cohort, labels, "labels"), positive).values)}
    elif labels is None and time is not None and event is not None and listed(horizons):
        follow_up = read_follow_up(cohort, follow_up_options(time, event, **reading))
        competing = [f"The competing event is {follow_up.competing_reading}."] if follow_up.competing_reading else []
        notes += [f"The event is {follow_up.reading}.", *competing, *follow_up.notes]
        outcomes = {horizon: _RULES[censoring].at(follow_up, horizon) for horizon in _checked(horizons, follow_up)}
    else:
        raise InputError(
            "Give the outcome either as ",
            Option("time"),
            ", ",
            Option("event"),
            " and ",
            Option("horizons"),
            ", or as ",
            Option("labels"),
            ".",
        )
    columns = pd.DataFrame({name: get_column(cohort, name, "subgroup") for name in listed(by)}, cohort.index)
    subgroups = list_subgroups(columns)
    keys = product(markers, outcomes, subgroups)
    first = next(iter(markers.values()))
    rows = [_measure(markers[name], first, outcomes[horizon], subgroups[subgroup]) for name, horizon, subgroup in keys]
    gaps = [("The outcome", ~next(iter(outcomes.values())).is_known, "every row")]
    gaps += [(f"{name}", np.isnan(values), "its rows") for name, values in markers.items()]
    gaps += [(f"{name}", trim_text(column).isna().to_numpy(), "its subgroups") for name, column in columns.items()]
    notes += [
        f"{name} is missing for {is_missing.sum():,} of the {len(cohort):,} patients, left out of {place}."
        for name, is_missing, place in gaps
        if is_missing.any()
    ]
    # Levels in the order given, so that .loc sees a sorted index.
    levels = [list(markers), list(outcomes), list(subgroups)]
    index = pd.MultiIndex(
        levels, np.indices(list(map(len, levels))).reshape(3, -1), names=["score", "horizon", "subgroup"]
    )
    rule = censoring if labels is None else None
    return ScoreValidation(pd.DataFrame(rows, index, _COLUMNS + _COMPARISON), tuple(notes), rule)


def join_scores(
    scores: pd.Series | pd.DataFrame, table: pd.DataFrame, patient: Hashable | None
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The scores and the clinical rows of the samples that both have, and notes on the others."""
    if not isinstance(scores, pd.Series | pd.DataFrame):
        raise InputError(f"Give the scores as a pandas Series indexed by sample id, not as a {type(scores).__name__}.")
    frame = scores if isinstance(scores, pd.DataFrame) else scores.to_frame(scores.name or "score")
    check_frame(frame)
    check_frame(table)
    names = ("score table", "clinical table")
    join = join_on_ids(frame.index, table.index, names)
    cohort = table.iloc[join.right]
    if patient is not None:
        get_column(cohort, patient, "patient id")
    refuse_repeated_patients(cohort, np.arange(len(cohort)), patient)
    refuse_training_samples(frame.iloc[join.left], cohort)
    # The other columns of a transfer are its genes, and of a table they may be clinical scores.
    assumed = independence_notes(frame.iloc[join.left, 0])
    return (
        frame.iloc[join.left],
        cohort,
        [*assumed, *join.notes, *unmatched_notes(join.only_left, join.only_right, names)],
    )


def _checked(horizons: float | Iterable[float], follow_up: FollowUp) -> list[float]:
    for horizon in listed(horizons):
        classes = TwoClasses.at(follow_up, check_time("horizons", horizon))
        require_both_classes({"a case": classes.is_case, "a control": classes.is_control}, follow_up.time)
    return listed(horizons)


def _measure(scores: Floats, first: Floats, outcome: TwoClasses, members: Flags) -> tuple[float, ...]:
    rows = members & ~np.isnan(scores)
    versus = (np.nan,) * 4 if scores is first else outcome.difference(first, scores, rows & ~np.isnan(first))
    return *outcome.count(rows), *outcome.auc(scores, rows), *versus


def _at(horizon: float) -> str:
    return "" if np.isnan(horizon) else f" at {format_number(horizon)}"

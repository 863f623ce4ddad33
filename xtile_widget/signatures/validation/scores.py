"""How scores fare in a separate cohort, as in the ADA paper's Table 3."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.errors import InputError
from xtile_widget.core.messages import Option
from xtile_widget.core.options import listed
from xtile_widget.core.results import Result, format_estimate, format_number, format_p
from xtile_widget.data.columns import get_column, read_numbers, read_ordered
from xtile_widget.data.follow_up.options import TimeColumns
from xtile_widget.data.follow_up.reading import read_follow_up
from xtile_widget.data.samples.expression import check_frame, unmatched_notes
from xtile_widget.data.samples.ids import join_on_ids
from xtile_widget.data.samples.repeats import refuse_repeated_patients
from xtile_widget.signatures.fitting.strata import list_subgroups
from xtile_widget.signatures.labels import follow_up_options, horizon_labels, read_classes
from xtile_widget.signatures.validation.delong import compare_aucs, estimate_auc
from xtile_widget.signatures.validation.platforms import Transfer
from xtile_widget.signatures.validation.scored import refuse_training_samples

Names = Hashable | Iterable[Hashable]

_COLUMNS = ["cases", "controls", "auc", "lower", "upper", "p"]
_COMPARISON = ["difference", "difference_lower", "difference_upper", "difference_p"]


@dataclass(frozen=True, eq=False, repr=False)
class ScoreValidation(Result):
    """One row for each score, horizon and subgroup. `difference` is the first score's AUC minus the row's."""

    section = "Validation"

    table: pd.DataFrame
    notes: tuple[str, ...]

    def sentences(self) -> list[str]:
        (name, horizon, _), first = next(self.table.iterrows())
        return [
            f"AUC of {name}{_at(horizon)}: {format_estimate(first['auc'], first['lower'], first['upper'])}, "
            f"P = {format_p(first['p'])}, in {first['cases']:,.0f} cases and {first['controls']:,.0f} controls.",
            "Intervals are DeLong's, at 95%. Directions are fixed: under 0.5, a score points the wrong way.",
            *self.notes,
        ]

    def methods(self) -> list[str]:
        return ["Validation AUCs have DeLong intervals and tests [DeLong 1988]."]

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def readable_frame(self) -> pd.DataFrame:
        columns: dict[str, dict[Hashable, str]] = {}
        for (name, horizon, subgroup), row in self.table.iterrows():
            columns.setdefault(f"{subgroup}{_at(horizon)}", {})[name] = format_estimate(*row[["auc", "lower", "upper"]])
        return pd.DataFrame(columns).rename_axis("score")


def validate_scores(
    scores: Transfer | pd.Series | pd.DataFrame,
    table: pd.DataFrame,
    *,
    time: TimeColumns | None = None,
    event: Hashable | None = None,
    horizons: float | Iterable[float] = (),
    labels: Hashable | None = None,
    positive: object = None,
    higher_is_worse: Names = (),
    lower_is_worse: Names = (),
    by: Names = (),
    patient: Hashable | None = None,
    **reading: Any,
) -> ScoreValidation:
    """The AUC of each score with its DeLong interval, and DeLong's paired test against the first score.

    Parameters
    ----------
    scores : by sample id, for patients who took no part in discovery. High predicts the event. A `Transfer`
        gives its signature and each of its genes.
    time, event, horizons : the outcome, as in `horizon_labels`. Or give `labels`, a column of two classes.
    higher_is_worse, lower_is_worse : clinical scores of `table` to set beside them, each in its known direction.
    by : columns of `table` whose levels and crossings are subgroups.
    patient : the column of patient ids, where another column is mistaken for it.
    """
    frame, cohort, notes = join_scores(scores.markers if isinstance(scores, Transfer) else scores, table, patient)
    markers = {name: read_numbers(column, "score") for name, column in frame.items()}
    for names, sign in ((higher_is_worse, 1), (lower_is_worse, -1)):
        markers |= {
            name: sign * read_ordered(get_column(cohort, name, "score"), "score").values for name in listed(names)
        }
    if len(markers) < frame.shape[1] + len(listed(higher_is_worse)) + len(listed(lower_is_worse)):
        raise InputError("Two of the scores have the same name. Give each score once, under its own name.")
    if labels is not None and time is None and event is None:
        outcomes = {np.nan: read_classes(get_column(cohort, labels, "labels"), positive).values}
    elif labels is None and time is not None and event is not None and listed(horizons):
        follow_up = read_follow_up(cohort, follow_up_options(time, event, **reading))
        notes += [f"The event is {follow_up.reading}.", *follow_up.notes]
        outcomes = {
            horizon: read_classes(horizon_labels(cohort, time, event, horizon=horizon, **reading), "poor").values
            for horizon in listed(horizons)
        }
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
    subgroups = list_subgroups(
        pd.DataFrame({name: get_column(cohort, name, "subgroup") for name in listed(by)}, cohort.index)
    )
    keys = product(markers, outcomes, subgroups)
    first = next(iter(markers.values()))
    rows = [_measure(markers[name], first, outcomes[horizon], subgroups[subgroup]) for name, horizon, subgroup in keys]
    notes += [
        f"{name} is missing for {np.isnan(values).sum():,} of the {len(values):,} patients, left out of its rows."
        for name, values in markers.items()
        if np.isnan(values).any()
    ]
    # Levels in the order given, so that .loc sees a sorted index.
    levels = [list(markers), list(outcomes), list(subgroups)]
    index = pd.MultiIndex(
        levels, np.indices(list(map(len, levels))).reshape(3, -1), names=["score", "horizon", "subgroup"]
    )
    return ScoreValidation(pd.DataFrame(rows, index, _COLUMNS + _COMPARISON), tuple(notes))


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
    return frame.iloc[join.left], cohort, [*join.notes, *unmatched_notes(join.only_left, join.only_right, names)]


def _measure(scores: Floats, first: Floats, outcome: Floats, members: Flags) -> tuple[float, ...]:
    known = members & ~np.isnan(outcome) & ~np.isnan(scores)
    paired, is_case = known & ~np.isnan(first), outcome == 1
    own = estimate_auc(scores[known], is_case[known])
    versus = (np.nan,) * 4 if scores is first else compare_aucs(first[paired], scores[paired], is_case[paired])
    return int((known & is_case).sum()), int((known & ~is_case).sum()), *own, *versus


def _at(horizon: float) -> str:
    return "" if np.isnan(horizon) else f" at {format_number(horizon)}"

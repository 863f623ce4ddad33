"""Joining the scores or the expression values of a validation cohort to its clinical table."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Ints
from xtile_widget.core.errors import InputError
from xtile_widget.data.columns import get_column
from xtile_widget.data.preparing import Prepared
from xtile_widget.data.samples.counts import DECLARES_COUNTS, declares_counts
from xtile_widget.data.samples.expression import align_expression, check_frame
from xtile_widget.data.samples.ids import join_on_ids, unmatched_notes
from xtile_widget.data.samples.repeats import refuse_repeated_patients
from xtile_widget.data.vocabulary.ids import EACH_ROW


class JoinedSamples(NamedTuple):
    """The `values` and the `clinical` rows of the same samples. `rows` are their positions in the clinical table."""

    values: pd.DataFrame
    clinical: pd.DataFrame
    rows: Ints
    notes: list[str]


def join_by_id(values: pd.DataFrame, table: pd.DataFrame, name: str, excluded: pd.Index | None = None) -> JoinedSamples:
    """Join on sample id. `name` says what the values are, and `excluded` are ids that an inclusion rule removed."""
    join = join_on_ids(values.index, table.index, (name, "clinical table"), excluded)
    notes = [*join.notes, *unmatched_notes(join.only_right, "clinical table")]
    return JoinedSamples(values.iloc[join.left], table.iloc[join.right], join.right, notes)


def join_expression(expression: pd.DataFrame | None, prepared: Prepared) -> JoinedSamples:
    """Join an expression table in either orientation. Without one, the genes are columns of the clinical table."""
    table = prepared.table
    if expression is None:
        return JoinedSamples(table, table, np.arange(len(table)), [])
    aligned = align_expression(expression, table.index, excluded=prepared.excluded_ids)
    values = aligned.frame.iloc[aligned.rows, aligned.columns]
    values.attrs[DECLARES_COUNTS] = declares_counts(aligned.frame)
    return JoinedSamples(values, table.iloc[aligned.clinical_rows], aligned.clinical_rows, list(aligned.notes))


def join_scores(scores: pd.Series | pd.DataFrame, table: pd.DataFrame, patient: Hashable | None) -> JoinedSamples:
    """Join a user's scores to a clinical table, which must have one row for each patient."""
    if not isinstance(scores, pd.Series | pd.DataFrame):
        raise InputError(f"Give the scores as a pandas Series indexed by sample id, not as a {type(scores).__name__}.")
    frame = scores if isinstance(scores, pd.DataFrame) else scores.to_frame(scores.name or "score")
    check_frame(frame)
    check_frame(table)
    joined = join_by_id(frame, table, "score table")
    if patient not in (None, EACH_ROW):
        get_column(table, patient, "patient id")
    refuse_repeated_patients(joined.clinical, np.arange(len(joined.rows)), patient)
    return joined

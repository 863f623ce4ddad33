"""A signature's scores beside a clinical table, for X-tile. No patient who trained it may enter a test."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Ints
from xtile_widget.core.errors import InputError, count_of
from xtile_widget.data.preparing import Prepared
from xtile_widget.data.samples.expression import align_expression, check_frame, not_among, unmatched_notes
from xtile_widget.data.samples.ids import join_on_ids
from xtile_widget.data.samples.spellings import id_texts, loosely
from xtile_widget.signatures.discovery import Findings
from xtile_widget.signatures.fitting.tuning import Cell
from xtile_widget.signatures.scales import log_intensities
from xtile_widget.signatures.signature import on_scale_of_discovery
from xtile_widget.signatures.study import Study
from xtile_widget.signatures.training import Training
from xtile_widget.signatures.validation.platforms import Transfer
from xtile_widget.signatures.validation.scored import refuse_training_samples
from xtile_widget.signatures.wording import OTHER_PLATFORM, private_ids


class ScoredCohort(NamedTuple):
    """`table[marker]` is the score. `caution` is why no inference is valid, if none is."""

    table: pd.DataFrame
    marker: str
    caution: str | None
    notes: tuple[str, ...]


def score_cohort(
    found: Findings, prepared: Prepared, expression: pd.DataFrame | Transfer | None, cell: Cell | None, take_logs: bool
) -> ScoredCohort:
    """Rows that a preparing step left out are kept without a score, so that X-tile can account for them."""
    table = prepared.table
    check_frame(table)

    def unmatched(ids: tuple[str, ...]) -> tuple[str, ...]:
        return not_among(ids, prepared.excluded_ids)

    is_pinned = cell is not None and tuple(cell) != found.grid.best
    out_of_fold = found.scores_at(cell)
    if expression is None and not found.study.features.isin(table.columns).all():
        join = join_on_ids(found.samples, table.index, ("training data", "clinical table"))
        rows, scores, trained = join.right, out_of_fold.to_numpy()[join.left], join.left.size
        notes = [*join.notes, *unmatched_notes(unmatched(join.only_left), (), ("training data", "clinical table"))]
        if join.only_right:
            notes.append(f"Left out {count_of(len(join.only_right), 'patient')} who had no part in the discovery.")
    elif isinstance(expression, Transfer):
        ids = expression.scores.index
        _refuse_shared_ids(ids[loosely(id_texts(ids)).isin(loosely(id_texts(found.samples)))])
        join = join_on_ids(expression.scores.index, table.index, ("expression table", "clinical table"))
        refuse_training_samples(expression.scores.iloc[join.left].to_frame(), table.iloc[join.right])
        rows, scores, trained = join.right, expression.scores.to_numpy()[join.left], 0
        notes = unmatched_notes(unmatched(join.only_left), join.only_right, ("expression table", "clinical table"))
        notes += join.notes
    else:
        frame, rows, notes = table, np.arange(len(table)), []
        if expression is not None:
            aligned = align_expression(expression, table.index, excluded=prepared.excluded_ids)
            frame, rows, notes = aligned.frame.iloc[aligned.rows], aligned.clinical_rows, list(aligned.notes)
        elif found.study.counted_genes:
            frame = table.loc[:, table.columns.isin(found.study.features)]
        frame, changes = on_scale_of_discovery(frame, found.study.features, found.study.counted_genes)
        notes += changes
        is_feature = id_texts(frame.columns).isin(id_texts(found.study.features))
        if take_logs and is_feature.any():
            frame = log_intensities(frame.loc[:, is_feature])
        twins = _training_twins(found.study, frame)
        trained = int(np.count_nonzero(twins >= 0))
        # Out-of-fold scores have a scale of their own, so they are never mixed with the signature's.
        scores = np.append(out_of_fold, np.nan)[twins] if trained else found.signature_at(cell).score(frame).to_numpy()
    marker = "out-of-fold score" if trained else "signature score"
    whole = prepared.whole.set_axis(prepared.ids).drop(columns=marker, errors="ignore")
    outside = np.delete(np.arange(len(whole)), prepared.rows)
    cohort = whole.iloc[np.append(prepared.rows[rows], outside)]
    cohort = cohort.assign(**{marker: np.append(scores, np.full(outside.size, np.nan))})
    others = f" To test the {rows.size - trained:,} other patients, score them alone." * (trained < rows.size)
    caution = (
        f"These {count_of(trained, 'patient')} trained the signature. Their out-of-fold scores depend on one "
        f"another's outcomes, so no P value or interval is valid: test it on a separate cohort.{others}"
    )
    pinned = ["The signature was pinned by hand."] if is_pinned else []
    return ScoredCohort(cohort, marker, caution if trained else None, (*pinned, *notes))


def _training_twins(study: Study, frame: pd.DataFrame) -> Ints:
    """For each row, the training sample that it is, by its values or by its id; else -1."""
    shared = np.flatnonzero(id_texts(study.features).isin(id_texts(frame.columns)))
    training = Training.of(study, shared[np.argsort(-np.nan_to_num(study.values[shared].std(axis=1)), kind="stable")])
    ours, theirs = training.shared_values(frame)
    if not ours.size:
        raise InputError("This table has none of the features of the discovery.", OTHER_PLATFORM)
    twins, namesakes = training.twins(frame), training.namesakes(frame.index)
    agree = np.isclose(theirs, ours[namesakes], rtol=1e-2, atol=1e-2, equal_nan=True).all(axis=1)
    _refuse_shared_ids(frame.index[(namesakes >= 0) & ~agree & (twins < 0)])
    return np.where((namesakes >= 0) & agree & study.samples.is_unique, namesakes, twins)


def _refuse_shared_ids(ids: pd.Index) -> None:
    if ids.size:
        raise InputError(
            f"The ids of {count_of(ids.size, 'sample')} are those of training samples, with other values",
            private_ids(ids),
            ". If they are the same patients, remove them. If they are other people, give them ids of their own.",
        )

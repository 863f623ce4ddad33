"""A signature's scores beside a clinical table, for X-tile. No patient who trained it may enter a test."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError, count_of
from xtile_widget.data.preparing import Prepared
from xtile_widget.data.samples.expression import align_expression, check_frame, not_among, unmatched_notes
from xtile_widget.data.samples.ids import join_on_ids
from xtile_widget.data.samples.repeats import patient_id_columns
from xtile_widget.data.samples.spellings import id_texts, loosely
from xtile_widget.signatures.carrying.platforms import Transfer
from xtile_widget.signatures.carrying.scored import independence_notes, refuse_training_samples
from xtile_widget.signatures.discovery import Findings
from xtile_widget.signatures.fitting.tuning import Cell
from xtile_widget.signatures.same_scale import on_scale_of_discovery
from xtile_widget.signatures.signature import Signature
from xtile_widget.signatures.study import Study
from xtile_widget.signatures.training import SAME_FOLLOW_UP, Training
from xtile_widget.signatures.wording import OTHER_PLATFORM, private_ids

_CARRIED = "The cuts apply to this carried score, and not to scores on the platform of the discovery."


class ScoredCohort(NamedTuple):
    """`table[marker]` is the score. `caution` is why no inference is valid, if none is.

    For training patients, `fitted` has each row's score from the signature itself.
    """

    table: pd.DataFrame
    marker: str
    caution: str | None
    notes: tuple[str, ...]
    fitted: Floats | None = None

    def rescaled_among(self, rows: Ints) -> pd.DataFrame:
        """The table, with the scores of `rows` drawn from their own fitted ones, as if there were no other patient."""
        assert self.fitted is not None
        scores = self.table[self.marker].to_numpy(copy=True)
        scores[rows] = on_scale_of(self.fitted[rows], scores[rows])
        return self.table.assign(**{self.marker: scores})


def on_scale_of(fitted: Floats, out_of_fold: Floats) -> Floats:
    """The `fitted` scores, dealt out in the order of the `out_of_fold` ones.

    The fitted scores were made from these patients' outcomes, so their own order flatters the signature. Out-of-fold
    scores come from other signatures, so a cut of them means nothing for this one. A cut of the result leaves as many
    patients below it as the same cut of the fitted scores.
    """
    known = ~np.isnan(fitted + out_of_fold)
    scores = np.full(fitted.size, np.nan)
    scores[known] = np.sort(fitted[known])[np.sort(out_of_fold[known]).searchsorted(out_of_fold[known], "right") - 1]
    return scores


def training_scores(found: Findings, cell: Cell | None) -> pd.DataFrame:
    """By training sample, the out-of-fold `score` and, if there is a signature, the `fitted` one whose scale it has."""
    scores = found.scores_at(cell).to_frame("score")
    if found.signature is None or (cell is not None and not found.grid.sizes[cell]):
        return scores
    study = found.study
    frame = pd.DataFrame(study.values.T, study.samples, study.features, copy=False)
    fitted = found.signature_at(cell).score(frame, check_scale=False).to_numpy()
    return scores.assign(score=on_scale_of(fitted, scores["score"].to_numpy()), fitted=fitted)


def score_cohort(
    found: Findings,
    prepared: Prepared,
    expression: pd.DataFrame | Transfer | None,
    cell: Cell | None,
    patient: Hashable | None,
    times: Floats,
) -> ScoredCohort:
    """Rows that a preparing step left out are kept without a score, so that X-tile can account for them.

    `times` has the follow-up of each prepared row.
    """
    table = prepared.table
    check_frame(table)

    def unmatched(ids: tuple[str, ...]) -> tuple[str, ...]:
        return not_among(ids, prepared.excluded_ids)

    is_pinned = cell is not None and tuple(cell) != found.grid.best
    if expression is None and not found.study.features.isin(table.columns).all():
        join = join_on_ids(found.samples, table.index, ("training data", "clinical table"))
        rows, twins = join.right, join.left
        notes = [*join.notes, *unmatched_notes(unmatched(join.only_left), (), ("training data", "clinical table"))]
        if join.only_right:
            notes.append(f"Left out {count_of(len(join.only_right), 'patient')} who had no part in the discovery.")
    elif isinstance(expression, Transfer):
        ids = expression.scores.index
        _refuse_shared_ids(ids[loosely(id_texts(ids)).isin(loosely(id_texts(found.samples)))])
        join = join_on_ids(expression.scores.index, table.index, ("expression table", "clinical table"))
        refuse_training_samples(expression.scores.iloc[join.left].to_frame(), table.iloc[join.right])
        rows, scores = join.right, expression.scores.to_numpy()[join.left]
        twins = np.full(rows.size, -1)
        notes = unmatched_notes(unmatched(join.only_left), join.only_right, ("expression table", "clinical table"))
        notes += [*join.notes, *independence_notes(expression.scores.iloc[join.left])]
    else:
        frame, rows, notes = table, np.arange(len(table)), []
        if expression is not None:
            aligned = align_expression(expression, table.index, excluded=prepared.excluded_ids)
            frame, rows, notes = aligned.frame.iloc[aligned.rows], aligned.clinical_rows, list(aligned.notes)
        elif found.study.counted_genes:
            frame = table.loc[:, table.columns.isin(found.study.features)]
        study = found.study
        frame, changes = on_scale_of_discovery(frame, study.features, study.counted_genes, study.logged)
        notes += changes
        twins = _training_twins(study, frame)
    trained, fitted = int(np.count_nonzero(twins >= 0)), None
    if not trained:
        _refuse_same_patients(found.study, table.iloc[rows], patient, times[rows])
    whole = prepared.whole.set_axis(prepared.ids)
    outside = np.delete(np.arange(len(whole)), prepared.rows)
    blanks = np.full(outside.size, np.nan)
    if trained:
        known = training_scores(found, cell).reset_index(drop=True).reindex(twins)
        marker, scores = "out-of-fold score", known["score"].to_numpy()
        if "fitted" in known:
            fitted = np.append(known["fitted"], blanks)
            notes.insert(0, _scale_note(found.signature_at(cell)))
    elif isinstance(expression, Transfer):
        marker = f"carried {expression.name}"
        notes = [*expression.preprocessing, *expression.sentences(), _CARRIED, *notes]
    else:
        signature = found.signature_at(cell)
        marker, scores = "signature score", signature.score(frame).to_numpy()
        notes.insert(0, f"The score is that of {signature.name}, on the platform of its discovery.")
    cohort = whole.drop(columns=marker, errors="ignore").iloc[np.append(prepared.rows[rows], outside)]
    cohort = cohort.assign(**{marker: np.append(scores, blanks)})
    others = f" To test the {rows.size - trained:,} other patients, score them alone." if trained < rows.size else ""
    caution = (
        f"These {count_of(trained, 'patient')} trained the signature. Their out-of-fold scores depend on one "
        f"another's outcomes, so no P value or interval is valid: test it on a separate cohort.{others}"
    )
    pinned = ["The signature was pinned by hand."] if is_pinned else []
    return ScoredCohort(cohort, marker, caution if trained else None, (*pinned, *notes), fitted)


def _scale_note(signature: Signature) -> str:
    return (
        f"Patients are in the order of their out-of-fold scores, on the scale of {signature.name}. The cuts apply to "
        "that signature's score and give groups of these sizes, but some of these patients would change group, since "
        "it was fitted to their outcomes."
    )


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
    twins = np.where((namesakes >= 0) & agree & study.samples.is_unique, namesakes, twins)
    if (twins < 0).all():
        _refuse_other_samples(frame.index[training.lookalikes(frame)], "their profiles")
    return twins


def _refuse_same_patients(study: Study, table: pd.DataFrame, patient: Hashable | None, times: Floats) -> None:
    training = Training.of(study, np.arange(0))
    by_id = training.includes_ids(table.index, patient_id_columns(table, patient))
    _refuse_other_samples(table.index[by_id], "their patients' ids")
    if training.shares_follow_up(times):
        raise InputError(SAME_FOLLOW_UP)


def _refuse_other_samples(ids: pd.Index, evidence: str) -> None:
    if ids.size:
        raise InputError(
            f"The patients of {count_of(ids.size, 'sample')} trained the signature, going by {evidence}",
            private_ids(ids),
            ". They cannot test it. Use a separate cohort, or a validation, which leaves them out if enough others "
            "remain.",
        )


def _refuse_shared_ids(ids: pd.Index) -> None:
    if ids.size:
        raise InputError(
            f"The ids of {count_of(ids.size, 'sample')} are those of training samples, with other values",
            private_ids(ids),
            ". If they are the same patients, remove them. If they are other people, give them ids of their own.",
        )

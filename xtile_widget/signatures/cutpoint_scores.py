"""A signature's scores beside a clinical table, for a cut-point analysis. Training patients get no inference."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError, count_of
from xtile_widget.data.overlap.check import INDEPENDENCE_ASSUMED, Overlap, find_overlap
from xtile_widget.data.overlap.records import PatientRecords
from xtile_widget.data.preparing import Prepared
from xtile_widget.data.samples.expression import check_frame
from xtile_widget.data.samples.ids import join_on_ids
from xtile_widget.data.samples.spellings import id_texts
from xtile_widget.signatures.discovery import Findings
from xtile_widget.signatures.fitting.tuning import Cell
from xtile_widget.signatures.same_scale import on_scale_of_discovery
from xtile_widget.signatures.scoring.origin import refuse_training_scores
from xtile_widget.signatures.scoring.transfer import Transfer
from xtile_widget.signatures.validation.joining import JoinedSamples, join_by_id, join_expression
from xtile_widget.signatures.wording import OTHER_PLATFORM

_TRANSFERRED = "The cut-points apply to this transferred score, and not to scores on the platform of the discovery."
_HINT = "Use a separate cohort, or a validation, which excludes shared patients if enough others remain."


class ScoredCohort(NamedTuple):
    """A clinical table whose column `marker` is the score.

    For training patients, `caution` says why no inference is valid, and `fitted` has each row's score from the
    signature itself.
    """

    table: pd.DataFrame
    marker: str
    notes: tuple[str, ...]
    caution: str | None = None
    fitted: Floats | None = None

    def rescaled_among(self, rows: Ints) -> pd.DataFrame:
        """The table, with the scores of `rows` mapped to the fitted scores of those rows alone."""
        assert self.fitted is not None
        scores = self.table[self.marker].to_numpy(copy=True)
        scores[rows] = map_quantiles(scores[rows], self.fitted[rows])
        return self.table.assign(**{self.marker: scores})


def map_quantiles(out_of_fold: Floats, fitted: Floats) -> Floats:
    """Replace each out-of-fold score by the fitted score of the same rank.

    The order of the fitted scores is optimistic, because they were fitted to these patients' outcomes. Out-of-fold
    scores come from other signatures, so their scale means nothing for this one. A cut-point of the result has as many
    patients below it as the same cut-point of the fitted scores.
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
    fitted = found.signature_at(cell).score(found.study.expression, check_scale=False).to_numpy()
    return scores.assign(score=map_quantiles(scores["score"].to_numpy(), fitted), fitted=fitted)


def score_cohort(
    found: Findings,
    prepared: Prepared,
    expression: pd.DataFrame | Transfer | None,
    cell: Cell | None,
    patient: Hashable | None,
    follow_up: Floats,
) -> ScoredCohort:
    """Score the patients of a clinical table, with out-of-fold scores if any of them is in the training cohort.

    `follow_up` has the time of each prepared row. Rows that a preparing step excluded are kept without a score, so
    that the cut-point analysis can account for them.
    """
    study, table = found.study, prepared.table
    check_frame(table)

    def check_overlap(records: PatientRecords, joined: JoinedSamples) -> Overlap:
        records = records.with_clinical(joined.clinical, patient, follow_up[joined.rows])
        return find_overlap(study.records, records, found.signature.fingerprints if found.signature else None)

    if isinstance(expression, Transfer):
        joined = join_by_id(expression.markers, table, "expression table", prepared.excluded_ids)
        check_overlap(expression.records_of(joined.values.index), joined).refuse(_HINT)
        refuse_training_scores(joined.values, follow_up[joined.rows])
        # A transfer may come from another discovery, whose training cohort is not at hand.
        is_own = find_overlap(None, study.records, expression.fingerprints).is_found
        notes = [*expression.preprocessing, *expression.sentences(), _TRANSFERRED, *joined.notes]
        notes += [] if is_own else [INDEPENDENCE_ASSUMED]
        return _with_scores(prepared, joined.rows, f"transferred {expression.name}", joined.values.iloc[:, 0], notes)

    if expression is None and not study.features.isin(table.columns).all():
        join = join_on_ids(study.samples, table.index, ("training data", "clinical table"), prepared.excluded_ids)
        notes = list(join.notes)
        if len(join.only_right):
            notes.append(f"Excluded {count_of(len(join.only_right), 'patient')} who had no part in the discovery.")
        return _out_of_fold(found, cell, prepared, join.right, join.left, notes)

    joined = join_expression(expression, prepared)
    values = joined.values
    if expression is None and study.counted_genes:
        values = table.loc[:, table.columns.isin(study.features)]
    values, changes = on_scale_of_discovery(values, study.features, study.counted_genes, study.logged)
    if not id_texts(study.features).isin(id_texts(values.columns)).any():
        raise InputError("This table has none of the features of the discovery.", OTHER_PLATFORM)
    joined.notes.extend(changes)
    overlap = check_overlap(PatientRecords(values.index, expression=values), joined)
    is_training = overlap.duplicate_of >= 0
    # A sample with a training id and other values has no out-of-fold score.
    if is_training.any() and is_training[overlap.by_sample_id].all():
        return _out_of_fold(found, cell, prepared, joined.rows, overlap.duplicate_of, joined.notes)
    overlap.refuse(_HINT)
    signature = found.signature_at(cell)
    notes = [f"The score is that of {signature.name}, on the platform of its discovery.", *joined.notes]
    return _with_scores(prepared, joined.rows, "signature score", signature.score(values), notes)


def _out_of_fold(
    found: Findings, cell: Cell | None, prepared: Prepared, rows: Ints, positions: Ints, notes: list[str]
) -> ScoredCohort:
    """`positions` has the training sample that each of the prepared `rows` is, or -1."""
    known = training_scores(found, cell).reset_index(drop=True).reindex(positions)
    scored = _with_scores(prepared, rows, "out-of-fold score", known["score"], notes)
    training, others = int(np.sum(positions >= 0)), int(np.sum(positions < 0))
    caution = (
        f"These {count_of(training, 'patient')} took part in the discovery. Their out-of-fold scores depend on one "
        "another's outcomes, so no P value or interval is valid. A test needs a separate cohort."
    )
    if others:
        caution += f" To test the {others:,} other patients, score them alone."
    if "fitted" not in known:
        return scored._replace(caution=caution)
    scale = (
        f"Patients are in the order of their out-of-fold scores, on the scale of {found.signature_at(cell).name}. The "
        "cut-points apply to that signature's score and give groups of these sizes, but some of these patients would "
        "change group, because the signature was fitted to their outcomes."
    )
    fitted = _padded(known["fitted"], len(scored.table))
    return scored._replace(notes=(scale, *scored.notes), caution=caution, fitted=fitted)


def _with_scores(prepared: Prepared, rows: Ints, marker: str, scores: pd.Series, notes: list[str]) -> ScoredCohort:
    """The prepared `rows` with their scores, followed by the rows that the preparing steps excluded."""
    whole = prepared.whole.set_axis(prepared.ids).drop(columns=marker, errors="ignore")
    table = whole.iloc[np.append(prepared.rows[rows], np.delete(np.arange(len(whole)), prepared.rows))]
    return ScoredCohort(table.assign(**{marker: _padded(scores, len(table))}), marker, tuple(notes))


def _padded(scores: pd.Series, size: int) -> Floats:
    return np.append(scores, np.full(size - len(scores), np.nan))

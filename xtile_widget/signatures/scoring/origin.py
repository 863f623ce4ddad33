"""What a Series of scores knows of its signature's training cohort, so that a validation can check for overlap."""

from typing import NamedTuple

import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError
from xtile_widget.data.overlap.check import find_overlap
from xtile_widget.data.overlap.fingerprints import Fingerprints
from xtile_widget.data.overlap.records import PatientRecords, positions_in
from xtile_widget.data.samples.spellings import id_texts
from xtile_widget.signatures.attachments import attach, attached


class ScoreOrigin(NamedTuple):
    """The `fingerprints` of the training cohort, and the records of the `scored` samples to compare with them."""

    fingerprints: Fingerprints
    scored: PatientRecords


class OutOfFold:
    """Marks the out-of-fold scores of training samples."""


def mark_origin(scores: pd.Series | pd.DataFrame, fingerprints: Fingerprints | None, expression: pd.DataFrame) -> None:
    """Attach the training cohort's fingerprints to the scores of the rows of `expression`."""
    if fingerprints is not None:
        scored = PatientRecords(expression.index, expression=fingerprints.select_genes(expression))
        attach(scores, ScoreOrigin(fingerprints, scored))


def mark_out_of_fold(scores: pd.Series) -> pd.Series:
    attach(scores, OutOfFold())
    return scores


def refuse_training_scores(scores: pd.Series | pd.DataFrame, follow_up: Floats | None = None) -> None:
    """Raise an `InputError` if the origin of the scores shows that they are those of training samples.

    `follow_up` has a time for each row of `scores`.
    """
    if attached(scores, OutOfFold):
        raise InputError(
            "These are the out-of-fold scores of the training cohort. Each depends on the other patients' outcomes, so "
            "they cannot validate the signature. Score a separate cohort."
        )
    if (origin := attached(scores, ScoreOrigin)) is None:
        return
    rows = positions_in(id_texts(origin.scored.samples), id_texts(scores.index))
    # Samples that were renamed after scoring cannot be traced, so all that were scored are checked.
    scored = origin.scored.take(rows) if (rows >= 0).all() else origin.scored
    find_overlap(None, scored, origin.fingerprints).refuse()
    find_overlap(None, PatientRecords(scores.index, follow_up=follow_up), origin.fingerprints).refuse()

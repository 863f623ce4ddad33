"""Joining expression values to outcomes, and checking both."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError, count_of, list_some, quote
from xtile_widget.core.messages import Hint, Message, Option
from xtile_widget.data.columns import get_column, is_real_dtype, trim_text
from xtile_widget.data.modelling.covariates import is_numeric_covariate
from xtile_widget.data.overlap.records import PatientRecords
from xtile_widget.data.preparing import Prepared
from xtile_widget.data.samples.counts import find_depths
from xtile_widget.data.samples.expression import Aligned, align_expression, select_features
from xtile_widget.data.samples.ids import private_ids
from xtile_widget.data.samples.repeats import find_repeats, patient_ids
from xtile_widget.data.samples.spellings import has_ids, id_texts
from xtile_widget.signatures.leaks import find_clinical, find_coarse, find_follow_up, find_outcomes
from xtile_widget.signatures.reading.outcomes import TrainingOutcomes
from xtile_widget.signatures.scales import check_log_option, floored_logs, looks_unlogged, read_values, varying
from xtile_widget.signatures.training_data import TrainingData

MOST_SAMPLES = 20_000

SortKeys = Callable[[Floats], np.ndarray]  # From samples x genes to a number for each sample, by which they are sorted.


def count_names(features: pd.Index) -> tuple[Ints, Ints]:
    """For each feature, how many before it have its name, and how many have it in all."""
    codes = pd.factorize(features, use_na_sentinel=False)[0]
    if features.is_unique:
        return np.zeros_like(codes), np.ones_like(codes)
    return pd.Series(codes).groupby(codes).cumcount().to_numpy(), np.bincount(codes)[codes]


def check_sample_count(samples: int) -> None:
    if samples > MOST_SAMPLES:
        raise InputError(f"There are {samples:,} labelled samples, and the limit is {MOST_SAMPLES:,}. Use a subset.")


def read_study(
    prepared: Prepared,
    expression: pd.DataFrame | None,
    outcomes_of: Callable[[Ints], TrainingOutcomes],
    *,
    features: Sequence[Hashable] | None,
    groups: Hashable | None,
    patient: Hashable | None,
    take_logs: bool,
    counts: str,
    outcome: Floats,
    keys_of: SortKeys,
) -> TrainingData:
    """Join the expression values to the outcomes, preprocess them, and exclude the columns that are not genes.

    `outcomes_of` reads the outcomes of some prepared rows. Without `expression`, the features are columns of the
    prepared table. `outcome` is each row's time or label as it was given, which the samples of one patient share.
    """
    table = prepared.table
    aligned = _align(prepared, expression, features)
    outcomes, known, sources = outcomes_of(aligned.clinical_rows)
    rows, table_rows = aligned.rows[known], aligned.clinical_rows[known]
    check_sample_count(rows.size)
    samples, names = aligned.frame.index[rows].to_flat_index(), aligned.frame.columns[aligned.columns]
    values = read_values(aligned.frame, rows, aligned.columns)
    check_log_option(take_logs, counts)
    genes = aligned.columns if expression is None else np.arange(aligned.frame.shape[1])
    depths = find_depths(aligned.frame, genes, "no" if take_logs else counts)
    raw = values
    values = floored_logs(raw) if take_logs else raw if depths is None else depths.normalise(raw, rows)
    patients = _read_patients(table, table_rows, groups, patient, outcome[table_rows])
    order: Ints = np.arange(rows.size)
    if expression is None:
        if has_ids(samples) and samples.is_unique:
            order = id_texts(samples).argsort()
        else:
            order = order_by_content(values.T, outcomes.target.columns, patients, keys_of)
        values = values.take(order, axis=1)
    notes = [*prepared.notes, *aligned.notes, *([] if depths is None else [depths.note]), *outcomes.notes]
    clinical = PatientRecords(table.index).with_clinical(table, patient if groups is None else groups, outcome)
    occurrence, copies = count_names(names)
    study = TrainingData(
        **vars(replace(outcomes, target=outcomes.target.take(order), notes=tuple(notes))),
        values=values,
        features=names,
        occurrence=occurrence,
        copies=copies,
        samples=samples[order],
        patients=pd.factorize(patients[order])[0],
        rows=prepared.rows[table_rows][order],
        counted_genes=0 if depths is None else depths.genes,
        logged=take_logs,
        clinical=clinical.take(table_rows[order]),
    )
    # A copy of the outcome is recognised by its raw values, which normalisation would change.
    as_read = study.values if depths is None else raw.take(order, axis=1)
    is_outcome = find_outcomes(as_read, study.target, sources[:, order])
    if features is None:
        return _genes_only(study, as_read, is_outcome, table.iloc[table_rows])
    for name in study.features[is_outcome][:1]:
        raise InputError(
            f"{quote(name)} describes the outcome: its values are those of the labels or the follow-up, or of a "
            "column that they were made from. Take it out of ",
            Option("features"),
            ".",
        )
    return study


def _genes_only(study: TrainingData, values: Floats, is_outcome: Flags, clinical: pd.DataFrame) -> TrainingData:
    leaks = is_outcome | find_follow_up(values, study.target) | find_clinical(values, clinical)
    is_also_clinical = study.features.isin(clinical.columns)
    if is_also_clinical.mean() > 0.5:  # One table is both files.
        leaks |= is_also_clinical & find_coarse(values)
    if not leaks.any():
        return study
    names = list_some(map(quote, study.features[leaks]), int(leaks.sum()), most=10)
    if leaks.all():
        raise InputError(f"The expression table has no genes, only outcomes or clinical data: {names}.")
    note = f"Excluded {count_of(int(leaks.sum()), 'column')} of outcomes or clinical data from the genes: {names}."
    return replace(study.without_genes(np.flatnonzero(leaks)), notes=(*study.notes, note))


def _without_clinical_text(aligned: Aligned, table: pd.DataFrame) -> Aligned:
    """Exclude the columns of text that the clinical table has too."""
    frame, dtypes = aligned.frame, aligned.frame.dtypes.to_numpy()
    shared = aligned.columns[frame.columns[aligned.columns].isin(table.columns)]
    words = [
        place for place in shared if not is_real_dtype(dtypes[place]) and not is_numeric_covariate(frame.iloc[:, place])
    ]
    if not words:
        return aligned
    names = list_some(map(quote, frame.columns[words]), len(words), most=10)
    note = f"Excluded {count_of(len(words), 'clinical column')} of text: {names}."
    return aligned._replace(columns=np.setdiff1d(aligned.columns, words), notes=(*aligned.notes, note))


def check_values(study: TrainingData) -> list[str]:
    """Refuse values that cannot be searched, and give notes on any that are constant, missing or unlogged."""
    values, notes = study.values, []
    missing = np.isnan(values)
    varies = varying(values)
    if not varies.any():
        raise InputError(
            "Every feature is constant or empty in the labelled samples. If logged values were floored at 40, "
            "go back to them: the floor is for unlogged intensities only."
        )
    if (empty := study.samples[missing.all(axis=0)]).size:
        raise InputError(
            f"There is no expression value for {count_of(empty.size, 'sample')}",
            private_ids(empty),
            ". Remove those rows.",
        )
    if not varies.all():
        notes.append(f"Ignored {count_of((~varies).sum(), 'constant or empty feature')}.")
    if imputed := int(missing.sum(axis=1)[varies].sum()):
        notes.append(f"Imputed {count_of(imputed, 'missing value')} with the gene's mean in each training fold.")
    if looks_unlogged(values):
        caution = "The values do not look like logs, so a mean difference is no fold change and favours large values."
        by_option = Message(" If they are intensities, use ", Option("log"), ".")
        hint = Hint(" If they are intensities, use log_intensities(expression).", by_option, by_option)
        notes.append(Message(caution, hint))
    return notes


def _align(prepared: Prepared, expression: pd.DataFrame | None, features: Sequence[Hashable] | None) -> Aligned:
    if expression is None:
        return select_features(prepared.table, features)
    aligned = align_expression(expression, prepared.table.index, excluded=prepared.excluded_ids)
    if features is None:
        return _without_clinical_text(aligned, prepared.table)
    return aligned._replace(columns=select_features(aligned.frame, features).columns)


def _read_patients(
    table: pd.DataFrame, rows: Ints, groups: Hashable | None, patient: Hashable | None, outcome: Floats
) -> np.ndarray:
    """Each sample's patient as text; without `groups`, a number of its own."""
    if groups is None:
        if (repeats := find_repeats(table, rows, patient, outcome)) is not None:
            raise InputError(
                repeats.source,
                f" has {repeats.counted}, who would be both trained and tested on. {repeats.evidence}"
                "Name the column of patient ids with ",
                Option("groups"),
                " to keep each patient's samples together.",
                answers=repeats.answers(),
            )
        return np.arange(rows.size)
    column = table.index.to_series() if groups == table.index.name else get_column(table, groups, "groups")
    patients = trim_text(column.iloc[rows])
    if (unknown := patients.index[patients.isna().to_numpy()]).size:
        raise InputError(
            Option("groups"),
            f" names no patient for {count_of(unknown.size, 'sample')}",
            private_ids(unknown),
            ". Give every labelled sample its patient's id.",
        )
    return patient_ids(patients).to_numpy()


def order_by_content(samples: Floats, outcomes: Sequence[np.ndarray], patients: np.ndarray, keys_of: SortKeys) -> Ints:
    """A canonical order for samples that have no ids: by their values, their outcome and their patient."""
    named = pd.factorize(patients, sort=True)[0] if patients.dtype == object else np.zeros(len(samples))
    return np.lexsort((named, *outcomes, keys_of(samples)))

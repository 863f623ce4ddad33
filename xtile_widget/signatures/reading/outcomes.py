"""The outcome of the rows that have expression values, as two classes or as a survival time."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError, count_of, list_all, quote
from xtile_widget.core.splines import normal_scores
from xtile_widget.core.statuses import COMPETING, EVENT
from xtile_widget.data.columns import as_spelled, get_column
from xtile_widget.data.follow_up.endpoints import time_title
from xtile_widget.data.follow_up.options import FollowUpOptions
from xtile_widget.data.follow_up.reading import read_follow_up
from xtile_widget.data.modelling.canonical import CanonicalOrder
from xtile_widget.data.modelling.covariates import Covariate, describe_terms, joined_terms
from xtile_widget.data.modelling.spline_choice import choose_splines
from xtile_widget.signatures.labels import describe_classes, read_classes, reading_notes, source_columns
from xtile_widget.signatures.targets.classes import TwoClasses
from xtile_widget.signatures.targets.times import SurvivalTimes
from xtile_widget.signatures.training_data import DescribedTarget
from xtile_widget.signatures.wording import exclusion_notes
from xtile_widget.survival.cox import cox_regression
from xtile_widget.survival.proportionality import kaplan_meier_transform, non_proportional_sentences

_MANY_VALUES, _NEARLY_NORMAL = 6, 0.98


class TrainingOutcomes(NamedTuple):
    """The outcomes of the rows that are `known`, and the columns that they were made from, shape (columns, samples)."""

    described: DescribedTarget
    known: Flags
    sources: Floats


def class_outcomes(labels: pd.Series, positive: object, rows: Ints) -> TrainingOutcomes:
    classes = read_classes(labels.iloc[rows], positive)
    known = ~np.isnan(classes.values)
    notes = (*reading_notes(labels), *exclusion_notes(~known, "label", "sample"))
    target = TwoClasses(classes.values[known] == 1)
    described = DescribedTarget(target, classes.positive, classes.negative, describe_classes(labels, classes), notes)
    return TrainingOutcomes(described, known, source_columns(labels)[:, rows[known]])


def time_outcomes(
    table: pd.DataFrame,
    options: FollowUpOptions,
    adjust_for: Sequence[Hashable],
    linear: Sequence[Hashable],
    is_format_1: bool,
    rows: Ints,
) -> TrainingOutcomes:
    follow_up = read_follow_up(table, options)
    known, notes = np.ones(rows.size, bool), list(follow_up.notes)
    covariates = _read_covariates(table, options, adjust_for)
    blanks = {name: np.isnan(each.values) for name, each in covariates.items()}
    for part, is_blank in (*follow_up.missing.items(), *blanks.items()):
        notes += exclusion_notes(known & is_blank[rows], part, "sample")
        known &= ~is_blank[rows]
    if not known.any():
        raise InputError(" ".join(["No sample can be analysed.", *notes]))
    kept = rows[known]
    time, status = follow_up.time[kept], follow_up.status[kept]
    if competing := int(np.count_nonzero(status == COMPETING)):
        notes.append(
            f"{count_of(competing, 'competing event')} ({follow_up.competing_reading}) counted as censored, so the "
            "signature ranks the cause-specific hazard."
        )
    linear = [as_spelled(table, name) for name in linear]
    chosen = _choose_terms([each.take(kept) for each in covariates.values()], time, status, linear)
    ranks = [_normal_scores(each) for each in chosen if is_format_1 and each.spline is None and _is_skewed(each)]
    terms = joined_terms([*chosen, *ranks], kept.size)
    as_listed = sorted(chosen, key=lambda each: list(covariates).index(str(each.name)))
    methods = [*describe_terms(as_listed, linear), *(f"The model also had {each.name}." for each in ranks)]
    description = f"the time to {follow_up.reading} ({' or else '.join(map(str, options.time))})"
    if covariates:
        description += f", beyond {list_all(covariates)}"
        by_name = {each.name: each.terms() for each in as_listed}
        notes += non_proportional_sentences(
            by_name, cox_regression(time, status == EVENT), kaplan_meier_transform(time, status)
        )
    target = SurvivalTimes(status == EVENT, time, _in_unit_range(terms.to_numpy(float)), terms.columns)
    described = DescribedTarget(
        target,
        "event",
        "no event",
        description,
        tuple(notes),
        covariates=tuple(covariates),
        has_competing=competing > 0,
        time_title=time_title(options),
        term_methods=tuple(methods),
    )
    return TrainingOutcomes(described, known, time[None])


def _read_covariates(table: pd.DataFrame, options: FollowUpOptions, names: Sequence[Hashable]) -> dict[str, Covariate]:
    follow_up_columns = [as_spelled(table, name) for name in (*options.time, options.event, options.start)]
    covariates = {}
    for name in names:
        column = get_column(table, name, "covariate")
        if column.name in follow_up_columns:
            raise InputError(f"{quote(name)} cannot be both a covariate and part of the outcome.", asks="adjust_for")
        covariates[str(column.name)] = Covariate.read(column)
    return covariates


def _choose_terms(covariates: list[Covariate], time: Floats, status: Ints, linear: list[Hashable]) -> list[Covariate]:
    """Choose a linear term or a spline for each numeric covariate, in canonical order and without the genes."""
    if not covariates:
        return []
    order = CanonicalOrder(
        time, status, [each.values for each in covariates], [bool(each.levels) for each in covariates]
    )
    return choose_splines(
        [covariates[place] for place in order.columns()], linear, cox_regression(time, status == EVENT)
    )


def _normal_scores(covariate: Covariate) -> Covariate:
    return Covariate(f"the normal scores of {covariate.name}", normal_scores(covariate.values))


def _is_skewed(covariate: Covariate) -> bool:
    """Whether work in format 1 gave this covariate a term for its normal scores beside its linear term."""
    if covariate.levels or np.unique(covariate.values).size < _MANY_VALUES:
        return False
    return np.corrcoef(covariate.values, normal_scores(covariate.values))[0, 1] < _NEARLY_NORMAL


def _in_unit_range(terms: np.ndarray) -> np.ndarray:
    """Scale by the median and the range, whose rounding errors do not depend on the order of the rows."""
    spans = np.ptp(terms, axis=0)
    return (terms - np.median(terms, axis=0)) / np.where(spans > 0, spans, 1)

"""The sentences that describe a discovery's samples and its method."""

import numpy as np

from xtile_widget.core.errors import count_of, list_all, quote
from xtile_widget.data.samples.counts import COUNTS_METHOD
from xtile_widget.signatures.fitting.filters import GRID_SHAPE
from xtile_widget.signatures.fitting.options import SearchOptions
from xtile_widget.signatures.fitting.tuning import FEW_GENES, PENALTY
from xtile_widget.signatures.training_data import TrainingData

_PAIRS = f"{GRID_SHAPE[0] * GRID_SHAPE[1]} pairs of thresholds"


def describe_samples(study: TrainingData, settings: SearchOptions, subgroup: str | None) -> list[str]:
    where = "" if subgroup is None else f" in {subgroup}"
    patients, cases = study.patients.max() + 1, int(study.is_case.sum())
    grouped = f" from {count_of(patients, 'patient')}" if patients < len(study.samples) else ""
    if study.has_times:
        events = np.unique(study.patients[study.is_case]).size
        counts = f"{count_of(events, 'patient')} with the event and {patients - events:,} without"
    else:
        counts = f"{cases:,} {quote(study.positive)} and {len(study.samples) - cases:,} {quote(study.negative)}"
    sentences = [
        f"{count_of(len(study.samples), 'sample')}{grouped}{where}: {counts}. "
        f"{count_of(len(study.features), 'feature')}; {settings.repeats} × {settings.folds}-fold "
        f"cross-validation; seed {settings.seed}."
    ]
    if study.covariates:
        sentences.append(
            f"The adjusted C is the C-index that remains once {list_all(study.covariates)} "
            f"{'is' if len(study.covariates) == 1 else 'are'} allowed for: 0.5 means that the genes add nothing. "
            "It is not the C-index of a model that holds both."
        )
    elif study.has_times:
        sentences.append(
            "The C-index (C) is the probability that the patient with the higher score has the event first: 0.5 is "
            "chance."
        )
    return sentences


def search_methods(study: TrainingData, settings: SearchOptions, subgroup: str | None) -> list[str]:
    design = f"{settings.repeats} × {settings.folds}-fold stratified cross-validation"
    sought = (
        f"Genes that predict {study.outcome}{',' if study.covariates else ''} were sought among "
        f"{count_of(len(study.features), 'feature')} in {count_of(len(study.samples), 'sample')}"
        f"{f' ({subgroup})' if subgroup else ''}"
    )
    describe = _time_methods if study.has_times else _class_methods
    sentences = [COUNTS_METHOD] if study.counted_genes else []
    sentences += describe(study, settings, sought, design)
    sentences.append(
        f"The smallest set with {'a C-index' if study.has_times else 'an AUC'} within {settings.tolerance:g} of "
        f"the best was chosen, with a penalty of {PENALTY:g} for sets of up to {FEW_GENES} genes."
    )
    if settings.max_genes:
        sentences.append(f"Sets had at most {count_of(settings.max_genes, 'gene')}.")
    if settings.min_difference:
        sentences.append(f"Genes needed a mean difference of {settings.min_difference:g}.")
    if study.patients.max() + 1 < len(study.samples):
        sentences.append("Each patient's samples were kept in one fold.")
    return [
        *sentences,
        f"Performance was estimated by repeating all of this inside an outer {design}, with Nadeau and Bengio's "
        "standard error [Nadeau 2003].",
        f"A signature was accepted only at P ≤ {settings.alpha:g} in {settings.permutations:,} permutations of "
        f"the {'outcomes' if study.has_times else 'labels'}, each of which was tuned again (seed {settings.seed}).",
    ]


def _class_methods(study: TrainingData, settings: SearchOptions, sought: str, design: str) -> list[str]:
    separation = "the Mann-Whitney U" if settings.separation == "u" else "the t statistic"
    return [
        f"{sought}, by the ADA method as its paper describes it [Cheng 2013].",
        f"Genes were filtered on their mean difference and on {separation} at {_PAIRS}, and each gene set was "
        f"assessed by diagonal linear discriminant analysis in {design}.",
    ]


def _time_methods(study: TrainingData, settings: SearchOptions, sought: str, design: str) -> list[str]:
    model = f"a Cox model [Cox 1972] of {list_all(study.covariates)}" if study.covariates else "the null model"
    correlated = "ranks" if settings.separation == "u" else "values"
    sentences = [
        f"{sought}, by the ADA method [Cheng 2013] adapted to survival times.",
        f"In each training set, genes were filtered at {_PAIRS} on their mean difference, weighted by the martingale "
        f"residuals of {model}, and on the correlation of their {correlated} with those residuals.",
        "A gene set's score was the sum of its genes, each weighted by its mean difference over its variance, and was "
        f"assessed by Harrell's C-index [Harrell 1982] in {design}.",
    ]
    if study.has_competing:
        sentences.append("Competing events were censored.")
    if study.covariates:
        sentences += study.term_methods
        sentences.append(
            "In each test fold the score was regressed on the covariates' linear predictor, and each pair of patients "
            "was weighted by the model's probability of the opposite order of events, so that a score which adds "
            "nothing to the covariates has a C-index of 0.5."
        )
    return sentences

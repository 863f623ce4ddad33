"""The external validation of a signature: its discrimination, its added value, and its rank among random gene sets."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags
from xtile_widget.core.errors import count_of
from xtile_widget.core.execution.parallel import OnProgress
from xtile_widget.core.results import Result, format_estimate, format_p
from xtile_widget.data.columns import as_spelled
from xtile_widget.data.overlap.check import Overlap, find_overlap
from xtile_widget.data.preparing import Prepared, prepare
from xtile_widget.data.samples.merging import raw_outcome
from xtile_widget.data.samples.repeats import refuse_repeated_patients
from xtile_widget.data.samples.spellings import has_ids
from xtile_widget.data.samples.symbols import matched_symbols
from xtile_widget.signatures.labels import column_labels
from xtile_widget.signatures.scoring.source import Source
from xtile_widget.signatures.scoring.transfer import Transfer, score_platform
from xtile_widget.signatures.validation.clinical import AddedValue
from xtile_widget.signatures.validation.covariates import adjust_as_at_discovery, with_covariates
from xtile_widget.signatures.validation.endpoints import BinaryEndpoint, Endpoint, SurvivalEndpoint, metric_methods
from xtile_widget.signatures.validation.joining import join_expression
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.signatures.validation.random_genes import RandomGeneTest, compare_with_random
from xtile_widget.survival.accuracy import TOO_FEW

ABOVE_MEDIAN = "above the median score"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ExternalValidation(Result):
    """How a signature performed in a second cohort.

    Attributes
    ----------
    accuracy : DataFrame
        A row for each measure. The first is the primary one, which the random gene sets are compared on.
    covariate_cautions : tuple of str
        Where the discovery was adjusted for covariates and the test of added value is not adjusted for the same.
    is_added_value_primary : bool
        Whether the test of added value has the covariates of the discovery, and so tests its very claim.
    clinical : DataFrame
        The prepared clinical rows of the scored samples, in the order of `scores`.
    median_split : DataFrame or None
        For the survival curves: the outcome columns, and whether each patient is `ABOVE_MEDIAN`.
    """

    section = "Validation in a second cohort"

    recipe: ValidationRecipe
    transfer: Transfer
    endpoint: Endpoint
    overlap: Overlap
    accuracy: pd.DataFrame
    added_value: AddedValue | None
    covariate_cautions: tuple[str, ...]
    is_added_value_primary: bool
    random_genes: RandomGeneTest | None
    adjusted_random_genes: RandomGeneTest | None
    median_split: pd.DataFrame | None
    clinical: pd.DataFrame
    subgroup: str | None
    notes: tuple[str, ...]

    @property
    def name(self) -> str:
        """The name of the score, such as "9-gene signature"."""
        return self.transfer.name

    @property
    def scores(self) -> pd.Series:
        return self.transfer.scores

    @property
    def coverage(self) -> pd.DataFrame:
        return self.transfer.coverage

    @property
    def cohort_name(self) -> str:
        return "a second cohort"

    @property
    def subject(self) -> str:
        where = f", where {self.subgroup}" if self.subgroup else ""
        return f"the {self.name} in {self.cohort_name}{where}"

    @cached_property
    def rocs(self) -> dict[str, pd.DataFrame]:
        """The ROC curve of each AUC."""
        return {auc.key: auc.roc(self.scores.to_numpy()) for auc in self.endpoint.aucs}

    @property
    def random_tests(self) -> list[RandomGeneTest]:
        return [test for test in (self.random_genes, self.adjusted_random_genes) if test is not None]

    @property
    def headline(self) -> str:
        if self.added_value is None or not self.is_added_value_primary:
            return self._accuracy_sentence()
        covariates = ", ".join(map(str, self.added_value.clinical))
        return f"Added value of {self.subject}, beyond {covariates}: P = {format_p(self.added_value.p)}."

    def findings(self) -> list[str]:
        """The results that follow the headline."""
        unadjusted = self._interval_cautions()
        if self.accuracy["value"].iloc[0] < 0.5:
            unadjusted.append("A value below 0.5 means that the score predicts in the wrong direction in this cohort.")
        if self.random_genes is None:
            unadjusted.append(
                "The validation cohort has too few other genes of the discovery to draw random sets from."
            )
        else:
            unadjusted += [*(test.sentences()[0] for test in self.random_tests), *self.random_genes.notes]
        added = [" ".join(self.added_value.sentences()[:2])] if self.added_value else []
        if self.is_added_value_primary:
            results = [*added, f"The other results are unadjusted. {self._accuracy_sentence()}", *unadjusted]
        else:
            results = [*self.covariate_cautions, *unadjusted, *added]
        return [*self.overlap.sentences(), *results, self.transfer.sentences()[0]]

    def details(self) -> list[str]:
        """Who was analysed, and how the data were read."""
        horizons = [
            f"The {auc.name} has {count_of(auc.count().cases, 'case')}, and is weighted to allow for "
            f"{count_of(auc.count().censored, 'patient')} censored by then."
            for auc in self.endpoint.aucs
            if np.isfinite(auc.horizon)
        ]
        adjusted = self.adjusted_random_genes.notes if self.adjusted_random_genes else ()
        added = [" ".join(self.added_value.notes)] if self.added_value else []
        parts = [*self.endpoint.notes, *horizons, *self.transfer.sentences()[1:], *self.notes, *adjusted, *added]
        return list(dict.fromkeys(parts))

    def sentences(self) -> list[str]:
        return [self.headline, *self.findings(), *self.details()]

    def methods(self) -> list[str]:
        patients = f"{count_of(self.endpoint.is_known.sum(), 'patient')} ({self.endpoint.description})"
        curves = "Survival curves compare the patients above and below the median score of that cohort."
        results = [*self.random_tests, *([self.added_value] if self.added_value else [])]
        return [
            f"The {self.name} was tested in {patients}, with nothing fitted to their outcomes.",
            *self.overlap.methods(),
            *self.transfer.methods(),
            *metric_methods(self.endpoint.metrics),
            *self._interval_cautions(),
            *self.covariate_cautions[:1],
            *([] if self.median_split is None else [curves]),
            *(sentence for result in results for sentence in result.methods()),
        ]

    def to_frame(self) -> pd.DataFrame:
        return pd.concat({self.name: self.accuracy}, names=["score"])

    def readable_frame(self) -> pd.DataFrame:
        rows = [(format_estimate(value, lower, upper), format_p(p)) for value, lower, upper, p in self.accuracy.values]
        names = pd.Index([metric.name for metric in self.endpoint.metrics], name=self.name)
        return pd.DataFrame(rows, names, ["Estimate (95% CI)", "P against 0.5"])

    def score_table(self) -> pd.DataFrame:
        """Each sample's score, and the signed value of each gene."""
        markers = self.transfer.markers
        return markers.rename_axis(markers.index.name or ("sample" if has_ids(markers.index) else "data row"))

    def _accuracy_sentence(self) -> str:
        *estimate, p = self.accuracy.iloc[0]
        test = f", P = {format_p(p)}" if np.isfinite(p) else ""
        return f"{self.endpoint.metrics[0].name} of {self.subject}: {format_estimate(*estimate)}{test}."

    def _interval_cautions(self) -> list[str]:
        return [TOO_FEW] if any(metric.has_too_few for metric in self.endpoint.metrics) else []


def validate_signature(
    source: Source,
    recipe: ValidationRecipe,
    expression: pd.DataFrame | None,
    table: pd.DataFrame,
    symbols: pd.Series | None,
    report: OnProgress,
) -> ExternalValidation:
    """Transfer a signature to a second cohort and test it there, after excluding any patients of the training cohort.

    Parameters
    ----------
    source : Source
        The genes, with what is known of their training cohort.
    recipe : ValidationRecipe
        The outcome and the options.
    expression, table : DataFrame
        The validation cohort. Without `expression`, the genes are columns of `table`.
    symbols : Series, optional
        The gene symbol of each probe of the validation cohort.
    report : callable
        It is given the share of the work that is done.
    """
    signature = source.signature
    recipe = with_covariates(recipe.with_formulas_for(table.columns), table, signature)
    prepared = prepare(table, recipe)
    genes, clinical, notes = _read_cohort(expression, prepared, recipe)
    if symbols is not None:
        matched_symbols(genes.columns, symbols)
    platform = source.read(genes, symbols, recipe.log, recipe.counts)
    records = platform.records.with_clinical(clinical, recipe.patient, raw_outcome(clinical, recipe))
    overlap = find_overlap(source.training, records, source.fingerprints)
    is_independent = overlap.independent_samples()
    platform, clinical = platform.with_samples(is_independent), clinical[is_independent]

    transfer = score_platform(source, platform, recipe.min_coverage, symbols_option="symbols")
    refuse_repeated_patients(clinical, np.arange(len(clinical)), recipe.patient, raw_outcome(clinical, recipe))
    scores = transfer.scores
    endpoint = read_endpoint(clinical, recipe, scores.notna().to_numpy())
    accuracy = {metric.key: metric.against_chance(scores.to_numpy()) for metric in endpoint.metrics}
    added_value, is_primary, cautions = adjust_as_at_discovery(signature, scores, clinical, recipe, endpoint)
    tests = compare_with_random(source, platform, transfer, endpoint.metrics[0], recipe, report)
    random_genes, adjusted_random_genes, *_ = *tests, None, None
    if signature is not None and signature.outcome:
        notes.insert(0, f"The genes were selected to predict {signature.outcome}.")
    report(1.0)
    return ExternalValidation(
        recipe=recipe,
        transfer=transfer,
        endpoint=endpoint,
        overlap=overlap,
        accuracy=pd.DataFrame(accuracy.values(), pd.Index(accuracy, name="measure")),
        added_value=added_value,
        covariate_cautions=cautions,
        is_added_value_primary=is_primary,
        random_genes=random_genes,
        adjusted_random_genes=adjusted_random_genes,
        median_split=_split_at_median(scores, clinical, recipe, endpoint),
        clinical=clinical,
        subgroup=prepared.subgroup,
        notes=tuple(notes),
    )


def read_endpoint(clinical: pd.DataFrame, recipe: ValidationRecipe, has_score: Flags) -> Endpoint:
    if recipe.labels is None:
        return SurvivalEndpoint.read(clinical, recipe, has_score, recipe.horizons)
    labels = column_labels(clinical, recipe.labels, recipe.positive, recipe.negative)
    return BinaryEndpoint.read(labels, recipe.positive, has_score)


def _read_cohort(
    expression: pd.DataFrame | None, prepared: Prepared, recipe: ValidationRecipe
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The expression values and the clinical rows of the same samples, and notes on the samples that were excluded."""
    values, clinical, _, notes = join_expression(expression, prepared)
    if expression is None and not has_ids(clinical.index):
        values = clinical = clinical.set_axis(_row_labels(prepared))
    not_genes = [
        as_spelled(clinical, name) for name in (*recipe.outcome_columns, recipe.sample_id, recipe.patient) if name
    ]
    return values.loc[:, ~values.columns.isin(not_genes)], clinical, [*prepared.notes, *notes]


def _row_labels(prepared: Prepared) -> pd.Index:
    """For a table with no ids in its index: its first column of text if that is unique, and otherwise row numbers."""
    table = prepared.table
    texts = (table.iloc[:, place] for place, dtype in enumerate(table.dtypes) if dtype.kind == "O")
    first = next(texts, None)
    if first is not None and first.is_unique and not first.hasnans:
        return pd.Index(first)
    return pd.Index(prepared.rows + 1)


def _split_at_median(
    scores: pd.Series, clinical: pd.DataFrame, recipe: ValidationRecipe, endpoint: Endpoint
) -> pd.DataFrame | None:
    known = scores.to_numpy()[endpoint.is_known]
    is_high = known > np.median(known)
    if endpoint.time is None or not is_high.any():
        return None
    columns = list(dict.fromkeys(as_spelled(clinical, name) for name in recipe.outcome_columns))
    return clinical[columns][endpoint.is_known].assign(**{ABOVE_MEDIAN: is_high.astype(float)}).reset_index(drop=True)

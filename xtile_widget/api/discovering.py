"""The discovery of a gene signature."""

from collections.abc import Hashable, Iterable
from typing import Any

import pandas as pd

from xtile_widget.api.discovery import Discovery
from xtile_widget.core.arguments import listed
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.execution.parallel import Progress, reporting
from xtile_widget.core.messages import Option
from xtile_widget.data.columns import get_column
from xtile_widget.data.samples.expression import check_frame
from xtile_widget.signatures.attachments import attach, attached
from xtile_widget.signatures.labels import LabelSources
from xtile_widget.work.recipes import SignatureRecipe
from xtile_widget.work.signature.discovery import with_column


def discover(
    expression: pd.DataFrame,
    labels: pd.Series | pd.DataFrame | Hashable | None = None,
    *,
    table: pd.DataFrame | None = None,
    features: Iterable[Hashable] | None = None,
    groups: pd.Series | Hashable | None = None,
    symbols: pd.Series | None = None,
    progress: Progress = True,
    **options: Any,
) -> Discovery:
    """Find a few genes that predict a survival time or one of two classes, and estimate how well they will do.

    Parameters
    ----------
    expression : DataFrame
        Samples by features, on a log scale, indexed by sample id.
    labels : DataFrame, Series or column
        With `time` and `event`, the clinical table. Or else each sample's class; blanks are excluded.
    table : DataFrame, optional
        The clinical table, where `labels` names one of its columns. Without it, columns are those of `expression`.
    features : list of columns, optional
        The genes to search. Required with one table.
    groups : Series or column, optional
        Each sample's patient. A patient's samples share a fold.
    symbols : Series, optional
        The gene symbol of each probe, as from `read_symbols`.
    progress : bool or callable
        A bar, none, or a function that is given the fraction that is done.
    **options
        Those below, and those in `help(XTile)` for statuses, dates and preparing a table, such as `where`.

    Returns
    -------
    Discovery
        With `nested_c` or `nested_auc`, `nested_se`, `p`, and a `signature` unless there is no signal.

    Other Parameters
    ----------------
    time, event : column
        The survival outcome.
    adjust_for : column or list
        With survival times, the covariates that the genes must add to.
    linear : column or list
        Numeric covariates that must enter as a straight line. Any other enters as a restricted cubic spline if that
        has a lower AIC in the model without the genes.
    format_1 : bool
        Use the folds and the covariates' terms of work that was saved in format 1. The script of such work sets it.
    poor_before, good_after, event_free
        Turn the times into two classes, as `signatures.prognosis_labels` does.
    positive : value
        The class that high scores predict. It may be omitted for 0/1 and True/False.
    negative : value
        The other class, where there are more than two.
    log : bool, default False
        Floor raw intensities at 40 and take log2.
    column_labels : dict
        What reports call each column, as `labels` does in `XTile`.
    counts : {"auto", "yes", "no"}, default "auto"
        Whether the values are raw read counts, which are normalised for depth.
    separation : {"u", "t"}, default "u"
        The second filter: on ranks, or on values.
    max_genes : int
        The largest signature that tuning may choose, in every fold.
    min_difference : float, default 0
        The least absolute mean difference, in every fold. On log2 values, 1 is a twofold change.
    tolerance : float, default 0.01
        The AUC or C that tuning gives up for a smaller signature.
    folds, repeats : int, default 5
        Of both the inner and the outer cross-validation.
    permutations, alpha : int, float, default 199 and 0.05
        There is a signature only if the permutation P value is at most `alpha`.
    seed : int, default 0
        Of the folds and the permutations.

    References
    ----------
    Cheng J et al. BMC Syst Biol 2013;7(Suppl 4):S2.

    Examples
    --------
    >>> found = xt.discover(expression.iloc[:, :100], clinical, time="years", event="relapse")
    >>> round(found.nested_c, 1)
    0.7
    """
    check_frame(expression)
    if isinstance(labels, pd.DataFrame) and table is None and options.get("time") is not None:
        labels, table = None, labels
    searched = listed(features)
    matrix, clinical = (None, expression) if table is None else (expression, table)
    if isinstance(labels, pd.Series):
        column, labels = labels, "labels" if labels.name is None else labels.name
        _refuse_among_features(labels, searched or expression.columns)
        matrix, clinical = expression, column.to_frame(labels) if table is None else with_column(table, labels, column)
        if sources := attached(column, LabelSources):
            attach(clinical, sources)
        if table is None and not isinstance(groups, pd.Series) and groups not in (None, column.index.name):
            is_index = groups == expression.index.name
            groups = expression.index.to_series() if is_index else get_column(expression, groups, "groups")
    elif not isinstance(labels, Hashable):
        raise InputError(
            f"Give the labels as a pandas Series indexed by sample id, not as a {type(labels).__name__}: "
            "samples are never matched by position. Or name a column, and list ",
            Option("features"),
            ". For survival, give the clinical table with ",
            Option("time"),
            " and ",
            Option("event"),
            ".",
        )
    if isinstance(groups, pd.Series):
        column, groups = groups, "groups" if groups.name in (None, labels, clinical.index.name) else groups.name
        clinical = with_column(clinical, groups, column)
    recipe = SignatureRecipe(labels=labels, features=tuple(searched), groups=groups, **options)
    with reporting(progress, "Discovering") as report:
        return Discovery.run(recipe, {"expression": matrix, "table": clinical, "symbols": symbols}, report)


def _refuse_among_features(name: Hashable, features: Iterable[Hashable]) -> None:
    if isinstance(name, str) and name in features:
        raise InputError(
            f"The labels are named {quote(name)}, and so is a column of the expression table, which would "
            "predict them perfectly. Drop that column, or list the others with ",
            Option("features"),
            ".",
        )

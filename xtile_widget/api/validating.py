"""`signatures.validate`, and what it and `Discovery.validate` return."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from xtile_widget.core.execution.parallel import Progress, reporting
from xtile_widget.core.saving import FilePath
from xtile_widget.data.samples.symbols import Symbols
from xtile_widget.signatures.scoring.source import Genes
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.work.signature.validation import ValidationWork, cohort_tables

if TYPE_CHECKING:
    from xtile_widget.reports.common.drawing import JournalFigure


class SignatureValidation(ValidationWork):
    """The performance of a signature in a second cohort.

    Attributes
    ----------
    accuracy : DataFrame
        The C-index and each AUC, with its confidence interval and its P value against 0.5.
    random_genes, adjusted_random_genes : RandomGeneTest
        Each has a `p`. The second is None without `adjust_genes`.
    added_value : AddedValue
        None without clinical columns.
    coverage : DataFrame
        The genes that were listed, found and used.
    """

    def figure(self, path: FilePath | None = None, **style: Any) -> "JournalFigure":
        """The curves and the random-gene test, saved to `path` if given. `style` is as in `XTile.figure`."""
        from xtile_widget.reports.common.style import FigureStyle
        from xtile_widget.reports.signature.validation import validation_figure

        figure = validation_figure(self, FigureStyle(**style))
        if path is not None:
            figure.save(path)
        return figure

    def report(self, path: FilePath) -> Path:
        """Write Word (.docx) or offline HTML."""
        from xtile_widget.reports.signature.validation import validation_report

        return validation_report(self).save(path)


Validation = SignatureValidation


def validate(
    signature: Genes,
    expression: pd.DataFrame,
    table: pd.DataFrame | None = None,
    *,
    symbols: Symbols | None = None,
    source_symbols: Symbols | None = None,
    progress: Progress = True,
    **options: Any,
) -> SignatureValidation:
    """Test a signature in patients who took no part in its discovery, on any platform.

    Parameters
    ----------
    signature : Signature or list of genes
        As `transfer` takes it.
    expression, table : DataFrame
        The new cohort, joined on sample id. Without `table`, `expression` holds the outcome too.
    symbols, source_symbols : Series or dict, optional
        The gene symbol of each probe of the new cohort, and of a discovery that was given none.
    progress : bool or callable
        A bar, none, or a function that is given the fraction that is done.
    **options
        Those below, and those in `help(XTile)` for statuses, dates and preparing a table, such as `where`.

    Returns
    -------
    Validation
        With `accuracy`, `random_genes`, `added_value` and `coverage`, and a `figure` and a `report`.

    Other Parameters
    ----------------
    time, event : column
        The survival outcome, which gives the C-index.
    horizons : float or list
        Times at which to give the AUC, weighted for censoring. The first becomes the headline.
    labels, positive, negative
        In place of time and event: a column of classes, the one that high scores predict, and the other.
    column_labels : dict
        What reports call each column, as `labels` does in `XTile`.
    clinical : column or list
        Test what the score adds to these. By default, the discovery's `adjust_for`.
    linear : column or list
        Numeric covariates that must enter as a straight line. Any other enters as a restricted cubic spline if that
        has a lower AIC in the model without the score.
    rule, min_coverage, log, counts
        As in `transfer`.
    random_sets, seed : int, default 1,000 and 0
        Of the test against random genes.
    adjust_genes : list of symbols
        Such as proliferation genes. A second test against random genes is adjusted for them.

    References
    ----------
    Venet D et al. PLoS Comput Biol 2011;7:e1002240.
    Blanche P et al. Stat Med 2013;32:5381-5397.

    Examples
    --------
    >>> checked = xt.signatures.validate(found.signature, new_expression, new_clinical, time="years", event="relapse")
    >>> p = checked.random_genes.p
    """
    tables = {**cohort_tables(expression, table, symbols, source_symbols), "genes": signature}
    with reporting(progress, "Validating") as report:
        return SignatureValidation.run(ValidationRecipe(**options), tables, report)

"""The result of `discover`, with its widget, figure and report."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from xtile_widget.api.validating import SignatureValidation
from xtile_widget.api.xtile import XTile
from xtile_widget.core.parallel import Progress, reporting
from xtile_widget.core.saving import FilePath
from xtile_widget.data.samples.symbols import Symbols
from xtile_widget.signatures.fitting.tuning import Cell
from xtile_widget.signatures.scoring.transfer import Transfer
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.work.discovery import LoggedFindings
from xtile_widget.work.validation import NewCohort

if TYPE_CHECKING:
    from xtile_widget.reports.common.drawing import JournalFigure
    from xtile_widget.widgets.signature.explorer import SignatureExplorer


class Discovery(LoggedFindings):
    """What `discover` found. Report `nested_c` or `nested_auc`: how well the procedure predicts new samples.

    Attributes
    ----------
    nested_se : float
        The standard error of that estimate.
    p : float
        The P value from permutations of the whole search.
    signature : Signature or None
        None where there is no signal.
    grid : signatures.Grid
        Every pair of thresholds that tuning tried.

    Examples
    --------
    >>> genes = found.signature.genes
    """

    def widget(self, table: pd.DataFrame | None = None) -> "SignatureExplorer":
        """The explorer. With the clinical `table` it offers subgroups, and sends scores on to X-tile."""
        from xtile_widget.widgets.signature.explorer import SignatureExplorer

        return SignatureExplorer(self, table)

    def xtile(
        self,
        table: pd.DataFrame,
        expression: pd.DataFrame | Transfer | None = None,
        *,
        cell: Cell | None = None,
        **options: Any,
    ) -> XTile:
        """Search for cut-points of the signature's score.

        Parameters
        ----------
        table : DataFrame
            The clinical table of the patients to divide.
        expression : DataFrame or Transfer, optional
            That of a separate cohort. Without it, the training patients' out-of-fold scores are used.
        cell : (int, int), optional
            A cell of the grid, whose signature is used in place of the tuned one.
        **options
            Those in `help(XTile)`. With no outcome named, it is the follow-up of the discovery, with any covariates.

        Returns
        -------
        XTile
            It gives no P value or interval if any of its patients trained the signature.

        Examples
        --------
        >>> found.xtile(new_clinical, new_expression).test(cuts=1).p < 0.05
        True
        """
        return self.analysis(XTile, self.cut_recipe(table, options), table, expression, cell)

    def validate(
        self,
        expression: pd.DataFrame,
        table: pd.DataFrame | None = None,
        *,
        symbols: Symbols | None = None,
        source_symbols: Symbols | None = None,
        cell: Cell | None = None,
        progress: Progress = True,
        **options: Any,
    ) -> SignatureValidation:
        """Test the signature in patients who took no part in its discovery, on any platform.

        Parameters
        ----------
        expression, table : DataFrame
            The new cohort, joined on sample id. Without `table`, `expression` holds the outcome too.
        symbols, source_symbols : Series or dict, optional
            The gene symbol of each probe of the new cohort, and of a discovery that was given none.
        cell : (int, int), optional
            A cell of the grid, whose signature is used in place of the tuned one.
        progress : bool or callable
            A bar, none, or a function that is given the share done.
        **options
            `time` and `event`, or `labels`, and the others in `help(signatures.validate)`. With `rule="paper"` the
            score is made of all the important genes, which are sought first.

        Returns
        -------
        signatures.Validation
            With `accuracy`, `random_genes`, `added_value` and `coverage`.

        Examples
        --------
        >>> checked = found.validate(new_expression, new_clinical, time="years", event="relapse", clinical="size")
        >>> checked.added_value.p < 0.05
        True
        """
        cohort = NewCohort.of(expression, table, symbols, source_symbols)
        with reporting(progress, "Validating") as report:
            return SignatureValidation.of_discovery(self, cell, ValidationRecipe(**options), cohort, report)

    def figure(self, path: FilePath | None = None, cell: Cell | None = None) -> "JournalFigure":
        """The grid, the two filters, the signature's accuracy and its scores, ready for a journal.

        Parameters
        ----------
        path : path, optional
            Where to save it, as .svg, .pdf, .png or .tiff.
        cell : (int, int), optional
            A cell of the grid, whose signature is used in place of the tuned one.

        Returns
        -------
        matplotlib.figure.Figure
            The figure.

        Examples
        --------
        >>> figure = found.figure()
        """
        from xtile_widget.reports.signature.figure import signature_figure

        figure = signature_figure(self, self.hand_pin(cell))
        if path is not None:
            figure.save(path)
        return figure

    def report(self, path: FilePath, *results: Any, cell: Cell | None = None) -> Path:
        """Write the result, a Methods paragraph, and a section for each validation and each further search.

        Parameters
        ----------
        path : path
            A Word file if it ends in .docx, and otherwise one offline HTML page.
        *results
            Others to include, such as that of `signatures.validate_scores`.
        cell : (int, int), optional
            A cell of the grid, whose signature is used in place of the tuned one.

        Returns
        -------
        Path
            The file that was written.

        Examples
        --------
        >>> path = found.report("signature.html")
        """
        from xtile_widget.reports.signature.report import signature_report

        return signature_report(self, self.hand_pin(cell), results).save(path)

"""The result of `discover`, with its widget, figure and report."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from xtile_widget.api.validating import SignatureValidation
from xtile_widget.api.xtile import XTile
from xtile_widget.core.errors import InputError
from xtile_widget.core.saving import FilePath
from xtile_widget.data.columns import check_table
from xtile_widget.signatures.fitting.tuning import Cell
from xtile_widget.signatures.scoring.transfer import Transfer
from xtile_widget.work.signature.discovery import DiscoveryWork
from xtile_widget.work.signature.scores import score_recipe
from xtile_widget.work.signature.validation import ValidationWork

if TYPE_CHECKING:
    from xtile_widget.reports.common.drawing import JournalFigure
    from xtile_widget.widgets.signature.explorer import SignatureExplorer


class Discovery(DiscoveryWork):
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

    validation_type = SignatureValidation

    def widget(self, table: pd.DataFrame | None = None) -> "SignatureExplorer":
        """The explorer. With the clinical `table` it offers subgroups, and sends scores on to X-tile."""
        from xtile_widget.widgets.signature.explorer import SignatureExplorer

        return SignatureExplorer(self, table)

    def xtile(
        self,
        table: pd.DataFrame | ValidationWork,
        expression: pd.DataFrame | Transfer | None = None,
        *,
        cell: Cell | None = None,
        **options: Any,
    ) -> XTile:
        """Search for cut-points of the signature's score.

        Parameters
        ----------
        table : DataFrame or Validation
            The clinical table of the patients to divide, or a result of `validate`, for its patients and scores.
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
        clinical = table.clinical if isinstance(table, ValidationWork) else table
        check_table(clinical)
        if isinstance(table, ValidationWork) and cell and self.selected_cell(cell) != table.call.option("cell"):
            raise InputError("That validation is of another cell's signature. Validate this cell, or omit `cell`.")
        recipe = score_recipe(clinical, self.endpoint_for(table), options)
        return self.score_analysis(XTile, recipe, table, expression, cell)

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

        figure = signature_figure(self, self.selected_cell(cell))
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

        return signature_report(self, self.selected_cell(cell), results).save(path)

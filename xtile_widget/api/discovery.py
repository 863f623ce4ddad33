"""What `discover` returns."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from xtile_widget.api.validating import Validation
from xtile_widget.api.xtile import XTile
from xtile_widget.core.parallel import Progress, reporting
from xtile_widget.core.saving import FilePath
from xtile_widget.data.samples.symbols import Symbols
from xtile_widget.signatures.carrying.platforms import Transfer
from xtile_widget.signatures.fitting.tuning import Cell
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.work.discovery import LoggedFindings
from xtile_widget.work.validation import NewCohort

if TYPE_CHECKING:
    from xtile_widget.reports.common.drawing import JournalFigure
    from xtile_widget.widgets.signature.explorer import SignatureExplorer


class Discovery(LoggedFindings):
    """What `discover` found. `nested` estimates how well the whole procedure predicts new samples."""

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
        """The X-tile analysis of the signature's score. `options` are those of `XTile`, such as time and event.

        With no outcome named, it is the follow-up of the discovery, with any covariates.

        With the `expression` of a separate cohort it has full inference. Where any patient trained the signature,
        it uses out-of-fold scores and is descriptive only. `cell` takes a pinned signature in place of the tuned one.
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
    ) -> Validation:
        """Test the signature, or that of a pinned `cell`, in other patients. See `signatures.validate` for options.

        With `rule="paper"` the score is made of all the important genes, which are sought first.
        """
        cohort = NewCohort.of(expression, table, symbols, source_symbols)
        with reporting(progress, "Validating") as report:
            return Validation.of_discovery(self, cell, ValidationRecipe(**options), cohort, report)

    def figure(self, path: FilePath | None = None, cell: Cell | None = None) -> "JournalFigure":
        """The grid, the two filters, the ROC curve and the scores, saved to `path` (.svg, .pdf or .png) if given."""
        from xtile_widget.reports.signature.figure import signature_figure

        figure = signature_figure(self, self.hand_pin(cell))
        if path is not None:
            figure.save(path)
        return figure

    def report(self, path: FilePath, *results: Any, cell: Cell | None = None) -> Path:
        """Write Word (.docx) or offline HTML. Further searches get sections, as do `results`, such as a validation."""
        from xtile_widget.reports.signature.report import signature_report

        return signature_report(self, self.hand_pin(cell), results).save(path)

"""`signatures.validate`, and what it and `Discovery.validate` return."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from xtile_widget.core.parallel import Progress, reporting
from xtile_widget.core.saving import FilePath
from xtile_widget.data.samples.symbols import Symbols
from xtile_widget.signatures.carrying.source import Genes
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.work.validation import NewCohort, Validated

if TYPE_CHECKING:
    from xtile_widget.reports.common.drawing import JournalFigure


class Validation(Validated):
    """How a signature fared in other patients: `accuracy`, `random_genes`, `added_value` and `coverage`."""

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


def validate(
    signature: Genes,
    expression: pd.DataFrame,
    table: pd.DataFrame | None = None,
    *,
    symbols: Symbols | None = None,
    source_symbols: Symbols | None = None,
    progress: Progress = True,
    **options: Any,
) -> Validation:
    """Test a signature in patients who took no part in its discovery, on any platform.

    Parameters
    ----------
    signature : a `Signature`, or a list of genes as `transfer` takes it.
    expression, table : the new cohort, joined on sample id. Without `table`, `expression` holds the outcome too.
    symbols, source_symbols : the symbol of each probe of the new cohort and of the discovery, where needed.
    time, event : the outcome, with `XTile`'s options for statuses and dates. It gives the concordance.
    horizons : times at which to give the censoring-weighted AUC. The first becomes the headline.
    labels, positive, negative : a column of two classes, in place of time and event.
    clinical : columns over which to test the score's added value.
    rule, min_coverage, log, counts : as in `transfer`.
    random_sets, seed : of the random-gene test.
    adjust_genes : symbols, such as proliferation genes, for which that test is also adjusted.
    where, sample_id : who is included, with the other preparing steps.
    """
    cohort = NewCohort.of(expression, table, symbols, source_symbols)
    with reporting(progress, "Validating") as report:
        return Validation.of_genes(signature, ValidationRecipe(**options), cohort, report)

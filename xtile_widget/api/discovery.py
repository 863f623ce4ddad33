"""`discover`, and what it returns."""

from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from xtile_widget.api.xtile import XTile
from xtile_widget.core.parallel import Progress, reporting
from xtile_widget.core.saving import FilePath, write_whole
from xtile_widget.signatures.discovery import Findings, run_discovery
from xtile_widget.signatures.fitting.settings import Settings
from xtile_widget.signatures.fitting.tuning import Cell
from xtile_widget.signatures.study import read_study
from xtile_widget.signatures.validation.bridge import score_cohort
from xtile_widget.signatures.validation.platforms import Transfer
from xtile_widget.work.marker import Provenance
from xtile_widget.work.recipes import CutRecipe

if TYPE_CHECKING:
    from xtile_widget.reports.common.drawing import JournalFigure
    from xtile_widget.widgets.signature.explorer import SignatureExplorer


class Discovery(Findings):
    """What `discover` found. `nested_auc` estimates how well the whole procedure predicts new samples."""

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

        With the `expression` of a separate cohort it has full inference. Where any patient trained the signature,
        it uses out-of-fold scores and is descriptive only. `cell` takes a pinned signature in place of the tuned one.
        """
        scored = score_cohort(self, table, expression, cell)
        recipe = CutRecipe(marker=scored.marker, descriptive=scored.caution, **options)
        return XTile.of(scored.table, recipe, provenance=Provenance(scored.notes))

    def figure(self, path: FilePath | None = None, cell: Cell | None = None) -> "JournalFigure":
        """The grid, the two filters, the ROC curve and the scores, saved to `path` (.svg, .pdf or .png) if given."""
        from xtile_widget.reports.signature.figure import signature_figure

        figure = signature_figure(self, cell)
        if path is not None:
            figure.save(path)
        return figure

    def report(self, path: FilePath, *results: Any, cell: Cell | None = None) -> Path:
        """Write one offline HTML file. `results`, such as subgroups or a validation, get a section each."""
        from xtile_widget.reports.signature.report import signature_report

        return write_whole(path, signature_report(self, cell, results).encode())


def discover(
    expression: pd.DataFrame,
    labels: pd.Series | Hashable,
    *,
    positive: object = None,
    features: Iterable[Hashable] | None = None,
    groups: pd.Series | Hashable | None = None,
    seed: int = Settings.seed,
    separation: str = Settings.separation,
    max_genes: int | None = Settings.max_genes,
    min_difference: float = Settings.min_difference,
    tolerance: float = Settings.tolerance,
    folds: int = Settings.folds,
    repeats: int = Settings.repeats,
    permutations: int = Settings.permutations,
    alpha: float = Settings.alpha,
    progress: Progress = True,
) -> Discovery:
    """Find a few genes that tell two classes apart, and estimate honestly how well they do.

    Parameters
    ----------
    expression : samples x features, on a log scale, indexed by sample id.
    labels : two classes by sample id, or the name of a column of `expression`. Blanks are left out.
    positive : the class that high scores predict. It may be omitted for 0/1 and True/False.
    features : the columns to search; required when `labels` names a column.
    groups : each sample's patient, as a Series or a column name. A patient's samples share a fold.
    separation : the second filter, "u" (Mann-Whitney) or "t".
    max_genes : the largest signature that tuning may choose, in every fold.
    min_difference : the least absolute mean difference, in every fold. On log2 values, 1 is a twofold change.
    tolerance : the AUC that tuning gives up for a smaller signature.
    folds, repeats : of both the inner and the outer cross-validation.
    permutations, alpha : there is a signature only if the permutation P value is at most `alpha`.
    """
    settings = Settings(seed, separation, folds, repeats, permutations, alpha, tolerance, max_genes, min_difference)
    study = read_study(expression, labels, positive, features, groups)
    with reporting(progress, "Discovering") as report:
        return Discovery(**vars(run_discovery(study, settings, report)))

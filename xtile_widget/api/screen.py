"""`screen`."""

from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from xtile_widget.api.xtile import XTile
from xtile_widget.core.execution.parallel import Progress, reporting
from xtile_widget.core.results import html_text
from xtile_widget.core.saving import FilePath
from xtile_widget.cutpoints.screening.replication import Replication
from xtile_widget.data.samples.symbols import Symbols
from xtile_widget.work.recipes import ScreenRecipe
from xtile_widget.work.screening import Screening

if TYPE_CHECKING:
    from xtile_widget.widgets.screen.explorer import ScreenExplorer


class Hits(pd.DataFrame):
    """The table that `screen` returns. Its copies and pickles are ordinary DataFrames, with no patient data."""

    _internal_names = [*pd.DataFrame._internal_names, "screening"]  # noqa: RUF012
    _internal_names_set = set(_internal_names)  # noqa: RUF012
    screening: Screening

    @classmethod
    def of(cls, screening: Screening) -> "Hits":
        hits = cls(screening.screen.to_frame())
        headline, *notes = map(str, screening.sentences())
        hits.screening, hits.attrs["notes"] = screening, [f"{headline}.", *notes]
        return hits

    def widget(self) -> "ScreenExplorer":
        """A sortable table and a plot of effect against significance. Choosing a marker opens its triangle."""
        from xtile_widget.widgets.screen.explorer import ScreenExplorer

        return ScreenExplorer(self.screening)

    def analysis(self, marker: Hashable) -> XTile:
        """One marker's own analysis, with the screen's options. Of markers that share a name or a symbol, the best."""
        return self.screening.analysis(self.screening.screen.row_of(marker), XTile)

    def with_symbols(self, symbols: Symbols | None) -> "Hits":
        """The same screen with a column of gene symbols, from `read_symbols` or a dict. Nothing is run again."""
        return Hits.of(self.screening.with_symbols(symbols))

    def replicate(
        self,
        expression: pd.DataFrame,
        table: pd.DataFrame | None = None,
        *,
        symbols: Symbols | None = None,
        progress: Progress = True,
        **options: Any,
    ) -> Replication:
        """Test each hit's cut-points once in a second cohort, where nothing is searched.

        Parameters
        ----------
        expression, table : DataFrame
            The second cohort, as for `screen`. One table needs no `features`.
        symbols : Series or dict, optional
            The gene symbols of the second cohort's probes. Those of the first go to `screen`.
        progress : bool or callable
            A bar, none, or a function that is given the fraction that is done.
        **options
            Those below, and those of `screen` that differ in the second cohort, such as `time` and `event`.
            `second_columns` and its companions match its columns, as in `study`.

        Returns
        -------
        Replication
            With the markers that `replicated`, and `to_frame()`. Report its `q_cautious`.

        Other Parameters
        ----------------
        max_q : float, default 0.05
            The hits are the markers with q up to this.
        top : int
            Take the best so many instead, whatever their q.
        carry : {"auto", "value", "percentile"}
            How the cut-points are transferred. "auto" keeps their values only where both cohorts are on one scale.

        Examples
        --------
        >>> again = hits.replicate(new_expression, new_clinical, top=5).to_frame()
        """
        return self.screening.replicate(expression, table, symbols=symbols, progress=progress, **options)

    def code(self) -> str:
        """A short script that gives this screen again."""
        return self.screening.code()

    def save(self, path: FilePath) -> Path:
        """Write the recipe as JSON, for `reopen`. The file holds no patient's row."""
        return self.screening.save(path)

    def __reduce__(self) -> Any:
        return pd.DataFrame, (pd.DataFrame(self),)

    def __repr__(self) -> str:
        return "\n".join([*self.attrs.get("notes", ()), super().__repr__()])

    def _repr_html_(self) -> str | None:
        table = super()._repr_html_()
        notes = html_text(" ".join(self.attrs.get("notes", ())))
        return table and f'<div class="mathjax_ignore tex2jax_ignore"><p>{notes}</p>{table}</div>'


def screen(
    expression: pd.DataFrame,
    table: pd.DataFrame | None = None,
    *,
    features: Iterable[Hashable] | None = None,
    symbols: Symbols | None = None,
    cuts: int = ScreenRecipe.cuts,
    permutations: int | None = None,
    seed: int = 0,
    progress: Progress = True,
    **options: Any,
) -> Hits:
    """Find the best cut-points of every marker, with P corrected for the search and q for the number of markers.

    Parameters
    ----------
    expression : DataFrame
        Samples by markers, indexed by sample id. Without `table` it holds the outcome too.
    table : DataFrame, optional
        The clinical table, joined on sample id.
    features : list of columns, optional
        The markers to search. Required with one table.
    symbols : Series or dict, optional
        The gene symbol of each probe, as from `read_symbols`.
    cuts : int
        1 or 2.
    permutations : int, optional
        The least number for a marker whose P is not yet clear. More are drawn where q needs them.
    seed : int
        The same seed gives the same numbers.
    progress : bool or callable
        A bar, none, or a function that is given the fraction that is done.
    **options
        `time` and `event`, or `outcome`, and the others in `help(XTile)`.

    Returns
    -------
    Hits
        A DataFrame with a row for each marker, the best first. Report its Benjamini-Hochberg `q`. It has `widget`,
        `analysis`, `replicate`, `with_symbols`, `code` and `save`.

    Other Parameters
    ----------------
    counts : {"auto", "yes", "no"}, default "auto"
        Whether the values are raw read counts, which are normalised for depth.

    References
    ----------
    Camp RL et al. Clin Cancer Res 2004;10:7252-7259.

    Examples
    --------
    >>> hits = xt.screen(expression.iloc[:, :100], clinical, time="years", event="relapse")
    >>> float(hits.loc["G0", "q"]) < 0.05
    True
    """
    matrix, clinical = (None, expression) if table is None else (expression, table)
    recipe = ScreenRecipe(features=features, cuts=cuts, permutations=permutations, seed=seed, **options)  # type: ignore[arg-type]
    with reporting(progress, "Screening") as report:
        return Hits.of(Screening.run(recipe, {"expression": matrix, "table": clinical, "symbols": symbols}, report))

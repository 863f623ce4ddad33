"""The ADA paper's Figure 1: survival by the risk groups of a signature and of a clinical classification."""

from typing import Any

import pandas as pd

from xtile_widget.core.errors import InputError, count_of
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.reports.common.drawing import JournalFigure
from xtile_widget.reports.common.group_curves import curves_figure
from xtile_widget.reports.common.style import DEFAULT_STYLE
from xtile_widget.reports.common.survival_panel import KeyRow, SurvivalPlot
from xtile_widget.signatures.validation.clinical import RISK_GROUPS
from xtile_widget.signatures.validation.joining import join_scores
from xtile_widget.work.recipes import CutRecipe

_COLOURS = ("#2f7ee6", "#1b9e77", "#e07b00", "#d6309b")


def risk_figure(groups: pd.Series, table: pd.DataFrame, *, bands: bool = False, **options: Any) -> JournalFigure:
    """The survival curves of the four groups from `signatures.risk_groups`.

    Parameters
    ----------
    groups : Series
        Those groups, by sample id.
    table : DataFrame
        The clinical table.
    bands : bool
        Draw 95% bands.
    **options
        `time` and `event`, and the others in `help(XTile)`.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.

    Examples
    --------
    >>> risk = xt.signatures.risk_groups(found.signature.score(new_expression), new_clinical["size"] > 2)
    >>> figure = xt.risk_figure(risk, new_clinical, time="years", event="relapse")
    """
    recipe = CutRecipe(marker="risk group", **options)
    if recipe.outcome is not None or not isinstance(groups, pd.Series) or not groups.dropna().isin(RISK_GROUPS).all():
        raise InputError("Give the result of signatures.risk_groups, the clinical table, and time= and event=.")
    frame, clinical, *_ = join_scores(groups, table, recipe.patient)
    ordered = pd.Categorical(frame.iloc[:, 0], RISK_GROUPS, ordered=True)
    cohort = recipe.apply(clinical.assign(**{"risk group": ordered}))
    rows = [KeyRow(RISK_GROUPS[code], _COLOURS[code]) for code in cohort.values.astype(int)]
    unmatched = len(groups) + len(table) - 2 * len(frame)
    reasons = [count_of(unmatched, "unmatched sample")] if unmatched else []
    if ungrouped := int(ordered.isna().sum()):
        reasons.append(f"{ungrouped:,} with no risk group")
    note = f"Excluded: {', '.join(reasons)}" if reasons else ""
    grouping = Grouping(cohort, tuple(cohort.values[:-1]))
    return curves_figure(SurvivalPlot.of(grouping, rows, DEFAULT_STYLE, bands, note), DEFAULT_STYLE)

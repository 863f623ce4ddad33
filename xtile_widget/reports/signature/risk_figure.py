"""The ADA paper's Figure 1: survival by a signature's call crossed with a clinical one."""

from typing import Any

import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.outcomes.survival import Survival
from xtile_widget.reports.common.drawing import JournalFigure, journal_figure
from xtile_widget.reports.common.survival_panel import NamedCurve, draw_curves
from xtile_widget.signatures.validation.clinical import RISK_GROUPS
from xtile_widget.signatures.validation.scores import join_scores
from xtile_widget.work.recipes import CutRecipe

_COLOURS = ("#2f7ee6", "#1b9e77", "#e07b00", "#d6309b")


def risk_figure(groups: pd.Series, table: pd.DataFrame, *, bands: bool = False, **options: Any) -> JournalFigure:
    """Kaplan-Meier curves of the four `signatures.risk_groups`. `options` are `XTile`'s, such as time and event."""
    recipe = CutRecipe(marker="risk group", **options)
    if recipe.outcome is not None or not isinstance(groups, pd.Series) or not groups.dropna().isin(RISK_GROUPS).all():
        raise InputError("Give the result of signatures.risk_groups, the clinical table, and time= and event=.")
    frame, clinical, _ = join_scores(groups, table, recipe.patient)
    ordered = pd.Categorical(frame.iloc[:, 0], RISK_GROUPS, ordered=True)
    cohort = recipe.apply(clinical.assign(**{"risk group": ordered}))
    assert isinstance(cohort.outcome, Survival)
    codes = cohort.values.astype(int)
    curves = [
        NamedCurve(curve, RISK_GROUPS[codes[group]], RISK_GROUPS[codes[group]], _COLOURS[codes[group]])
        for group, curve, *_ in Grouping(cohort, tuple(cohort.values[:-1])).curves
    ]
    with journal_figure(figsize=(4.6, 3.4)) as figure:
        axes = figure.add_axes((0.33, 0.38, 0.63, 0.58))
        draw_curves(axes, curves, cohort.outcome.time_title, bands, indent=0.5)
        axes.set_ylabel(cohort.outcome.axis_title)
    return figure

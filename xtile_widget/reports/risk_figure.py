"""The ADA paper's Figure 1: survival by a signature's call crossed with a clinical one."""

from typing import Any

import numpy as np
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.cutpoints.cohort import read_cohort
from xtile_widget.cutpoints.curves import Curve
from xtile_widget.cutpoints.endpoint import Settings
from xtile_widget.reports.drawing import JournalFigure, journal_style
from xtile_widget.reports.shapes import outcome_title
from xtile_widget.reports.survival_panel import NamedCurve, draw_curves
from xtile_widget.signatures.clinical import RISK_GROUPS
from xtile_widget.signatures.validation import join_scores

_COLOURS = ("#2f7ee6", "#1b9e77", "#e07b00", "#d6309b")


def risk_figure(groups: pd.Series, table: pd.DataFrame, *, bands: bool = False, **options: Any) -> JournalFigure:
    """Kaplan-Meier curves of the four `signatures.risk_groups`. `options` are `XTile`'s, such as time and event."""
    settings = Settings(**options)
    if settings.outcome is not None or not isinstance(groups, pd.Series) or not groups.dropna().isin(RISK_GROUPS).all():
        raise InputError("Give the result of signatures.risk_groups, the clinical table, and time= and event=.")
    frame, clinical, _ = join_scores(groups, table, settings.patient)
    ordered = pd.Categorical(frame.iloc[:, 0], RISK_GROUPS, ordered=True)
    cohort = read_cohort(clinical.assign(**{"risk group": ordered}), "risk group", settings)
    patients, codes = cohort.patients.take(np.arange(cohort.n)[cohort.by_response]), cohort.marker[cohort.by_response]
    curves = []
    for code in cohort.values.astype(int):
        members = patients.take(codes == code)
        curve = Curve.fit(members.response, members.status, cohort.endpoint.competing_reading is not None)
        curves.append(NamedCurve(curve, RISK_GROUPS[code], RISK_GROUPS[code], _COLOURS[code]))
    with journal_style():
        figure = JournalFigure(figsize=(4.6, 3.4))
        axes = figure.add_axes((0.33, 0.38, 0.63, 0.58))
        draw_curves(axes, curves, cohort.endpoint.time_label, bands, indent=0.5)
        axes.set_ylabel(outcome_title(cohort))
    return figure

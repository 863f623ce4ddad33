"""The marker as a linear term and as a restricted cubic spline, compared with the groups."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.regression import Z_95
from xtile_widget.core.results import format_p
from xtile_widget.core.splines import spline_terms
from xtile_widget.cutpoints.causes import cause_sentences
from xtile_widget.cutpoints.division import DivisionResult
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.inference.shape import Shape

_KNOT_QUANTILES = (0.05, 0.35, 0.65, 0.95)


@dataclass(frozen=True, repr=False, eq=False)
class ContinuousFits(DivisionResult):
    """`curves` has each model's log hazard ratio, or difference in mean, against the marker's median."""

    section = "Is a cut-point needed?"

    shape: Shape
    models: pd.DataFrame
    curves: pd.DataFrame
    knots: tuple[float, ...]
    p_nonlinear: float

    def sentences(self) -> list[str]:
        nonlinearity = (
            f"Test of the spline against the linear term: P = {format_p(self.p_nonlinear)}."
            if self.knots
            else "No spline could be fitted: the marker has too few distinct or too extreme values, or too few events."
        )
        return [
            self.shape.verdict,
            nonlinearity,
            "The AIC is relative to the model without the marker, and lower is better. Each cut-point counts as one "
            "parameter, which still favours the groups.",
            *cause_sentences(self.division),
            *self.division.notes,
        ]

    def methods(self) -> list[str]:
        spline = f" and as a restricted cubic spline with {len(self.knots)} knots" if self.knots else ""
        return [f"The marker was also fitted as a linear term{spline}.", *self.shape.methods()]

    def to_frame(self) -> pd.DataFrame:
        return self.models.copy()

    def readable_frame(self) -> pd.DataFrame:
        models = self.models
        columns = {
            "Parameters": models["parameters"],
            "Likelihood ratio χ²": models["likelihood_ratio"].map("{:.1f}".format),
            "AIC": models["aic"].map("{:.1f}".format),
            "P": ["see the corrected P" if np.isnan(p) else format_p(p) for p in models["p"]],
        }
        return pd.DataFrame(columns).rename_axis("Model")


def fit_continuous(grouping: Grouping, shape: Shape) -> ContinuousFits:
    from scipy.special import chdtrc

    cohort, marker = grouping.cohort, grouping.cohort.marker
    knots = np.unique(np.quantile(marker, _KNOT_QUANTILES))
    if knots.size < 3 and cohort.values.size >= 10:
        # A mostly constant marker, such as a count, takes its knots from its distinct values.
        knots = np.quantile(cohort.values, _KNOT_QUANTILES)
    has_spline = 3 <= knots.size <= cohort.values.size
    ends = np.quantile(marker, [0.01, 0.99])
    grid = np.linspace(min(ends[0], grouping.cuts[0]), max(ends[1], cohort.values[grouping.places[-1]]), 200)
    points = np.append(grid, np.quantile(marker, 0.5, method="lower"))

    designs = {"linear": (marker[:, None], points[:, None])}
    if has_spline:
        designs["spline"] = (spline_terms(marker, knots), spline_terms(points, knots))
    at_points = np.column_stack([points > cut for cut in grouping.cuts]).astype(float)
    at_points[:, :-1] -= at_points[:, 1:]
    designs["groups"] = (grouping.terms().to_numpy(), at_points)

    rows, curves = {}, {}
    for name, (design, at_points) in designs.items():
        try:
            fit = cohort.outcome.fit_marker(
                cohort.patients,
                pd.DataFrame(design, columns=[f"The {name} term {at + 1}" for at in range(design.shape[1])]),
            )
        except InputError:
            if name == "linear":
                raise
            continue
        if np.isnan(fit.coefficients).any():
            if name == "linear":
                raise InputError(
                    f"The marker {quote(cohort.scale.name)} puts the events in perfect order, so its hazard ratio "
                    "has no finite estimate. There are too few events to compare models."
                )
            continue
        terms = design.shape[1]
        parameters, p = (
            (2 * terms, np.nan)
            if name == "groups" and not grouping.division.is_fixed
            else (terms, chdtrc(terms, fit.likelihood_ratio))
        )
        rows[name] = (parameters, fit.likelihood_ratio, 2 * parameters - fit.likelihood_ratio, p)
        contrast = at_points[:-1] - at_points[-1]
        curves[name] = contrast @ fit.coefficients
        if name == "spline":
            margin = Z_95 * np.sqrt(np.einsum("ij,jk,ik->i", contrast, fit.covariance, contrast))
            curves |= {"spline_lower": curves[name] - margin, "spline_upper": curves[name] + margin}
    models = pd.DataFrame.from_dict(rows, "index", columns=["parameters", "likelihood_ratio", "aic", "p"])
    has_spline = "spline" in rows
    gain = max(rows["spline"][1] - rows["linear"][1], 0) if has_spline else np.nan
    return ContinuousFits(
        division=grouping.division,
        shape=shape,
        models=models.rename_axis("model"),
        curves=pd.DataFrame(curves, pd.Index(grid, name=cohort.scale.name)),
        knots=tuple(knots.tolist()) if has_spline else (),
        p_nonlinear=float(chdtrc(knots.size - 2, gain)),
    )

"""A study's figures, by name."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from xtile_widget.core.errors import InputError, quote
from xtile_widget.reports.common.style import DEFAULT_STYLE, FigureStyle
from xtile_widget.work.study import StudyWork

if TYPE_CHECKING:
    from xtile_widget.reports.common.drawing import JournalFigure

FIGURES = {
    "flow": "Flow of patients",
    "triangles": "The markers' cut-points",
    "forest": "The multivariable model",
    "score": "The score and its risk groups",
    "training": "Risk groups in the training set",
    "validation": "Risk groups in the validation set",
    "calibration": "Predicted and observed",
}


def available(study: StudyWork) -> list[str]:
    return [name for name in FIGURES if name != "validation" or study.sets.validation is not None]


def study_figure(study: StudyWork, name: str, style: FigureStyle = DEFAULT_STYLE) -> "JournalFigure":
    """The style's `names` are those of the risk groups."""
    from xtile_widget.reports.study.drawings import calibration, flow, forest, groups

    drawings: dict[str, Callable[[StudyWork, FigureStyle], JournalFigure]] = {
        "flow": flow.flow_figure,
        "triangles": groups.triangles_figure,
        "forest": forest.forest_figure,
        "score": groups.score_figure,
        "training": partial(groups.risk_curves_figure, set="training"),
        "validation": partial(groups.risk_curves_figure, set="validation"),
        "calibration": calibration.calibration_figure,
    }
    return drawings[_checked(study, name)](study, style)


def caption(study: StudyWork, name: str) -> str:
    outcome, is_validated = study.sets.training.outcome, study.sets.validation is not None
    curves = "Cumulative incidence" if study.risk_score.is_incidence else "Kaplan-Meier curves"
    return {
        "flow": "The rows that were excluded, and the patients who were analysed.",
        "triangles": f"The {outcome.statistic_name} at each pair of cut-points of each marker in the training set. "
        "Single cut-points lie on the hypotenuse and in the strip, and the ring marks those that were used. Each "
        "triangle has its own colour scale. The corrected P value allows for any search, and the Holm-adjusted "
        "P value also allows for the number of markers.",
        "forest": f"The multivariable {outcome.words.model} model in the training set, with 95% intervals.",
        "score": f"(A) The {outcome.statistic_name} at each pair of cut-points of the score in the training set; the "
        "ring marks those of the risk groups. The statistic is optimistic, because the "
        "score was fitted on these patients. (B) The score.",
        "training": f"{curves} of the risk groups in the training set; marks show censoring. The cut-points, the score "
        "and the groups were all chosen on these patients, so the curves lie too far apart, and no P is given.",
        "validation": f"{curves} of the risk groups in the validation set; marks show censoring. The cut-points, the "
        "score and the groups are the training set's.",
        "calibration": "Each risk group's mean prediction against what was observed, "
        + ("in the validation set, with 95% intervals." if is_validated else "in the patients of the model's fit.")
        + " On the diagonal they agree.",
    }[_checked(study, name)]


def _checked(study: StudyWork, name: str) -> str:
    names = available(study)
    if name not in names:
        raise InputError(f"This study has no figure {quote(name)}. It has {', '.join(map(quote, names))}.")
    return name

"""The report on a study, in the order of a paper's results. It holds counts and estimates, and no patient's row."""

from xtile_widget.core.errors import count_of
from xtile_widget.reports.common.document import Document, Part, Picture
from xtile_widget.reports.common.record import closing_sections
from xtile_widget.reports.common.remark import ARE_THEY_USUAL, FOLLOW_UP_ONLY, Covered
from xtile_widget.reports.common.style import DEFAULT_STYLE, FigureStyle
from xtile_widget.reports.study.figures import available, caption, study_figure
from xtile_widget.reports.study.methods import methods_paragraphs
from xtile_widget.studies.description import BASELINE_METHODS
from xtile_widget.studies.models import Models
from xtile_widget.work.study import StudyWork

_OPTIMISTIC = (
    "In the training set. These figures are optimistic, and have no P value or interval, because the score and its "
    "groups were made on these patients."
)


def study_report(study: StudyWork, style: FigureStyle = DEFAULT_STYLE) -> Document:
    names, is_validated = available(study), study.test.validation is not None

    def picture(name: str) -> Picture | None:
        return Picture(study_figure(study, name, style), caption(study, name)) if name in names else None

    models = [study.models(name) for name in study.sets.named]
    accuracies = [study.accuracy(name) for name in reversed(study.sets.named)]
    calibration = study.calibration()
    sections: dict[str, list[Part | None]] = {
        "Result": [
            *study.test.sentences()[1:],
            f"{accuracies[0].sentences()[0]}.",
            *study.cautions,
            *study.multiplicity_sentences(),
        ],
        "Patients": [*_patients(study), picture("flow")],
        "Baseline": _baseline(study),
        "Cut-points": [study.cutting, picture("triangles")],
        "Models": [models[0], picture("forest"), *models[1:]],
        "The score": [study.risk_score, picture("score")],
        "Risk groups": [
            _renaming(study, style),
            _OPTIMISTIC,
            study.test.found.division.without_inference(_OPTIMISTIC).readable_frame(),
            picture("training"),
            *_validation_groups(study),
            picture("validation"),
        ],
        "Accuracy": [*accuracies],
        "Predicted and observed": [calibration, picture("calibration")] if len(calibration.table) else [],
        **closing_sections(
            study, methods_paragraphs(study, models), _remark_items(study, models, is_validated), study.code()
        ),
    }
    return Document(f"A risk score for {study.subject}", f"{study.test.headline}.", sections)


def _patients(study: StudyWork) -> list[Part]:
    first, second = study.sets.first, study.sets.validation
    if second is None or not study.sets.is_separate:
        return [*first.base.description]
    return ["The training cohort:", *first.base.description, "The validation cohort:", *second.base.description]


def _baseline(study: StudyWork) -> list[Part | None]:
    by_set, by_group, unit = study.baseline(), study.baseline("risk group"), study.recipe.time_unit
    described = "all patients"
    if study.sets.validation is not None:
        described = "the training cohort" if study.sets.is_separate else "both sets together"
    return [
        f"The patients{' by set' if study.sets.validation else ''}. Median follow-up is by the reverse Kaplan-Meier "
        f"method{f', in {unit}' if unit else ''}.",
        by_set,
        f"By risk group, for {described}. The score's own variables have no P, since they made the groups.",
        by_group,
        BASELINE_METHODS if "P" in by_set or "P" in by_group else None,
    ]


def _renaming(study: StudyWork, style: FigureStyle) -> str | None:
    usual = study.test.found.names
    return f"The figures call the {', '.join(usual)} groups {', '.join(style.named(usual))}." if style.names else None


def _validation_groups(study: StudyWork) -> list[Part]:
    if study.test.validation is None:
        return []
    division, patients = study.test.validation.validation, count_of(study.test.validation.tested.cohort.n, "patient")
    sentences = [f"In the validation set of {patients}, at the training set's cut-points.", f"{study.test.headline}."]
    return [" ".join([*sentences, *division.further_results()]), division.readable_frame()]


def _remark_items(study: StudyWork, models: list[Models], is_validated: bool) -> dict[int, Covered]:
    is_checked = any(each.multivariable["p_proportional"].notna().any() for each in models)
    checks = {"Models": is_checked, "Risk groups": is_validated, "Accuracy": is_validated}
    lacking = [
        "sensitivity analyses",
        *([] if is_checked else ["a check of proportional hazards"]),
        *([] if study.sets.is_separate else ["validation in a separate cohort"]),
    ]
    covered = {
        6: Covered(["Baseline"], FOLLOW_UP_ONLY),
        12: Covered(["Patients", "Baseline"], "Patients who never entered the table"),
        13: Covered(["Patients", "Baseline"], "Any of these that the study did not use"),
        15: Covered(["Models", "Risk groups"], "Each marker's own curves"),
        18: Covered([name for name, is_done in checks.items() if is_done], "; ".join(lacking).capitalize()),
    }
    if study.recipe.covariates or study.recipe.compare_with is not None:
        covered[14] = Covered(["Baseline"], "The same for each marker; the table is by risk group")
    if len(study.variables) > 1:
        covered |= {16: Covered(["Models"]), 17: Covered(["Models"], ARE_THEY_USUAL)}
    return covered

"""The Methods of a study: its patients, its cut-points, its model, and how the score was tested."""

from collections.abc import Sequence

from xtile_widget.core.messages import joined
from xtile_widget.cutpoints.limits import limits_text
from xtile_widget.reports.common.record import cohort_sentences, version_sentence
from xtile_widget.studies.models import Models
from xtile_widget.work.study import StudyWork


def methods_paragraphs(study: StudyWork, models: Sequence[Models]) -> list[str]:
    """`models` are those that the report shows."""
    calibration = study.calibration()
    testing = [
        *study.test.methods(),
        *study.accuracy().methods(),
        *(calibration.methods() if len(calibration.table) else []),
        *study.multiplicity_sentences(),
        version_sentence(),
    ]
    paragraphs = _patient_sentences(study), _cut_sentences(study), _model_sentences(study, models), testing
    return [joined(dict.fromkeys(sentences)) for sentences in paragraphs if sentences]


def _patient_sentences(study: StudyWork) -> list[str]:
    second = study.sets.validation if study.sets.is_separate else None
    return cohort_sentences(study.sets.first.base, None if second is None else second.base)


def _cut_sentences(study: StudyWork) -> list[str]:
    outcome, limits = study.sets.training.outcome, study.test.found.limits
    has_multipliers = any(test.method == "multipliers" for test in study.tests)
    return [
        f"Each search for cut-points followed X-tile [Camp 2004]. It used the training set's {outcome.statistic_name} "
        f"statistic for {outcome.subject}, and needed {limits_text(limits)} in each group.",
        *study.cutting.methods(),
        *(
            ["The Monte Carlo replicates under the null hypothesis used normal multipliers [Lin 1993]."]
            if has_multipliers
            else []
        ),
    ]


def _model_sentences(study: StudyWork, models: Sequence[Models]) -> list[str]:
    # Training patients' risk groups are given no test.
    sentences = [each for each in study.sets.training.outcome.methods() if models[1:] or "[Gray 1988]" not in each]
    if len(study.variables) > 1:
        sentences.append("Each variable was fitted alone and then with all the others; none was selected or dropped.")
    sentences += study.term_methods()
    if any(each.multivariable["p_proportional"].notna().any() for each in models):
        sentences.append("Proportional hazards were checked by the Grambsch-Therneau test [Grambsch 1994].")
    sentences.append(
        "The risk score is the sum of a patient's terms in the model that was fitted to the training set. It was "
        f"categorised into {study.test.found.count} risk groups where the statistic was largest in that set."
    )
    return sentences

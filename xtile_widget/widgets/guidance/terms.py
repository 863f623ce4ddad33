"""One line on each term that the screens use."""

import ipywidgets as ipw

from xtile_widget.core.results import html_text
from xtile_widget.widgets.common.parts import styled

_FOLLOW_UP = {
    "Time": "How long each patient was followed, or the date when they were last seen.",
    "Event": "The column that says whether the patient died or relapsed at that time.",
    "Censored": "Follow-up ended without the event. A tick on a curve marks such a patient.",
    "Competing": "An event that rules out the event of interest, such as death from another cause.",
}
_SMALLEST_GROUP = {"Smallest group": "Every group must hold at least this proportion of the patients."}
_STRATA = {"Stratify by": "Patients are compared only with others of the same value, such as the same centre."}
_LINES = {"As linear terms": "A numeric covariate enters as a spline if that fits better, unless it is ticked."}
_HAZARD_RATIO = {"Hazard ratio": "The rate of events in one group relative to another: 2 means twice the rate."}
_CORRECTED_P = {
    "Corrected P": "The P value that allows for trying every cut-point. Report it, or q for a marker from a screen."
}
_ACCURACY = {
    "AUC": "How often a patient with the outcome scores higher than one without. 0.5 is chance and 1 is perfect.",
    "C-index": "How often the patient with the higher score has the event first. 0.5 is chance and 1 is perfect.",
}
_GENE_FILES = {
    "Expression file": "One value for each gene in each sample, with the genes in rows or in columns.",
    "Clinical file": "One row for each sample, with its id and its outcome.",
}

CUT_FORM = {"Marker": "The measurement to cut into groups.", **_FOLLOW_UP, **_SMALLEST_GROUP, **_STRATA, **_LINES}
STUDY_FORM = {
    **_FOLLOW_UP,
    "Marker": "A measurement that is cut into groups before it enters the score.",
    "Covariates": "Variables that enter the score without being cut.",
    **_LINES,
    "Compare with": "An established predictor, such as stage, on which the score should improve.",
    "Validate on": "The patients who are kept aside to test the score.",
}
SCREEN_FORM = {**_GENE_FILES, **_FOLLOW_UP, **_SMALLEST_GROUP, **_STRATA, **_LINES}
SIGNATURE_FORM = {
    **_GENE_FILES,
    **_FOLLOW_UP,
    "Adjust for": "Variables that the genes must add to, such as size.",
    **_LINES,
}
VALIDATION_FORM = {
    **_GENE_FILES,
    **_FOLLOW_UP,
    "Added value over": "Clinical variables that the signature should improve on.",
    **_LINES,
}

CUT_RESULT = {
    **_CORRECTED_P,
    "The triangle": "Each point is a pair of cut-points. Point to preview; click or use the arrow keys to pin.",
    "Its colours": "Brighter is a larger difference between the groups. The bar below says which colour fares worse.",
    "Grey points": "These cut-points leave too small a group.",
    "White lines": "They enclose the cut-points that are significant after correction.",
    "The strip": "The single cut-points, which also lie on the triangle's long edge.",
    "Censored": _FOLLOW_UP["Censored"],
    "At risk": "The patients who are still followed, and free of the event, at that time.",
    **_HAZARD_RATIO,
    "Corrected hazard ratio": "It allows for the search for cut-points. An uncorrected one overstates the effect.",
    "Permutations, replicates": "Simulations of a marker with no effect. P is how often its best result is as large.",
    "U-shape": "The middle group fares better, or worse, than both ends.",
    "Threshold effect": "A step in risk at a cut-point, beyond what a smooth curve explains.",
    "Prespecified": "The cut-point was chosen before these data were seen, so its P value needs no correction.",
}
STUDY_RESULT = {
    "Training set": "The patients in whom the cut-points and the score were found. Their results are optimistic.",
    "Validation set": "Other patients, in whom the finished score is tested once.",
    **_HAZARD_RATIO,
    **_ACCURACY,
    "Calibration": "Whether the predicted risks match what happened.",
}
SCREEN_RESULT = {
    "q": "P, allowing for the number of markers. Of those with q < 0.05, about 5% at most are expected to be false.",
    "Corrected P": "One marker's P value, which allows for trying every cut-point.",
    **_HAZARD_RATIO,
    "One-step ratio": "An approximation of the hazard ratio. Open the marker for the one to report.",
    "U-shape": "The middle group fares better, or worse, than both ends.",
    "The plot": "Each dot is a marker. Higher is more significant, and further from the middle is a larger effect.",
}
SIGNATURE_RESULT = {
    "Nested": "Estimated in patients who had no part in choosing the genes. This is the estimate to report.",
    **_ACCURACY,
    "SE": "The standard error: how far the estimate might move with other patients.",
    "Permutations": "The search is repeated on permuted outcomes. P is how often chance does as well.",
    "The grid": "Each cell is a rule for choosing genes. Point to preview; click or use the arrow keys to pin.",
    "Tuned cell": "The rule that the search chose, in a white box. Its own accuracy is optimistic.",
    "Outer folds": "The parts of the cohort that are held out in turn, for the nested estimate.",
    "Out-of-fold score": "A patient's score from a signature that was fitted without them.",
}
VALIDATION_RESULT = {
    **_ACCURACY,
    **_HAZARD_RATIO,
    "Random sets": "Signatures of as many genes, drawn at random. Many of them predict outcome too.",
}


def glossary(terms: dict[str, str]) -> ipw.HTML:
    """The browser opens and closes it, by pointer or by keyboard."""
    lines = "".join(f"<dt>{term}</dt><dd>{html_text(meaning)}</dd>" for term, meaning in terms.items())
    return styled(ipw.HTML(f"<details><summary>Explain the terms</summary><dl>{lines}</dl></details>"), "xt-terms")

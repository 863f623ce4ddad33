"""One line on each term that the screens use."""

import ipywidgets as ipw

from xtile_widget.core.results import html_text
from xtile_widget.widgets.common.parts import styled

_FOLLOW_UP = {
    "Time": "How long each patient was followed, or the date when they were last seen.",
    "Event": "The column that says whether the patient died or relapsed at that time.",
    "Censored": "Follow-up ended without the event. A tick on a curve marks such a patient.",
    "Competing": "Something that rules out the event, such as death from another cause.",
}
_SMALLEST_GROUP = {"Smallest group": "No cut may leave a group with less than this share of the patients."}
_STRATA = {"Stratify by": "Patients are compared only with others of the same value, such as the same centre."}
_LINES = {"As linear terms": "A numeric covariate gets a curve (a spline) if that fits better, unless it is ticked."}
_HAZARD_RATIO = {"Hazard ratio": "How fast events occur in one group against another: 2 is twice as fast."}
_CORRECTED_P = {
    "Corrected P": "It allows for having tried every cut. Report it, or q if the marker came from a screen."
}
_ACCURACY = {
    "AUC": "How often a patient with the outcome scores higher than one without. 0.5 is chance and 1 is perfect.",
    "C": "How often the patient with the higher score has the event first. 0.5 is chance and 1 is perfect.",
}
_GENE_FILES = {
    "Expression file": "One value for each gene in each sample, with the genes in rows or in columns.",
    "Clinical file": "One row for each sample, with its id and its outcome.",
}

CUT_FORM = {"Marker": "The measurement to cut into groups.", **_FOLLOW_UP, **_SMALLEST_GROUP, **_STRATA, **_LINES}
STUDY_FORM = {
    **_FOLLOW_UP,
    "Marker": "A measurement that is cut into groups before it enters the score.",
    "Covariates": "Variables that enter the score uncut.",
    **_LINES,
    "Compare with": "An established predictor, such as stage, for the score to beat.",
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
    "The triangle": "Each point is a pair of cuts. Point at one to preview it; click or use the arrow keys to pin it.",
    "Its colours": "Brighter is a larger difference between the groups. The bar below says which colour fares worse.",
    "Grey points": "These cuts leave too small a group.",
    "White lines": "They enclose the cuts that are significant after correction.",
    "The strip": "The single cuts, which also lie on the triangle's long edge.",
    "Censored": _FOLLOW_UP["Censored"],
    "At risk": "The patients who are still followed, and free of the event, at that time.",
    **_HAZARD_RATIO,
    "Plain and corrected": "A plain ratio at a searched cut is too extreme. The corrected one allows for the search.",
    "Permutations, multiplier draws": "Ways to imitate a useless marker. P is how often that does as well.",
    "A U": "The middle group fares better, or worse, than both ends.",
    "P for a jump": "Whether risk steps at a cut, beyond what a smooth curve explains.",
    "Fixed in advance": "The cut was chosen before seeing these patients, so its P needs no correction.",
}
STUDY_RESULT = {
    "Training set": "The patients in whom the cuts and the score were found. Their figures are optimistic.",
    "Validation set": "Other patients, in whom the finished score is tested once.",
    **_HAZARD_RATIO,
    **_ACCURACY,
    "Calibration": "Whether the predicted risks match what happened.",
}
SCREEN_RESULT = {
    "q": "P, allowing for the number of markers. Of those with q < 0.05, about 5% at most are expected to be false.",
    "Corrected P": "One marker's P value, which allows for having tried every cut.",
    **_HAZARD_RATIO,
    "One-step ratio": "A quick guide to the hazard ratio. Open the marker for the one to report.",
    "U-shape": "The middle group fares better, or worse, than both ends.",
    "The plot": "Each dot is a marker. Higher is more significant, and further from the middle is a larger effect.",
}
SIGNATURE_RESULT = {
    "Nested": "ParsedTable on patients who had no part in choosing the genes. This is the figure to report.",
    **_ACCURACY,
    "SE": "The standard error: how far the figure might move with other patients.",
    "Permutations": "The search is repeated on shuffled outcomes. P is how often chance does as well.",
    "The grid": "Each cell is a rule for choosing genes. Point to preview; click or use the arrow keys to pin.",
    "Tuned cell": "The rule that the search chose, in a white box. Its own accuracy is optimistic.",
    "Outer folds": "The parts of the cohort that are left out in turn, to measure the nested figure.",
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

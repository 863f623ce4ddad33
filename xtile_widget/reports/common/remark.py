"""The REMARK checklist: where a report answers each item, and what only the author can supply."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd


class Covered(NamedTuple):
    """The headings that answer an item, and what they leave open."""

    sections: Sequence[str]
    left: str = ""


_ITEMS = (
    "The marker, the aims and any prior hypotheses",
    "The patients, their source and who was eligible",
    "Treatments, and how they were chosen",
    "The specimens and their storage",
    "The assay, and any blinding",
    "How and when cases were selected; follow-up",
    "Each endpoint's definition",
    "Every variable that was considered",
    "Why the sample has this size",
    "Statistical methods and missing data",
    "How the marker's values were handled and categorised",
    "The flow of patients, with numbers of events",
    "Age, sex, usual prognostic factors and the marker, with missing values",
    "How the marker is related to the usual prognostic factors",
    "The marker's univariable effect",
    "Effects in the multivariable model, with confidence intervals",
    "The marker's effect in a model with the usual prognostic factors",
    "Checks of assumptions, sensitivity and validation",
    "Interpretation and limitations",
    "Implications for research and practice",
)

REMARK_NOTE = (
    "REMARK [McShane 2005] lists 20 things that a paper on a prognostic marker should report. They are shortened here; "
    "a journal will want the full checklist."
)
IN_EVERY_REPORT = {
    8: Covered(["Settings"], "Any that were tried outside this work"),
    10: Covered(["Methods"], "Any analysis that was done elsewhere"),
    11: Covered(["Methods"]),
}
FOLLOW_UP_ONLY = "All but the median follow-up"
ARE_THEY_USUAL = "Whether the variables here include the usual factors"


def remark_table(covered: Mapping[int, Covered]) -> pd.DataFrame:
    rows = []
    for number, item in enumerate(_ITEMS, 1):
        sections, left = covered.get(number, Covered([]))
        rows.append((f"{number}. {item}", "; ".join(sections) or "No", (left or "Nothing") if sections else "All"))
    return pd.DataFrame(rows, columns=["Item", "In this report", "Left to the author"]).set_index("Item")

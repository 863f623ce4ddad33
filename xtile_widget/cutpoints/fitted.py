"""Scores that were fitted to an outcome. Cut in their own patients, they pass any test, even if made of noise."""

import re
from collections.abc import Container, Hashable, Iterable

from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Option
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.data.vocabulary.scores import FITTED_SCORES

FITTED_HERE = (
    "The score was fitted to these patients' outcomes, so its figures in them are optimistic and have no valid P. "
    "Test its cuts on patients whom the fit did not see."
)


def refuse_unexplained_scores(
    names: Iterable[Hashable], options: CutOptions, columns: Container[Hashable] = ()
) -> None:
    """The table's `columns` show whether a study made it, and with it a column of groups for each marker."""
    is_from_study = "risk_score" in columns and "set" in columns
    for name in names if options.fitted_on is None else ():
        letters, marker = re.sub(r"[\W_]", "", str(name)).casefold(), str(name).removesuffix("_group")
        if any(word in letters for word in FITTED_SCORES) or (
            is_from_study and marker != str(name) and marker in columns
        ):
            raise InputError(
                f"Was {quote(name)} fitted to the outcomes of these patients, as a Cox model's or a nomogram's score "
                "is? No P value on them would then be valid. If so, choose ",
                Option("fitted_on", "these"),
                ". If it was published or made on other patients, choose ",
                Option("fitted_on", "others"),
                ".",
                asks="fitted_on",
            )


def refuse_fitted_among_many(names: Iterable[Hashable], options: CutOptions, columns: Container[Hashable] = ()) -> None:
    refuse_unexplained_scores(names, options, columns)
    if options.fitted_on == "these":
        raise InputError(
            "A score that was fitted on these patients has no place here, since its results would be optimistic. Leave "
            "it out, or give the variables that it was made of.",
            asks="fitted_on",
        )

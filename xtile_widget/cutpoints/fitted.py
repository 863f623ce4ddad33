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


def is_table_of_a_study(columns: Container[Hashable]) -> bool:
    """Whether a table has the columns that `study.groups()` adds."""
    return "risk_score" in columns and "set" in columns


def _may_be_fitted(name: Hashable, columns: Container[Hashable]) -> bool:
    """It is named like a score, or holds the groups into which a study cut a marker."""
    letters, marker = re.sub(r"[\W_]", "", str(name)).casefold(), str(name).removesuffix("_group")
    is_group_of_a_study = is_table_of_a_study(columns) and marker != str(name) and marker in columns
    return is_group_of_a_study or any(word in letters for word in FITTED_SCORES)


def refuse_unexplained_scores(
    names: Iterable[Hashable], options: CutOptions, columns: Container[Hashable] = ()
) -> None:
    """`columns` are all those of the table."""
    for name in names if options.fitted_on is None else ():
        if _may_be_fitted(name, columns):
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

"""Questions about scores and groups that were fitted to the outcome, and so pass any test in the same patients."""

import re
from collections.abc import Hashable, Iterable

import pandas as pd

from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Option
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.scale import GROUP_NAMES
from xtile_widget.data.columns import get_column
from xtile_widget.data.vocabulary.scores import FITTED_SCORES

FITTED_HERE = (
    "The score was fitted to these patients' outcomes, so estimates in them are optimistic and have no valid P value. "
    "Test its cut-points in patients who were not used to fit it."
)

# The names of the columns that this package adds to exported tables. A name that is taken gets the suffix "_new".
_GROUPS, _SETS = re.compile(r".+_group(_new)*"), re.compile(r"set(_new)*")


def is_named_like_a_score(name: Hashable, options: CutOptions) -> bool:
    """Whether its name, or that of a column from which it is derived, suggests a fitted score."""
    formulas = options.for_columns(name).derive if options.derive else ()  # A screen asks this of every marker.
    sources = (column for formula in formulas for column in formula.columns)
    spellings = [re.sub(r"[\W_]", "", str(each)).casefold() for each in (name, *sources)]
    return any(word in letters for letters in spellings for word in FITTED_SCORES)


def is_named_like_groups(name: Hashable) -> bool:
    return _GROUPS.fullmatch(str(name)) is not None


def refuse_unexplained_scores(names: Iterable[Hashable], options: CutOptions) -> None:
    for name in names if options.fitted_on is None else ():
        if is_named_like_a_score(name, options):
            raise InputError(
                f"Was {quote(name)} fitted to the outcomes of these patients, as a Cox model's or a nomogram's score "
                "is? No P value on them would then be valid. If so, choose ",
                Option("fitted_on", "these"),
                ". If it was published or made on other patients, choose ",
                Option("fitted_on", "others"),
                ".",
                asks="fitted_on",
            )


def refuse_fitted_among_many(names: Iterable[Hashable], options: CutOptions) -> None:
    refuse_unexplained_scores(names, options)
    refuse_fitted_here(options)


def refuse_fitted_here(options: CutOptions) -> None:
    if options.fitted_on == "these":
        raise InputError(
            "A score or groups that were fitted on these patients cannot be used here, since the results would be "
            "optimistic. Give the variables from which they were made to a study, or analyse only other patients.",
            asks="fitted_on",
        )


def _may_be_searched(analysed: pd.DataFrame, name: Hashable) -> bool:
    groups = get_column(analysed, name, "grouping")
    has_group = groups.notna().to_numpy()
    # An export puts its column of sets after its groups. One that follows other groups may not belong to these.
    later = analysed.columns[analysed.columns.get_indexer_for([name])[0] + 1 :]
    following = next((each for each in later if _SETS.fullmatch(str(each)) or is_named_like_groups(each)), None)
    if following is not None and get_column(analysed, following, "set")[has_group].isin(["validation"]).all():
        return False
    return bool(groups[has_group].isin(GROUP_NAMES[4]).all())


def refuse_searched_groups(analysed: pd.DataFrame, names: Iterable[Hashable], options: CutOptions) -> None:
    """Ask about a column that looks like exported groups, unless all its rows belong to a validation set."""
    for name in names if options.fitted_on is None else ():
        if is_named_like_groups(name) and name in analysed.columns and _may_be_searched(analysed, name):
            raise InputError(
                f"Were the groups in {quote(name)} chosen on the outcomes of these patients, as by a search for "
                "cut-points? A P value on them is then not valid, so analyse the marker itself. If the cut-points were "
                "prespecified or came from other patients, such as a training set that is excluded here, choose ",
                Option("fitted_on", "others"),
                ".",
                asks="fitted_on",
            )

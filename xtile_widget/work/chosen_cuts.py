"""A study's cut-points that the analyst selected must not be tested on the patients who were inspected for them."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from xtile_widget.core.errors import InputError, count_of, list_all, quote
from xtile_widget.core.messages import Option
from xtile_widget.cutpoints.inference.overlap import refuse_shared_patients
from xtile_widget.cutpoints.scale import Scale
from xtile_widget.studies.options import StudyOptions
from xtile_widget.studies.sets import Sets
from xtile_widget.work.cut.search import CutPointSearch
from xtile_widget.work.log import Log, Run
from xtile_widget.work.membership import TRAINING


def check_cuts(searches: Mapping[Hashable, CutPointSearch], sets: Sets, log: Log) -> list[str]:
    """Refuse cut-points whose history contradicts their rule, and return what had to be assumed of that history."""
    assumed = []
    for marker, search in searches.items():
        _refuse_relabelled(marker, search, sets.options, log)
        assumed += _check_independence(marker, search.cohort.scale, sets, log)
    return assumed


def _check_independence(marker: Hashable, scale: Scale, sets: Sets, log: Log) -> list[str]:
    """Refuse validation patients whom the analyst saw, or say that this could not be checked.

    The analyst saw the training sets of the first study that used these cut-points, and of the one on show before it.
    """
    recipe = sets.options
    cuts, studies = _values(recipe, "chosen", marker, scale), _studies_of(marker, log)
    if not cuts or sets.validation is None or sets.is_separate:
        return []
    first = next((at for at, run in enumerate(studies) if _values(run.recipe, "chosen", marker, scale) == cuts), None)
    shown = studies[-1:] if first is None else studies[max(first - 1, 0) : first + 1]
    is_seen = np.zeros(sets.validation.n, bool)
    for run in shown:
        if run.membership is not None:
            is_seen |= run.membership.codes[sets.validation.rows] == TRAINING
    if is_seen.any():
        raise _not_independent(marker, recipe, f"{is_seen.sum():,} of the {count_of(is_seen.size, 'patient')}")
    if any(run.membership is None for run in shown):
        if recipe.ratio is not None:  # A random split of another table is another split.
            raise InputError(
                f"The cut-points of {quote(marker)} were selected after inspecting an earlier version of the table, "
                "whose training patients may now be in the validation set. Use that version, or let the search "
                "cut this marker."
            )
        return [
            f"The cut-points of {marker} were selected on an earlier version of the table, whose training set cannot "
            "be traced. It was assumed that no validation patient was in it."
        ]
    return []


def refuse_inspected_table(sets: Sets, before: Sets) -> None:
    """Refuse selected cut-points of another table's study, if it was trained on these validation patients."""
    recipe = sets.options
    for marker in recipe.markers:
        chosen = recipe.setting("chosen", marker)
        if sets.validation is not None and chosen and before.options.setting("chosen", marker) == chosen:
            try:
                refuse_shared_patients(before.training.cohort_of(marker), sets.validation.cohort_of(marker))
            except InputError:
                raise _not_independent(marker, recipe, "some of the patients") from None


def _refuse_relabelled(marker: Hashable, search: CutPointSearch, recipe: StudyOptions, log: Log) -> None:
    """Cut-points are not prespecified if an earlier study of these patients selected them or searched for them."""
    scale = search.cohort.scale
    if not (cuts := _values(recipe, "fixed", marker, scale)) or recipe.setting("chosen", marker):
        return
    for earlier in (run.recipe for run in _studies_of(marker, log)):
        chosen, fixed = (_values(earlier, rule, marker, scale) for rule in ("chosen", "fixed"))
        if fixed == cuts and not chosen:
            return
        is_searched = not chosen and not fixed and len(cuts) <= search.most_cuts
        if chosen == cuts or (is_searched and search.best_grouping(len(cuts)).cuts == cuts):
            how = "after inspecting the data" if chosen else "by the search"
            raise InputError(
                f"In an earlier study of these patients, {quote(marker)} was cut at "
                f"{list_all(recipe.setting('fixed', marker))} {how}, so that "
                "cannot now count as prespecified. Give it under ",
                Option("chosen"),
                ", or let the search cut this marker.",
            )


def _studies_of(marker: Hashable, log: Log) -> list[Run]:
    name = str(marker).casefold()
    return [
        run
        for run in log.history
        if isinstance(run.recipe, StudyOptions) and name in (str(each).casefold() for each in run.recipe.markers)
    ]


def _values(recipe: Any, rule: str, marker: Hashable, scale: Scale) -> tuple[object, ...]:
    """So that 20, 20.0 and "20" are one cut-point."""
    cuts = recipe.setting(rule, marker)
    try:
        return tuple(map(scale.to_value, cuts))
    except InputError:  # Such as "median".
        return tuple(cuts)


def _not_independent(marker: Hashable, recipe: StudyOptions, patients: str) -> InputError:
    return InputError(
        f"{quote(marker)} was cut at {list_all(recipe.setting('chosen', marker))} after inspecting a training set that "
        f"held {patients} who would now validate it. Go back to that training set, or let the search cut this marker."
    )

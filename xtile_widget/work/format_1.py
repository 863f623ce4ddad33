"""Work in format 1, whose covariates were straight lines and whose splits were not stored but made again."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from xtile_widget.core.arguments import listed
from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.options import Options
from xtile_widget.cutpoints.fitted import is_named_like_a_score, is_named_like_groups
from xtile_widget.cutpoints.inference.splitting import assign_to_training
from xtile_widget.cutpoints.options import NOT_ASKED, CutOptions
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.cutpoints.reading import cross_strata
from xtile_widget.data.columns import get_column
from xtile_widget.data.levels import Levels
from xtile_widget.data.modelling.covariates import Covariate, joined_terms
from xtile_widget.data.preparing import Prepared
from xtile_widget.studies.sets import read_patients, read_sets
from xtile_widget.studies.variables import read_covariate
from xtile_widget.work.log import Run, split_settings
from xtile_widget.work.membership import Membership, as_before
from xtile_widget.work.recipes import CutRecipe, ScreenRecipe, SignatureRecipe, StudyRecipe


def as_saved(recipe: Options) -> Options:
    """With straight lines, and with no question about a column that raised none then."""
    names = [*getattr(recipe, "adjust_for", ()), *getattr(recipe, "covariates", ())]
    names += [name for name in listed(getattr(recipe, "compare_with", None)) if name not in names]
    options: dict[str, Any] = {"format_1": True} if isinstance(recipe, SignatureRecipe) else {}
    if isinstance(recipe, CutOptions) and recipe.fitted_on is None and _may_raise_a_question(recipe):
        options["fitted_on"] = NOT_ASKED
    return replace(recipe, linear=names, **options)  # type: ignore[call-arg]


def _may_raise_a_question(recipe: CutOptions) -> bool:
    options = ("marker", "markers", "covariates", "compare_with", "features")
    names = [name for option in options for name in listed(getattr(recipe, option, None))]
    return any(is_named_like_a_score(name, recipe) or is_named_like_groups(name) for name in names)


def migrated(run: Run, work: Options) -> Run:
    """`work` is the recipe that was saved. The analyses of a screen's markers did not record that screen."""
    call = run.call
    if call.method == "adjust":
        call = replace(call, options=(*call.options, ("linear", call.values[0])))
    is_of_screened_marker = isinstance(work, ScreenRecipe) and isinstance(run.recipe, CutRecipe)
    return replace(run, recipe=as_saved(run.recipe), call=call, parent=work if is_of_screened_marker else None)


def with_reference_levels(recipe: StudyRecipe, table: pd.DataFrame, runs: Sequence[Run]) -> StudyRecipe:
    """An ordered covariate's reference level was its lowest, even if that level was rare."""
    splits = [run.membership for run in runs if run.recipe == recipe and run.membership is not None]
    sets = read_sets(table, recipe, None, None, partial(as_before, earlier=splits))
    references = list(recipe.reference)
    for name in sets.options.covariates:
        column = sets.training.columns[name]
        is_rare = column.is_ordered and column.variable(sets.training.values(name), ()).reference != 0
        if is_rare and not recipe.setting("reference", name):
            references.append((name, column.scale.levels[0][1]))
    return replace(recipe, reference=tuple(references))


def split_of(run: Run, work: Options, table: pd.DataFrame, expression: pd.DataFrame | None) -> Membership | None:
    """The patients were sorted by strata and covariates as those were listed and labelled, and then assigned in turn.

    `work` is the recipe that was saved. If it is a screen's, the run may be about one of its markers.
    """
    recipe = run.recipe
    if isinstance(recipe, StudyRecipe) and recipe.ratio is not None:
        everyone = read_patients(table, recipe)
        prepared, patients, rows = everyone.prepared, everyone.patients, np.arange(len(everyone.prepared.table))
        columns = [everyone.columns[name].values for name in everyone.outcome.options.markers]  # type: ignore[attr-defined]
        for name in recipe.covariates:
            columns.append(read_covariate(prepared, name, recipe, bool(recipe.setting("reference", name)), rows).values)
        return _assigned(prepared, patients, [each[patients.row] for each in columns], recipe.ratio, recipe.seed)
    if isinstance(recipe, CutRecipe) and (settings := split_settings(run.call)) is not None:
        if isinstance(work, ScreenRecipe):
            markers = work.apply(table, expression)
            table = markers.table_for(int(np.argmax(markers.names == recipe.marker)))
        cohort = recipe.apply(table)
        prepared, patients = cohort.prepared, cohort.patients
        strata = [Levels.of(get_column(prepared.table, name, "strata")) for name in recipe.strata]
        covariates = [Covariate.read(get_column(prepared.table, name, "covariate")) for name in recipe.adjust_for]
        terms = joined_terms([each.take(patients.row) for each in covariates], cohort.n).to_numpy(float)
        treatment = patients.terms[:, : recipe.treatment is not None]
        stratum: Ints = cross_strata(strata, len(prepared.table))[patients.row]
        patients = patients._replace(stratum=stratum, is_falling=False)
        return _assigned(prepared, patients, [*treatment.T, *terms.T, cohort.marker], *settings)
    return None


def _assigned(
    prepared: Prepared, patients: Patients, columns: Sequence[Floats], ratio: float, seed: int | None
) -> Membership:
    patients = patients.take(np.lexsort((*columns[::-1], patients.status, patients.response, patients.stratum)))
    rows, is_training = prepared.rows[patients.row], assign_to_training(patients, ratio, seed)
    return Membership.of(prepared.whole, rows[is_training], rows[~is_training])

"""Small groups, and strata that hardly overlap, have bounds of their own. None may lose a division."""

import numpy as np
import pytest

from support.cohorts import analyse, simulate
from xtile_widget.cutpoints.engine.criterion import EarlyStop, SearchPrecision
from xtile_widget.cutpoints.engine.null import PermutationNull
from xtile_widget.cutpoints.engine.shortcuts.shared import SharedNull, SharedPermutations
from xtile_widget.cutpoints.limits import limits_for

LIMITS = [{}, {"min_group": 0}, {"min_group": 0.01}, {"min_group": 0, "min_events": 3}]
STRATA = [(1, 0), (2, 1), (8, 1), (8, 0.9), (100, 1), (100, 0)]


def stratified(seed, strata, shift, **options):
    """Each stratum's marker lies `shift` above the last one's. Seed 1 has ties, and seed 2 a numeric outcome."""
    table = simulate(seed, 400)
    table["site"] = np.random.default_rng(seed).integers(0, strata, len(table))
    table["x"] += shift * table["site"]
    table = table.round({"x": 2, "time": 1}) if seed % 2 else table
    is_numeric = seed % 3 == 2 and "min_events" not in options
    return analyse(table, strata="site", **options, **({"outcome": "y"} if is_numeric else {}))


@pytest.mark.parametrize("limits", LIMITS)
@pytest.mark.parametrize(("strata", "shift"), STRATA)
def test_the_search_equals_a_sweep_of_every_division(strata, shift, limits):
    for seed in range(3):
        cohort = stratified(seed, strata, shift, **limits).cohort
        values, patients, events = cohort.values.size, cohort.patients_below, cohort.events_below
        surface = cohort.criterion.surface(cohort.ranks, values, ())
        for cuts in (1, 2):
            least = limits_for(cohort.n, cuts, cohort.options)
            fits = (patients[:, None] - patients >= least.patients) & (events[:, None] - events >= least.events)
            allowed = (fits if cuts == 2 else np.eye(values + 1, dtype=bool)) & fits[:, 0] & fits[-1][:, None]
            best = cohort.criterion.best(cohort.ranks, values, least)
            assert allowed[best[-1], best[0]]
            assert surface[best[-1], best[0]] == pytest.approx(surface[allowed].max(), rel=1e-7)


@pytest.mark.parametrize("min_group", [0, 0.1])
@pytest.mark.parametrize(("strata", "shift"), STRATA)
def test_shared_permutations_are_a_markers_own(strata, shift, min_group):
    for seed in range(3):
        cohort = stratified(seed, strata, shift, min_group=min_group).cohort
        limits = limits_for(cohort.n, 1, cohort.options)
        own = PermutationNull.of(cohort.criterion.scores, cohort.ranks, cohort.values.size, limits, seed)
        shared = SharedPermutations(own.scores, seed)
        shared.n_replicates = 32
        replicates = (5, 40, SearchPrecision(), EarlyStop())
        np.testing.assert_allclose(SharedNull(own, shared).maxima(*replicates), own.maxima(*replicates), rtol=1e-6)

"""Data on which a simpler model finds an effect that is not there. benchmarks/assumptions.py measures the rates."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, fisher_exact

import xtile_widget as xt
from benchmarks import assumptions
from benchmarks.question_calibration import QUESTIONS, SURVIVAL
from support.cohorts import log_rank
from xtile_widget.cutpoints.engine.criterion import EarlyStop, SearchPrecision

SKEWED = "The same, twice as skewed"
QUIET = SURVIVAL | {"progress": False}


def is_at_most_nominal(rejections):
    return binomtest(int(sum(rejections)), len(rejections), 0.05, "greater").pvalue > 0.01


def confounded(seed=1):
    return assumptions.confounded(seed, SKEWED)[0].rename("P{}".format)


def searched(table, **linear):
    analysis = xt.XTile(table, "x", **SURVIVAL, adjust_for="z", **linear)
    return analysis.test(1, 999, progress=False).p, analysis.cohort.outcome.term_methods


def adjusted(table, **linear):
    analysis = xt.XTile(table, "x", **SURVIVAL)
    adjustment = analysis.adjust("z", analysis.prespecified(0), **linear)
    return adjustment.terms["p_uncorrected"].iloc[0], adjustment.methods()


def screened(table, **linear):
    hits = xt.screen(table, features=["x"], adjust_for="z", **linear, **QUIET)
    return hits.loc["x", "p"], hits.analysis("x").cohort.outcome.term_methods


def studied(table, **linear):
    study = xt.study(table, "x", covariates="z", ratio=0.8, fixed={"x": 0}, **linear, **QUIET)
    return study.models().multivariable["p_uncorrected"].dropna().iloc[0], study.term_methods()


def added(table, **linear):
    value = xt.signatures.added_value(table["x"], table, **SURVIVAL, clinical="z", **linear)
    return value.p, value.methods()


def discovered(table, **linear):
    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(len(table), 5)) / 2, table.index).add_prefix("G")
    options = {"adjust_for": "z", "repeats": 1, "permutations": 199}
    found = xt.discover(genes.add(table["x"], axis=0), table=table, **options, **linear, **QUIET)
    return found.p, found.methods()


@pytest.mark.parametrize("analyse", [searched, adjusted, screened, studied, added, discovered])
def test_a_marker_that_only_follows_a_skewed_covariate_adds_nothing_unless_a_line_is_forced(analyse):
    (p, methods), (forced_p, forced_methods) = analyse(confounded()), analyse(confounded(), linear="z")
    assert p > 0.05
    assert "This gave a spline for z." in " ".join(methods)
    assert forced_p <= 0.01
    assert "A straight line was specified for z." in " ".join(forced_methods)


def test_log_nodes_plus_noise_adds_nothing_to_nodes_in_gbsg2():
    name = next(iter(assumptions.COVARIATES))
    with_lines, *others = zip(*(assumptions.adjusted_rejections(seed, name, 0) for seed in range(40)), strict=True)
    assert not is_at_most_nominal(with_lines)
    assert all(map(is_at_most_nominal, others))


@pytest.mark.parametrize("name", ["A covariate whose effect reverses at t = 0.3", "A linear covariate"])
def test_every_adjusted_result_names_a_covariate_whose_hazards_are_not_proportional(name):
    table = assumptions.confounded(0, name)[0].rename("P{}".format)
    analysis = xt.XTile(table, "x", **SURVIVAL, adjust_for="z")
    results = [analysis.test(1, 19, progress=False), analysis.validate(cuts=1), assumptions.discovery(0, name)]
    results += [xt.signatures.added_value(table["x"], table, **SURVIVAL, clinical="z")]
    results += [xt.screen(table, features=["x"], adjust_for="z", **QUIET)]
    assert ["may not be proportional for z (P" in str(each) for each in results] == ["reverses" in name] * 5


def test_a_line_can_be_forced_only_for_a_covariate():
    with pytest.raises(xt.InputError, match="'nodes', which is not one of the covariates"):
        xt.XTile(xt.example(), "pgr", "rfstime", "status").adjust("age", linear="nodes")


def test_a_delayed_effect_of_treatment_does_not_make_a_prognostic_marker_predictive():
    rejections = zip(*(assumptions.benefit_rejections(seed, True, 0, 1500) for seed in range(40)), strict=True)
    assert all(map(is_at_most_nominal, rejections))


@pytest.mark.thorough
@pytest.mark.parametrize(("question", "treated", "rate"), [("Benefit", 0.1, 1), ("Adjusted", 0.5, 0.1)])
def test_a_validation_with_few_events_keeps_its_type_i_error_rate(question, treated, rate):
    rejections = (assumptions.validation_rejections(seed, question, treated, rate) for seed in range(300))
    assert all(map(is_at_most_nominal, zip(*rejections, strict=True)))


def test_the_p_of_a_small_group_is_that_of_every_possible_assignment():
    time, event = np.arange(1.0, 15), np.array([1, 1, 0, 1, 1, 0, 0, 1, 0, 0, 1, 0, 0, 0])
    statistics = {
        members: log_rank(time, event, np.isin(np.arange(14), members), np.zeros(14))
        for members in combinations(range(14), 3)
    }
    exact = np.mean(np.array(list(statistics.values())) >= statistics[0, 1, 5] * (1 - 1e-9))
    table = pd.DataFrame({"time": time, "event": event, "x": np.isin(np.arange(14), (0, 1, 5)) + np.arange(14) / 99})
    division = xt.XTile(table, "x", **SURVIVAL).prespecified(0.5)
    assert division.p_uncorrected == pytest.approx(exact, abs=3 * np.sqrt(exact / division.replicates))
    assert "permutations of the groups" in repr(division)


@pytest.mark.parametrize("options", [SURVIVAL, QUESTIONS["Competing"]])
def test_reassigned_times_give_the_exact_p_where_no_covariate_has_an_effect(options):
    """Each replicate is then a permutation, so its statistic is that of the table with the groups permuted."""
    cause = np.array([1, 1, 2, 1, 1, 0, 2, 1, 0, 2, 1, 0])
    table = pd.DataFrame({"time": [1, 2, 2, 3, 4, 4, 5, 6, 7, 8, 8, 9], "cause": cause, "event": 1 * (cause == 1)})
    criterion = xt.XTile(table.assign(x=np.arange(12)), "x", **options).cohort.criterion
    criterion = getattr(criterion, "general", criterion)
    assignments = [np.isin(np.arange(12), members).astype(np.int32) for members in combinations(range(12), 3)]
    exact = np.array([criterion.statistic(groups)[0] for groups in assignments])
    replicates = criterion.fixed_null(assignments[0], 0).maxima(0, 20_000, SearchPrecision(), EarlyStop())
    assert np.abs(replicates[:, None] - exact).min(axis=1).max() < 1e-9
    for bar in np.quantile(exact, [0.5, 0.9]) - 1e-9:
        assert np.mean(replicates >= bar) == pytest.approx(np.mean(exact >= bar), abs=0.01)


def test_the_p_of_a_rare_outcome_in_equal_groups_is_that_of_fishers_test():
    table = pd.DataFrame({"x": np.arange(200), "yes": np.isin(np.arange(200), [3, *range(100, 107)])})
    division, exact = xt.XTile(table, "x", outcome="yes").prespecified(99), fisher_exact([[1, 99], [7, 93]]).pvalue
    assert division.p_uncorrected == pytest.approx(exact, abs=3 * np.sqrt(exact / division.replicates))


def two_causes(own, other, n=1000):
    rng = np.random.default_rng(n)
    x = rng.normal(size=n)
    failures = rng.exponential(1 / own ** (x > 0)), rng.exponential(1.5 / other ** (x > 0))
    return assumptions.followed(rng, *failures, x=x, z=rng.normal(size=n))


@pytest.mark.parametrize(("own", "other", "is_explained"), [(1, 4, True), (0.5, 1, False)])
def test_every_result_says_when_the_competing_event_explains_an_effect(own, other, is_explained):
    table, options = two_causes(own, other), QUESTIONS["Competing"]
    analysis = xt.XTile(table, "x", **options)
    test = analysis.test(1, 199, progress=False)
    assert test.p <= 0.05
    assert test.division.hazard_ratios[0] < 0.7
    results = [test, test.division, analysis.validate(cuts=1), analysis.adjust("z", 1), analysis.compare(0)]
    results += [analysis.shape(39, progress=False), analysis.continuous(1), analysis.bootstrap(1, 40, progress=False)]
    for result in results:
        assert ("The competing event may explain" in repr(result)) == is_explained
    for group, rows in zip(test.division.groups, table.groupby(table["x"] > test.division.cuts[0]), strict=True):
        assert [group.events, group.competing_events] == rows[1]["cause"].value_counts()[[1, 2]].tolist()
    assert xt.screen(table, features=["x", "z"], **options, progress=False).loc["x", "due_to_competing"] == is_explained


def test_a_group_without_competing_events_does_not_hide_the_explanation():
    table = two_causes(1, 4)
    table["cause"] = table["cause"].mask((table["x"] <= 0) & (table["cause"] == 2), 0)
    division = xt.XTile(table, "x", **QUESTIONS["Competing"]).prespecified(0)
    assert np.isnan(division.groups[1].competing_ratio)
    assert "The competing event may explain" in repr(division)


def test_a_report_explains_the_competing_event_once(tmp_path):
    analysis = xt.XTile(two_causes(1, 4), "x", **QUESTIONS["Competing"])
    page = analysis.report(tmp_path / "report.html", 1).read_text("utf-8")
    assert page.count("The competing event may explain much") == page.count("competing events numbered") == 1


def test_a_studys_models_give_both_causes_in_a_table_of_their_own():
    table = two_causes(1, 4)
    models = xt.study(table, "x", **QUESTIONS["Competing"], fixed={"x": 0}, permutations=19, progress=False).models()
    _, causes = models.readable_frames()
    high = xt.XTile(table, "x", **QUESTIONS["Competing"]).at(0).groups[1]
    _, events, competing, own, other = causes.iloc[1]
    assert (int(events), int(competing)) == (high.events, high.competing_events)
    assert own.startswith(f"{high.cause_specific_ratio:#.3g}")
    assert other.startswith(f"{high.competing_ratio:#.3g}")
    assert other in repr(models)
    assert other in models.to_html()

"""Each question, through validation, the bootstrap, figures, reports, saved files, the explorer and the command."""

import html
import json

import numpy as np
import pytest

import xtile_widget as xt
from tests.questions.cohorts import QUESTIONS, ask, cohort
from xtile_widget.cli import main

TABLE = cohort(0, n=300, levels=0)


@pytest.mark.parametrize("question", QUESTIONS)
def test_a_question_goes_from_search_to_report(question, tmp_path):
    analysis = ask(question, 2, TABLE, linear="z")
    best, test = analysis.best(2), analysis.test(2, 199, progress=False)
    assert test.p >= min(best.p_uncorrected, 1 / 200)
    split = analysis.validate(cuts=1, ratio=0.6, seed=1)
    held_out = ask(question, 2, TABLE[split.membership == "validation"], linear="z").prespecified(*split.cuts)
    assert split.p == pytest.approx(held_out.p_uncorrected)
    for lower, upper in analysis.bootstrap(2, 40, progress=False).intervals:
        assert TABLE["x"].min() < lower < upper < TABLE["x"].max()

    best.save(tmp_path / "cuts.json")
    loaded = xt.Division.load(tmp_path / "cuts.json")
    assert loaded.to_frame().equals(best.to_frame())
    assert repr(loaded) == repr(best)
    page = html.unescape(analysis.report(tmp_path / "report.html").read_text("utf-8"))
    assert analysis.shape(progress=False).verdict in page
    assert "log-rank" not in page.lower()
    assert ("are not." in page) == ("adjust_for" in QUESTIONS[question])
    assert ("requires randomised" in page) == (question == "benefit")
    analysis.save(tmp_path / "work.json")
    assert xt.reopen(tmp_path / "work.json", TABLE).best(2).statistic == best.statistic


@pytest.mark.parametrize("question", ["adjusted", "competing", "benefit"])
def test_the_explorer_holds_up_to_four_cuts(question):
    analysis = ask(question, 0, cohort(0, n=200, levels=12))
    explorer = analysis.widget()
    for cuts in [(2, 5, 8), (1, 3, 6, 8), (4,)]:
        explorer.cuts = cuts
        explorer.wait()
        assert explorer.division.statistic == analysis.at(*cuts).statistic
    explorer.close()


def test_an_established_scheme_of_five_groups_is_entered_and_compared(tmp_path):
    analysis = xt.XTile(xt.example(), "size", "rfstime", "status")
    scheme = analysis.prespecified(15, 20, 30, 40)
    assert list(scheme.assign([10, 16, 25, 35, 90])) == ["low", "mid-low", "middle", "mid-high", "high"]
    assert analysis.test(scheme).p == scheme.p_uncorrected
    comparison = analysis.compare(15, 20, 30, 40, progress=False)
    assert len(comparison.best.cuts) == 4
    assert comparison.best.statistic >= scheme.statistic
    assert "mid-high" in analysis.report(tmp_path / "report.html", scheme).read_text("utf-8")


def test_the_cause_specific_hazard_is_the_test_with_competing_events_censored():
    specific, censored = ask("competing", 0, TABLE, hazard="cause-specific"), xt.XTile(TABLE, "x", "time", "event")
    assert specific.best().statistic == censored.best().statistic
    assert specific.curves(times=[1]).equals(censored.curves(times=[1]))


@pytest.mark.parametrize(
    "attempt, reason",
    [
        (lambda: ask("competing", 0, treatment="arm"), "no valid test on the subdistribution"),
        (lambda: ask("benefit", 0).continuous(), "ignore the treatment"),
        (lambda: ask("adjusted", 0).cross_validate(), "Cross-validation"),
        (lambda: ask("numeric", 0, treatment="arm"), "treatment"),
        (lambda: ask("adjusted", 0).best(5), "4"),
    ],
)
def test_a_combination_with_no_valid_method_is_refused(attempt, reason):
    with pytest.raises(xt.InputError, match=reason):
        attempt()


@pytest.mark.parametrize(
    "question, flags",
    [
        ("adjusted", "--event event --adjust-for z --adjust-for stage"),
        ("competing", "--event cause --event-value 1 --competing-value 2"),
        ("benefit", "--event event --treatment arm --adjust-for z"),
    ],
)
def test_the_command_asks_the_same(question, flags, tmp_path, capsys):
    TABLE.to_csv(tmp_path / "table.csv", index=False)
    assert main(["cut", str(tmp_path / "table.csv"), *f"--marker x --time time --cuts 3 --json {flags}".split()]) == 0
    printed, analysis = json.loads(capsys.readouterr().out), ask(question, 0, TABLE)
    assert (printed["cuts"], printed["p"]) == (list(analysis.best(3).cuts), analysis.test(3, progress=False).p)


def drawn(seed, risk, n=1500):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n)
    failure, follow_up = rng.exponential(np.exp(-risk(x))), rng.uniform(0, 3, n)
    return TABLE.iloc[:0, :0].assign(x=x, time=np.minimum(failure, follow_up), event=failure < follow_up)


@pytest.mark.parametrize(
    "risk, groups, label",
    [
        (lambda x: 1.0 * (x > 0), 2, "rising"),
        (lambda x: -1.0 * (x > -0.5) - (x > 0.5), 3, "falling"),
        (lambda x: 1.0 * (abs(x) > 0.7), 3, "U-shaped"),
    ],
)
def test_shape_finds_planted_steps_whatever_the_scale(risk, groups, label):
    table = drawn(0, risk)
    shapes = [xt.XTile(table.assign(x=x), "x", "time", "event").shape() for x in (table["x"], np.exp(table["x"]))]
    assert (shapes[0].groups, shapes[0].label) == (groups, label)
    assert shapes[0].p_jump < 0.05
    assert shapes[0].to_frame().equals(shapes[1].to_frame())


def test_a_slope_is_seldom_called_a_jump():
    tables = (drawn(seed, lambda x: 0.7 * x, 200) for seed in range(60))
    jumps = [xt.XTile(table, "x", "time", "event").shape(199, progress=False).p_jump <= 0.05 for table in tables]
    assert sum(jumps) <= 8  # The 99.7% point of 60 tests at the 5% level.


def test_coarse_times_do_not_credit_the_marker_with_a_covariates_effect():
    """With Breslow's fit alone, about three in ten of these were significant."""
    p = []
    for seed in range(20):
        table = drawn(seed, lambda x: 0.7 * x, 10_000).rename(columns={"x": "z"})
        marker = np.round(1.6 * table["z"] + np.random.default_rng([seed, 1]).normal(0, 1.2, len(table)))
        coarse = table.assign(x=marker, time=np.ceil(3 * table["time"]))
        p.append(xt.XTile(coarse, "x", "time", "event", adjust_for="z").test(1, 99, progress=False).p)
    assert np.median(p) > 0.25


def test_a_group_without_events_gets_no_tiny_p():
    table = drawn(0, lambda x: 0 * x - 2.5, 120).assign(z=np.random.default_rng(1).normal(size=120))
    table["x"] = 1 * table.index.isin(table.index[~table["event"]][:13])
    analysis = xt.XTile(table, "x", "time", "event", adjust_for="z")
    test = analysis.test(1, progress=False)
    assert test.p >= test.division.p_uncorrected > 0.05
    assert test.threshold > 3.8
    assert xt.screen(table, features=["x"], time="time", event="event", adjust_for="z")["p"].item() > 0.05


def test_a_code_in_a_covariate_is_asked_about():
    with pytest.raises(xt.InputError, match="999"):
        ask("adjusted", 0, TABLE.assign(z=TABLE["z"].mask(TABLE.index % 25 == 0, 999)))


def test_a_third_arm_is_not_pooled_unasked():
    with pytest.raises(xt.InputError, match="control must be one arm"):
        xt.XTile(TABLE, "x", "time", "event", treatment="site", treated_value=2)


def test_an_adjusted_difference_is_that_of_least_squares():
    design = np.column_stack([np.ones(len(TABLE)), TABLE["x"] > 0, TABLE["z"]])
    for outcome in ("y", "event"):
        high = xt.XTile(TABLE, "x", outcome=outcome, adjust_for="z", linear="z").at(0).groups[1]
        assert high.difference == pytest.approx(np.linalg.lstsq(design, TABLE[outcome])[0][1])

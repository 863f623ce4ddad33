"""Type I error rates where a model's assumptions fail, for docs/questions.md.

`python -m benchmarks.assumptions [COHORTS [PART ...]]`
"""

import sys

import numpy as np
import pandas as pd
from joblib import parallel_config

import xtile_widget as xt
from benchmarks.harness import head, shares, show
from benchmarks.question_calibration import DRAWS, QUESTIONS, SURVIVAL

COVARIATES = {
    "GBSG2; the marker is log(nodes) plus noise": None,
    "A log-normal covariate that acts on its log": (np.exp, lambda u: 0.7 * u, None),
    "The same, twice as skewed": (lambda u: np.exp(2 * u), lambda u: 0.7 * u, None),
    "A U-shaped covariate": (np.positive, lambda u: 0.35 * u**2, None),
    "A covariate with a step of ratio 3": (np.positive, lambda u: np.log(3) * (u > 0), None),
    "A covariate whose effect ends at t = 0.3": (np.positive, lambda u: 1.2 * u, lambda u: 0 * u),
    "A covariate whose effect reverses at t = 0.3": (np.positive, lambda u: u, lambda u: -0.5 * u),
    "A linear covariate": (np.positive, lambda u: 0.7 * u, None),
}


def failure_times(rng, early, late, change):
    """From the log hazards before and after the time of the change."""
    hazard, until_change = rng.exponential(size=early.size), change * np.exp(early)
    return np.where(hazard < until_change, hazard / np.exp(early), change + (hazard - until_change) / np.exp(late))


def followed(rng, failure, other=np.inf, **columns):
    times = np.column_stack(np.broadcast_arrays(rng.uniform(0, 3, failure.size), failure, other))
    cause = times.argmin(axis=1)
    return pd.DataFrame({"time": times.min(axis=1), "cause": cause, "event": 1 * (cause == 1), **columns})


def confounded(seed, name, effect=0.0, n=700):
    """A table and its covariates. The marker is correlated 0.8 with the covariate's normal scores."""
    rng = np.random.default_rng([seed, n])
    if COVARIATES[name] is None:
        table = xt.example().rename(columns={"rfstime": "time", "status": "event"})
        return table.assign(x=np.log(table["nodes"]) + rng.normal(size=len(table))), ["age", "nodes", "grade"]
    measured, early, late = COVARIATES[name]
    u, noise = rng.normal(size=(2, n))
    x = 0.8 * u + 0.6 * noise
    failure = failure_times(rng, early(u) + effect * (x > 0), (late or early)(u) + effect * (x > 0), 0.3)
    return followed(rng, failure, x=x, z=measured(u)), ["z"]


def adjusted_rejections(seed, name, effect):
    table, covariates = confounded(seed, name, effect)
    with parallel_config(backend="threading", n_jobs=1):
        searches = (xt.XTile(table, "x", **SURVIVAL, adjust_for=covariates, linear=each) for each in (covariates, ()))
        with_lines, test = (each.test(1, DRAWS, seed, progress=False) for each in searches)
    plain = xt.XTile(table, "x", **SURVIVAL)
    fixed = plain.adjust(covariates, plain.prespecified(table["x"].median())).terms["p_uncorrected"].iloc[0]
    table = table.rename("P{}".format)
    added = xt.signatures.added_value(table["x"], table, **SURVIVAL, clinical=covariates).p
    return [p <= 0.05 for p in (with_lines.p, test.p, fixed, added)]


def discovery(seed, name):
    """Twenty genes follow the marker, and none adds to the covariate."""
    table, covariates = confounded(seed, name, n=300)
    noise = np.random.default_rng(seed).normal(size=(len(table), 20))
    genes = pd.DataFrame(table[["x"]].to_numpy() + 0.5 * noise).add_prefix("G")
    options = {"adjust_for": covariates, "repeats": 1, "permutations": 39, "seed": seed, "progress": False}
    with parallel_config(backend="threading", n_jobs=1):
        return xt.discover(genes.join(table), features=genes.columns, **SURVIVAL, **options)


def discovery_rejections(seed, name):
    return [discovery(seed, name).p <= 0.05]


def cautions(seed, name):
    """Whether a search and a discovery warn of non-proportional hazards, and the P once the advice is followed."""
    table, covariates = confounded(seed, name)
    table["fifth"] = pd.qcut(table["z"], 5, labels=False)
    with parallel_config(backend="threading", n_jobs=1):
        stratified = xt.XTile(table, "x", **SURVIVAL, adjust_for=covariates, strata="fifth")
        p = stratified.test(1, DRAWS, seed, progress=False).p
    results = xt.XTile(table, "x", **SURVIVAL, adjust_for=covariates).best(1), discovery(seed, name)
    return [*("may not be proportional" in repr(each) for each in results), p <= 0.05]


def benefit_rejections(seed, is_delayed, effect, n):
    """The marker is prognostic. The treatment's hazard ratio is 0.4 for everyone, from the start or from t = 0.4."""
    rng = np.random.default_rng([seed, n])
    x, arm = rng.normal(size=n), rng.integers(0, 2, n)
    late = 0.8 * x + arm * (np.log(0.4) - effect * (x > 0))
    table = followed(rng, failure_times(rng, 0.8 * x if is_delayed else late, late, 0.4), x=x, arm=arm)
    with parallel_config(backend="threading", n_jobs=1):
        analysis = xt.XTile(table, "x", **QUESTIONS["Benefit"])
        return [analysis.test(1, DRAWS, seed, progress=False).p <= 0.05, analysis.prespecified(0).p_uncorrected <= 0.05]


def validation_rejections(seed, question, treated, rate, n=200):
    """The marker has no effect of its own. A cohort whose validation is refused counts as no rejection."""
    rng = np.random.default_rng([seed, n])
    x, noise = rng.normal(size=(2, n))
    z, arm = 0.8 * x + 0.6 * noise, rng.uniform(size=n) < treated
    risk = np.log(rate) + (0.7 * z if "adjust_for" in QUESTIONS[question] else 0.5 * x * (question == "Benefit"))
    other = rng.exponential(2, n) if question == "Competing" else np.inf
    table = followed(rng, rng.exponential(np.exp(-risk)), other, x=x, z=z, arm=arm)
    analysis, answers = xt.XTile(table.assign(yes=table["event"]), "x", **QUESTIONS[question]), []
    for cuts in (1, 2):
        try:
            answers.append(analysis.validate(cuts=cuts).p <= 0.05)
        except xt.InputError:
            answers.append(False)
    return answers


def causes_found(seed, own, other, n):
    """The hazards of the event and of the competing event change by these ratios at the marker's median."""
    rng = np.random.default_rng([seed, n])
    x = rng.normal(size=n)
    table = followed(rng, rng.exponential(1 / own ** (x > 0)), rng.exponential(1.5 / other ** (x > 0)), x=x)
    with parallel_config(backend="threading", n_jobs=1):
        test = xt.XTile(table, "x", **QUESTIONS["Competing"]).test(1, DRAWS, seed, progress=False)
    return [test.p <= 0.05, test.p <= 0.05 and "competing event may explain" in repr(test)]


def proportionality_rejections(seed, late, n):
    """Fine and Gray's own model, in which the log ratio is 0.5. If `late` differs, it is that after t = 0.3."""
    rng = np.random.default_rng([seed, n])
    x, uniform = rng.normal(size=n), rng.uniform(size=n)
    ratios, at_change = np.exp(np.outer([0.5, late], x > 0)), -np.log1p(0.6 * np.expm1(-0.3))
    hazard = -np.log(uniform)
    baseline = np.where(
        hazard < at_change * ratios[0], hazard / ratios[0], at_change + (hazard - at_change * ratios[0]) / ratios[1]
    )
    share = -np.expm1(-baseline) / 0.6  # Of the 60% who would ever have the event at the baseline.
    has_event = share < 1
    failure = np.where(has_event, -np.log1p(-share * has_event), np.inf)
    table = followed(rng, failure, np.where(has_event, np.inf, rng.exponential(size=n)), x=x, z=rng.normal(size=n))
    analysis = xt.XTile(table, "x", **QUESTIONS["Competing"])
    return [analysis.adjust("z", analysis.prespecified(0)).terms["p_proportional"].iloc[0] <= 0.05]


def found(function, cohorts, *arguments):
    return shares("assumptions", function, cohorts, *arguments)


def covariates(cohorts):
    head("% with P ≤ 0.05", "search, straight lines", "search", "`adjust`", "added value", "discovery")
    for name in COVARIATES:
        show(name, *found("adjusted_rejections", cohorts, name, 0.0), *found("discovery_rejections", cohorts, name))
    show("A linear covariate, and a step of ratio 1.5", *found("adjusted_rejections", cohorts, name, np.log(1.5)), "")


def proportionality(cohorts):
    head("% of cohorts", "a search warns", "a discovery warns", "P ≤ 0.05 when also stratified by quintile")
    for name in list(COVARIATES)[-3:]:
        show(name, *found("cautions", cohorts, name))


def benefit(cohorts):
    head("% with P ≤ 0.05, 1,500 patients", "search", "prespecified cut")
    show("The same effect for all", *found("benefit_rejections", cohorts, False, 0.0, 1500))
    show("The same effect for all, delayed", *found("benefit_rejections", cohorts, True, 0.0, 1500))
    show("An effect 1.5 times as large above the median", *found("benefit_rejections", cohorts, False, 0.405, 1500))


def validation(cohorts):
    head("% with P ≤ 0.05 in `validate`: one cut / two", "68% with an event", "14% with an event")
    designs = [(name, name, 0.5) for name in QUESTIONS if name != "Numeric, adjusted"]
    for title, *design in [*designs, ("Benefit, 10% treated", "Benefit", 0.1)]:
        show(title, *(" / ".join(found("validation_rejections", cohorts, *design, rate)) for rate in (1, 0.1)))


def causes(cohorts):
    head("Cause-specific hazard ratios: event, competing", "% with P ≤ 0.05", "% that also name the competing event")
    for own, other in ((1, 3), (1, 2), (0.6, 1), (0.6, 2)):
        show(f"{own}, {other}", *found("causes_found", cohorts, own, other, 800))
    print()
    head("% with P ≤ 0.05 for non-proportional subdistribution hazards", "200 patients", "800 patients")
    for title, late in (("Proportional", 0.5), ("The effect reverses", -0.5)):
        show(title, *(found("proportionality_rejections", cohorts, late, n)[0] for n in (200, 800)))


if __name__ == "__main__":
    for part in (covariates, proportionality, benefit, validation, causes):
        if part.__name__ in sys.argv[2:] or len(sys.argv) <= 2:
            part(int(sys.argv[1]) if len(sys.argv) > 1 else 1000 if part is validation else 400)
            print()

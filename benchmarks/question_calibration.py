"""Level and power for docs/questions.md: `python -m benchmarks.question_calibration [COHORTS]`."""

import sys

import numpy as np
import pandas as pd
from joblib import parallel_config

import xtile_widget as xt
from benchmarks.harness import head, shares, show

DRAWS = 399
SURVIVAL = {"time": "time", "event": "event", "event_value": 1}
QUESTIONS = {
    "Plain": SURVIVAL,
    "Adjusted": SURVIVAL | {"adjust_for": "z"},
    "Competing": {"time": "time", "event": "cause", "event_value": 1, "competing_value": 2},
    "Benefit": SURVIVAL | {"treatment": "arm"},
    "Numeric, adjusted": {"outcome": "y", "adjust_for": "z"},
    "Yes/no, adjusted": {"outcome": "yes", "adjust_for": "z"},
}
USUAL = ["usual", "few events", "heavy ties", "follow-up by marker"]
DESIGNS = {
    "Plain": USUAL,
    "Adjusted": USUAL,
    "Competing": USUAL,
    "Benefit": [*USUAL, "prognostic step", "treatment by marker"],
    "Numeric, adjusted": ["usual"],
    "Yes/no, adjusted": ["usual", "few events"],
}
SHAPES = {
    "Noise": lambda x: 0 * x,
    "Slope, ratio 1.3 per SD": lambda x: np.log(1.3) * x,
    "Slope, ratio 2 per SD": lambda x: np.log(2) * x,
    "Slope in a very skewed marker": lambda x: 0.15 * np.exp(1.25 * x),
    "One step, ratio 2": lambda x: np.log(2) * (x > 0),
    "Two steps": lambda x: np.log(2) * (np.sign(x - 0.43) + np.sign(x + 0.43)) / 2,
    "U": lambda x: np.log(2) * (np.abs(x) > 0.67),
}


def cohort(seed, question, design, effect, n=150):
    """The covariate is correlated 0.8 with the marker. For benefit the marker is prognostic, by a slope or a step.

    `effect` is the log ratio, or the difference, above the marker's median.
    """
    rng = np.random.default_rng([seed, n])
    x, noise = rng.normal(size=(2, n))
    z = 0.8 * x + 0.6 * noise
    arm = rng.uniform(size=n) < (1 / (1 + np.exp(-x)) if design == "treatment by marker" else 0.5)
    risk = effect * (x > 0) + (0.7 * z if "adjust_for" in QUESTIONS[question] else 0)
    if question == "Benefit":
        prognosis = 0.8 * (x > 0.3) if design in ("prognostic step", "treatment by marker") else 0.5 * x
        risk = prognosis + arm * (-0.3 - 1.5 * effect * (x > 0))
    risk = risk - 2 * (design == "few events")
    follow_up = rng.uniform(0, 3, n) * (np.exp(-0.8 * x) if design == "follow-up by marker" else 1)
    other = rng.exponential(2, n) if question == "Competing" else np.full(n, np.inf)
    times = np.column_stack([follow_up, rng.exponential(np.exp(-risk)), other])
    time, cause = times.min(axis=1), times.argmin(axis=1)
    if design == "heavy ties":
        time, x = np.ceil(time * 3), np.round(2 * x)
    outcomes = {"y": risk + rng.lognormal(size=n), "yes": (rng.logistic(size=n) < 1.5 * risk).astype(int)}
    return pd.DataFrame(
        {"x": x, "z": z, "arm": arm, "time": time, "cause": cause, "event": 1 * (cause == 1), **outcomes}
    )


def rejections(seed, question, design, effect, counts):
    with parallel_config(backend="threading", n_jobs=1):
        analysis = xt.XTile(cohort(seed, question, design, effect), "x", **QUESTIONS[question])
        return [analysis.test(cuts, DRAWS, seed, progress=False).p <= 0.05 for cuts in counts]


def shape_found(seed, name, n):
    rng = np.random.default_rng([seed, n])
    x = rng.normal(size=n)
    failure, follow_up = rng.exponential(np.exp(-SHAPES[name](x))), rng.uniform(0, 3, n)
    table = pd.DataFrame({"x": x, "time": np.minimum(failure, follow_up), "event": 1 * (failure < follow_up)})
    with parallel_config(backend="threading", n_jobs=1):
        analysis = xt.XTile(table, "x", **SURVIVAL)
        analysis.test(1, DRAWS, seed, progress=False)
        shape = analysis.shape(DRAWS, seed, progress=False)
    return [shape.groups > 1, shape.groups > 2, "U" in shape.label, shape.p_jump <= 0.05]


def found(function, cohorts, *arguments):
    return shares("question_calibration", function, cohorts, *arguments)


def level_and_power(title, cohorts, question, design, counts):
    runs = ((cohorts, 0.0), (cohorts // 5, np.log(2.5)))
    show(title, *(" / ".join(found("rejections", count, question, design, effect, counts)) for count, effect in runs))


def one_and_two_cuts(cohorts):
    head("% with P ≤ 0.05: one cut / two", "no effect", "an effect")
    for question, designs in DESIGNS.items():
        for design in designs:
            level_and_power(f"{question}, {design}", cohorts, question, design, (1, 2))


def more_cuts_and_shape(cohorts):
    for question in ("Plain", "Adjusted"):
        level_and_power(f"{question}, heavy ties: three cuts / four", cohorts, question, "heavy ties", (3, 4))
    print()
    head("% found, at 300 / 1,000 patients", "a cut", "a second cut", "U-shape", "jump")
    for name in SHAPES:
        sizes = (found("shape_found", cohorts // 4, name, n) for n in (300, 1000))
        show(name, *map(" / ".join, zip(*sizes, strict=True)))


if __name__ == "__main__":
    for part in (one_and_two_cuts, more_cuts_and_shape):
        part(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)

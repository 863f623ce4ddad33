"""The Cox fit beside R's coxph."""

import numpy as np
import pandas as pd

from benchmarks.harness import Row, median_time, run_r
from xtile_widget.survival.cox import fit_cox


def row_17():
    n, rng = 100_000, np.random.default_rng(17)
    values = np.column_stack([rng.normal(size=(n, 5)), rng.lognormal(size=n), rng.uniform(size=(n, 4)) < 0.2])
    terms = pd.DataFrame(values).add_prefix("x")
    failure, censoring = rng.exponential(np.exp(-values @ np.linspace(-0.5, 0.5, 10))), rng.uniform(0, 3, n)
    exact, event = np.minimum(failure, censoring), (failure <= censoring).astype(int)
    for name, time in (("no ties", exact), ("tied times", np.ceil(exact * 40))):
        ours, fit = median_time(lambda time=time: fit_cox(time, event, terms))
        peer = run_r("coxph.R", terms.assign(time=time, event=event))
        assert np.allclose(fit.coefficients, peer["coefficients"], rtol=1e-6)
        yield Row(17, f"Cox fit, 100,000 patients, 10 terms, {name}", ours, peer["seconds"], 2)

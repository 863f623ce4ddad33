"""The level of a validation's tests and the coverage of its intervals, by the number of events among 200 patients."""

import numpy as np
import pandas as pd

from xtile_widget.signatures.validation.metrics import Inference, estimate_auc
from xtile_widget.survival.accuracy import auc_at, concordance

PATIENTS, HORIZON, RUNS = 200, 5.0, 1000


def simulate(events: int, rng: np.random.Generator) -> list[dict[str, object]]:
    """Two scores of noise. About a third of those with no event are censored by the horizon."""
    is_case = np.arange(PATIENTS) < events
    time = np.where(is_case, rng.uniform(0, HORIZON, PATIENTS), rng.uniform(0, 3 * HORIZON, PATIENTS))
    status, noise = is_case.astype(np.int32), rng.normal(size=(2, PATIENTS))
    measures = {
        "DeLong": lambda scores: estimate_auc(scores, is_case),
        "weighted": lambda scores: auc_at(time, status, scores, HORIZON),
        "concordance": lambda scores: concordance(time, status, scores),
    }
    rows: list[dict[str, object]] = []
    for name, measure in measures.items():
        first, second = map(measure, noise)
        alone, paired = Inference.against_chance(first, noise[0]), Inference.of_difference(first, second)
        rates = {
            "P <= 0.05": alone.p <= 0.05,
            "P <= 0.01": alone.p <= 0.01,
            "paired P <= 0.05": np.nan if np.isnan(paired.p) else float(paired.p <= 0.05),
            "coverage": np.nan if np.isnan(alone.lower) else float(alone.lower <= 0.5 <= alone.upper),
        }
        rows.append({"measure": name, "events": events} | rates)
    return rows


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    rows = [row for events in (2, 5, 10, 20, 100) for _ in range(RUNS) for row in simulate(events, rng)]
    print(pd.DataFrame(rows).groupby(["measure", "events"]).mean().mul(100).round(1))

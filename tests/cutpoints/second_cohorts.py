"""Two small cohorts on different platforms, with a few prognostic genes."""

import numpy as np
import pandas as pd

GENES = [f"GENE{number}" for number in range(6)]
SYMBOLS = {f"p{number}": gene for number, gene in enumerate(GENES)}


def cohort(seed, n=150, effects=(1.0, -1.0, 1.0), genes=6):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n, genes)).round(4)
    risk = values[:, : len(effects)] @ np.array(effects)
    time, end = rng.exponential(np.exp(-risk)), rng.exponential(3, n)
    ids = pd.Index([f"{seed}-{number}x" for number in range(n)], name="sample")
    table = {
        "years": np.minimum(time, end).round(1) + 0.1,
        "died": (time <= end).astype(int),
        "cause": np.where(time <= end, rng.choice([1, 2], n, p=[0.8, 0.2]), 0),
        "site": rng.choice(["a", "b"], n),
        "age": rng.normal(60, 9, n).round(),
        "level": (risk + rng.normal(size=n)).round(3),
        "response": np.where(risk + rng.logistic(size=n) > 0, "yes", "no"),
        "treated": rng.integers(2, size=n),
    }
    return pd.DataFrame(values, ids, [f"p{number}" for number in range(genes)]), pd.DataFrame(table, ids)


def other_platform():
    """Named by gene, on another scale, with follow-up in months. GENE2 goes the other way, and has ties and gaps."""
    expression, table = cohort(2, effects=(1.0, -1.0, -1.0))
    expression = (8 + 2 * expression).set_axis(GENES, axis=1)
    expression["GENE2"] = expression["GENE2"].round().where(np.arange(len(table)) % 10 > 0)
    status = np.where(table["died"], "Dead", "Alive")
    return expression, pd.DataFrame({"months": table["years"] * 12, "status": status, "site": table["site"]})

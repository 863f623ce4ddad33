"""The level of a replication's P where no hit holds, and its time: python -m benchmarks.replication"""

import time
from typing import Any

import numpy as np
import pandas as pd

import xtile_widget as xt

HITS, COHORTS = 1000, 20
QUESTIONS: dict[str, dict[str, Any]] = {
    "survival": {"time": "years", "event": "died"},
    "two cuts": {"time": "years", "event": "died", "cuts": 2},
    "adjusted": {"time": "years", "event": "died", "adjust_for": "age"},
    "yes/no": {"outcome": "died"},
}


def noise(rng: np.random.Generator, n: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A third of the patients have an event, and no gene has any effect."""
    ids = pd.Index([f"s{number}" for number in rng.integers(10**12, size=n)], name="sample")
    age = rng.normal(size=n)
    event, end = rng.exponential(2 * np.exp(-0.5 * age)), rng.exponential(1, n)
    table = pd.DataFrame({"years": np.minimum(event, end), "died": (event <= end) * 1, "age": age}, ids)
    return pd.DataFrame(rng.normal(size=(n, HITS)), ids).add_prefix("G"), table


def main() -> None:
    print("question|P ≤ 0.05|P ≤ 0.01|P ≤ 0.001|direction agrees|cohorts with a false hit by q|by q_cautious|seconds")
    for name, options in QUESTIONS.items():
        rng = np.random.default_rng(0)
        hits = xt.screen(*noise(rng, 300), permutations=99, progress=False, **options)
        start = time.perf_counter()
        tables = [hits.replicate(*noise(rng, 150), top=HITS, progress=False).table for _ in range(COHORTS)]
        seconds, rows = (time.perf_counter() - start) / COHORTS, pd.concat(tables)
        shares = [f"{(rows['p'] <= level).mean():.2%}" for level in (0.05, 0.01, 0.001)]
        plain = sum((table["agrees"] & (table["q"] <= 0.05)).any() for table in tables)
        false = sum(table["replicates"].any() for table in tables)
        print(name, *shares, f"{rows['agrees'].mean():.1%}", plain, false, f"{seconds:.1f}", sep="|")


if __name__ == "__main__":
    main()

"""Example data: a real cohort that lifelines distributes, and a simulated cohort with gene expression."""

from importlib.metadata import distribution

import numpy as np
import pandas as pd

from xtile_widget.core.errors import check_count, check_seed


def example() -> pd.DataFrame:
    """Load the GBSG2 trial of 686 women with node-positive breast cancer (Schumacher et al. 1994) from lifelines.

    Returns
    -------
    DataFrame
        `rfstime` is the time to recurrence or death in days, and `status` is 1 if either occurred.

    Examples
    --------
    >>> xt.example().shape
    (686, 10)
    """
    # The file is located without importing lifelines, which takes seconds.
    table = pd.read_csv(str(distribution("lifelines").locate_file("lifelines/datasets/gbsg2.csv")))
    table.columns = ["hormone_therapy", "age", "menopause", "size", "grade", "nodes", "pgr", "er", "rfstime", "status"]
    table["grade"] = pd.Categorical(table["grade"], ["I", "II", "III"], ordered=True)
    table.attrs["source"] = {"name": "the GBSG2 example", "reader": "example", "options": {}}
    return table


def simulated_example(seed: int = 0, patients: int = 200) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Simulate the expression of 2,000 genes, of which only G0 to G11 are associated with the risk of relapse.

    Parameters
    ----------
    seed : int
        The seed of the random number generator. Each seed gives different patients.
    patients : int
        The number of patients.

    Returns
    -------
    expression, clinical : DataFrame
        Both are indexed by sample id. `clinical` has the columns `years`, `relapse`, `er`, `size` and `outcome`, which
        is "poor" for a relapse within five years and "good" for no relapse within ten.

    Examples
    --------
    >>> genes, patients = xt.simulated_example(seed=2, patients=50)
    >>> genes.shape
    (50, 2000)
    """
    rng, n = np.random.default_rng(check_seed(seed)), check_count("patients", patients, 1, 100_000)
    ids = pd.Index([f"sim{seed}-{number:03}" for number in range(n)], name="sample")
    risk, values = rng.normal(size=n), rng.normal(8, 1, (n, 2000))
    values[:, :12] += np.outer(risk, [0.7, -0.7] * 6)
    relapse, last_visit = rng.exponential(10 * np.exp(-1.2 * risk)), rng.uniform(8, 20, n)
    years = np.minimum(relapse, last_visit).round(2)
    clinical = {
        "years": years,
        "relapse": (relapse < last_visit).astype(int),
        "outcome": np.where(years < 5, "poor", np.where(years > 10, "good", None)),  # type: ignore[call-overload]
        "er": rng.choice(["negative", "positive"], n, p=[0.35, 0.65]),
        "size": np.exp(0.8 + 0.15 * risk + rng.normal(0, 0.35, n)).round(1),
    }
    tables = pd.DataFrame(values.round(3), ids, [f"G{number}" for number in range(2000)]), pd.DataFrame(clinical, ids)
    for place, table in enumerate(tables):
        source = {
            "reader": "simulated_example",
            "options": {"seed": seed, "patients": patients},
            "suffix": f"[{place}]",
        }
        table.attrs["source"] = {"name": "the simulated example", **source}
    return tables

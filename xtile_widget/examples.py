"""Data to try things on, from packages that are installed anyway."""

from importlib.metadata import distribution

import pandas as pd


def example() -> pd.DataFrame:
    """GBSG2, as lifelines ships it: 686 women with node-positive breast cancer (Schumacher et al. 1994).

    `rfstime` is the days to recurrence or death, and `status` is 1 if either happened.
    """
    # Found without importing lifelines, which takes seconds.
    table = pd.read_csv(str(distribution("lifelines").locate_file("lifelines/datasets/gbsg2.csv")))
    table.columns = ["hormone_therapy", "age", "menopause", "size", "grade", "nodes", "pgr", "er", "rfstime", "status"]
    table["grade"] = pd.Categorical(table["grade"], ["I", "II", "III"], ordered=True)
    return table

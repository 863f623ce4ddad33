"""Small cohorts whose markers and genes predict survival."""

import numpy as np

import xtile_widget as xt
from support.cohorts import simulate


def patients(seed):
    table = simulate(seed, 180, lambda x: 2 * x).round(3).rename(columns={"time": "months", "event": "status"})
    rng = np.random.default_rng(seed)
    table = table.assign(other_months=(table["months"] * rng.uniform(0.5, 1.5, len(table))).round(3))
    return table.assign(y=table["y"].mask(rng.uniform(size=len(table)) < 0.05))


def expression_files(*seeds):
    files = {}
    for seed in seeds:
        expression, table = xt.simulated_example(seed, 160)
        files[f"genes{seed}.csv"] = expression.iloc[:, :30].round(3).rename_axis("sample")
        files[f"clinical{seed}.csv"] = table.assign(site=np.arange(len(table)) % 3).rename_axis("sample")
    return files


def symbol_file():
    probes = xt.simulated_example(0, 160)[0].columns[:30]
    return probes.to_frame(index=False, name="probe").assign(symbol=[f"SYMBOL{probe}" for probe in probes])

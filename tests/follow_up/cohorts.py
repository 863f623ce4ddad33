"""One small cohort, to be written down in many ways."""

import numpy as np
import pandas as pd

import xtile_widget as xt

_rng = np.random.default_rng(0)
MARKER = _rng.permutation(120)
_death, _visit = _rng.exponential(900, 120) * np.where(MARKER > 50, 0.5, 1.5), _rng.uniform(600, 2500, 120)
DAYS, DIED = np.ceil(np.minimum(_death, _visit)), _death < _visit
TABLE = pd.DataFrame({"x": MARKER, "time": DAYS, "status": DIED.astype(int)})
START = pd.Series(pd.Timestamp("2012-01-01") + pd.to_timedelta(_rng.integers(0, 900, 120), "D"))
END = START + pd.to_timedelta(DAYS, "D")


def analyse(table=TABLE, time="time", event="status", **options):
    return xt.XTile(table, "x", time, event, **options)


def times_of(analysis):
    patients = analysis.cohort.patients
    return patients.response[np.argsort(patients.row)]


def coded(censored, event, *others):
    """Each of the `others` takes the place of five rows at the top."""
    cells = np.where(DIED, np.array(event, object), np.array(censored, object))
    cells[: 5 * len(others)] = np.repeat(np.array(others, object), 5)
    return TABLE.assign(status=cells)

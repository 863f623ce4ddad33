import numpy as np
from scipy.stats import norm, t


def assert_equals_r(found, expected, rtol, paired):
    """R gives intervals however few the cases, a Wald P against 0.5, and paired figures by the normal curve.

    `paired` counts, for each row, the cases and controls who have the first score too.
    """
    expected, fewest = expected.drop(columns="p", errors="ignore"), found[["cases", "controls"]].min(axis=1)
    shared = paired[["cases", "controls"]].min(axis=1).loc[found.index]
    expected["difference_p"] = 2 * t.sf(norm.isf(expected["difference_p"] / 2), shared - 1)
    lower, upper = expected["difference_lower"], expected["difference_upper"]
    widening = (upper - lower) / 2 * (t.ppf(0.975, shared - 1) / norm.ppf(0.975) - 1)
    expected["difference_lower"], expected["difference_upper"] = lower - widening, upper + widening
    expected.loc[fewest < 10, expected.columns.str.contains("lower|upper|_p")] = np.nan
    assert (fewest >= 10).mean() >= 0.5
    np.testing.assert_allclose(found[expected.columns], expected, rtol=rtol)

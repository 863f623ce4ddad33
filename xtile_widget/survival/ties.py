"""Efron's approximation for tied event times, which every Cox fit and baseline hazard takes from here.

References
----------
Efron B. The efficiency of Cox's likelihood function for censored data. J Am Stat Assoc 1977;72:557-565.
"""

from xtile_widget.core.execution.kernels import inner


@inner(inline="always")
def efron_risk_sum(at_risk: float, tied: float, step: int, n_tied: int) -> float:
    """Return the sum of a quantity over the risk set of one of several tied events.

    The order of the d tied events is unknown, so at step k = 0, ..., d - 1 each of those patients is taken to have
    left the risk set with probability k / d:

        R_k = R - (k / d) E

    Breslow's approximation uses step 0 for every event.

    Parameters
    ----------
    at_risk : float
        R, the sum over all patients at risk, including those with the tied events.
    tied : float
        E, the sum over the patients with the tied events.
    step, n_tied : int
        k and d.
    """
    return at_risk - step / n_tied * tied

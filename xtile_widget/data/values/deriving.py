"""Computing a derived column."""

from collections.abc import Sequence

import numpy as np

from xtile_widget.core.arrays import Floats
from xtile_widget.core.decimals import round_to_decimals
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.data.values.cells import unit_key
from xtile_widget.data.values.formulas import Formula

_ARITHMETIC = {"ratio": np.divide, "sum": np.add, "product": np.multiply, "difference": np.subtract}
_LOGS = {"log": np.log, "log2": np.log2, "log10": np.log10}


def derive(formula: Formula, operands: Sequence[Floats], units: Sequence[str]) -> tuple[Floats, str]:
    """Return the derived values and a note. A value is missing if an operand is missing or the result is undefined."""
    if formula.operation in ("sum", "difference") and len({unit_key(unit) for unit in units if unit}) > 1:
        shown = " and ".join(dict.fromkeys(filter(None, units)))
        raise InputError(f"The columns of {quote(formula.name)} are in {shown}. Convert them to the same unit.")
    stacked = np.array([round_to_decimals(operand) for operand in operands])
    undefined, cause = np.zeros(stacked.shape[1], bool), ""
    if formula.operation == "ratio":
        undefined, cause = (stacked[1] == 0) & ~np.isnan(stacked[0]), "a division by zero"
    elif formula.operation in _LOGS:
        undefined, cause = stacked[0] <= 0, "the logarithm of zero or less"
    stacked[:, undefined] = np.nan
    if formula.operation in _LOGS:
        values = _LOGS[formula.operation](stacked[0])
    else:
        values = _ARITHMETIC[formula.operation].reduce(stacked)
    lost = f"; it is missing in {count_of(undefined.sum(), 'row')} with {cause}" if undefined.any() else ""
    return round_to_decimals(values), f"{formula.name} was derived as {formula.expression}{lost}."

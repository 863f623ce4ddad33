"""Reading expression values, and distinguishing logs from raw intensities."""

from numbers import Real

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Option, Private
from xtile_widget.data.columns import is_real_dtype, read_numbers
from xtile_widget.data.samples.expression import check_frame

# No scanner or sequencer reaches 2**30, and raw values far exceed 30.
_LARGEST_LOG = 30.0
_LARGEST_LOG_OF_LOG = np.log2(20)
_LARGEST_VALUE = 1e30
_FLOOR = 40
_MANY_GENES = 100


def read_values(frame: pd.DataFrame, rows: Ints, columns: Ints) -> Floats:
    """Copy some cells into an array of shape (genes, samples), with NaN where empty. Text and infinity are errors."""
    part = frame if np.array_equal(columns, np.arange(frame.shape[1])) else frame.iloc[:, columns]
    if all(map(is_real_dtype, set(part.dtypes))):
        values = np.ascontiguousarray(part.iloc[rows].to_numpy(dtype=float, na_value=np.nan).T)
        values = values if values.flags.writeable else values.copy()
    else:
        values = np.array([read_numbers(column, "feature") for _, column in part.iloc[rows].items()])
    if max(np.fmax.reduce(values, axis=None), -np.fmin.reduce(values, axis=None)) > _LARGEST_VALUE:
        gene, sample = np.argwhere(np.abs(values) > _LARGEST_VALUE)[0]
        raise InputError(
            f"The feature {quote(part.columns[gene])} is {values[gene, sample]:g}",
            Private(f" in sample {quote(part.index[rows[sample]])}"),
            ". Correct or empty such cells. The log of 0 is -inf: floor the values, or add 1, before taking logs.",
        )
    return values


def varying(values: Floats) -> Flags:
    """The rows of genes x samples that have two different values."""
    return np.asarray(np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1))


def looks_unlogged(values: Floats) -> bool:
    """Whether over 1% of the values are too large to be logs."""
    return bool(np.count_nonzero(values > _LARGEST_LOG) > 0.01 * values.size)


def check_log_option(log: bool, counts: str) -> None:
    if log and counts == "yes":
        raise InputError(Option("log"), " is for intensities. Counts are logged as they are normalised.")


def log_intensities(expression: pd.DataFrame, floor: float = _FLOOR) -> pd.DataFrame:
    """Raise unlogged intensities to `floor` and take log2, as the ADA paper does for Affymetrix arrays.

    Parameters
    ----------
    expression : DataFrame
        Raw intensities. Values that are already logged are refused.
    floor : float
        Lower intensities are taken to be this.

    Returns
    -------
    DataFrame
        Of the same shape.

    References
    ----------
    Cheng J et al. BMC Syst Biol 2013;7(Suppl 4):S2.

    Examples
    --------
    >>> logged = xt.signatures.log_intensities(2**expression)
    """
    check_frame(expression)
    if not isinstance(floor, Real) or not 0 < floor < np.inf:
        raise InputError(Option("floor"), f" must be a positive number, not {quote(floor)}.")
    values = read_values(expression, *map(np.arange, expression.shape))
    return pd.DataFrame(floored_logs(values, floor).T, expression.index, expression.columns)


def as_logs(frame: pd.DataFrame, is_gene: Flags) -> pd.DataFrame | None:
    """The table's numbers floored and logged, or None if they are logs already. `is_gene` marks the known genes."""
    is_numeric = is_gene | np.array([is_real_dtype(dtype) for dtype in frame.dtypes])
    if not is_numeric.any():
        return None
    values = read_values(frame, np.arange(len(frame)), np.flatnonzero(is_numeric))
    # Among a few columns, ages and times could pass for intensities.
    judged = values[is_gene[is_numeric]] if is_gene.any() and len(values) < _MANY_GENES else values
    if np.count_nonzero(judged > _LARGEST_LOG) <= 0.2 * np.count_nonzero(~np.isnan(judged)):
        return None
    return pd.DataFrame(np.log2(np.maximum(values, _FLOOR)).T, frame.index, frame.columns[is_numeric])


def floored_logs(values: Floats, floor: float = _FLOOR) -> Floats:
    """Raise raw intensities to `floor` and take log2. Values that are already logs are refused."""
    largest = np.fmax.reduce(values, axis=None)
    if not largest > max(_LARGEST_LOG, floor):
        raise InputError(
            f"The largest value is {largest:.3g}, so these are already logs. Flooring them at {floor:g} and "
            "logging them again would erase them. Use the table as it is, or go back to the file before any floor."
        )
    return np.log2(np.maximum(values, floor))


def require_logs(values: Floats) -> None:
    """Refuse values that are constant, or that seem to have been logged twice."""
    largest, smallest = np.fmax.reduce(values, axis=None), np.fmin.reduce(values, axis=None)
    if not largest > smallest:
        raise InputError(
            f"Every expression value is {largest:g}, as happens when logs are floored at 40. "
            "Go back to the logged values: the floor is for unlogged intensities only."
        )
    if largest < _LARGEST_LOG_OF_LOG and np.count_nonzero(values < 0) < 0.01 * values.size:
        raise InputError(
            f"The expression values only run from {smallest:.3g} to {largest:.3g}, so they seem to be logged twice. "
            "Go back to the log2 values. If they are log10 intensities, multiply them by 3.32."
        )

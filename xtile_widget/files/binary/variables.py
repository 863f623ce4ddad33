"""Building a table from the labelled variables of SPSS, Stata, SAS or R."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from xtile_widget.core.errors import list_some, quote
from xtile_widget.data.text import fold_cell
from xtile_widget.data.vocabulary.missing import MISSING_MEASUREMENTS

# As a value label, "unspecified" is usually a category of a classification such as ICD.
_MEANS_MISSING = set(MISSING_MEASUREMENTS.split(", ")) - {"unspecified", "not specified"}


class Variable(NamedTuple):
    """A column, in which the values that the file declares as missing are already NaN."""

    name: str
    values: pd.Series
    label: str | None = None
    value_labels: Mapping[Any, str] | None = None
    is_ordinal: bool = False


def labelled_table(variables: Sequence[Variable], use_value_labels: bool) -> pd.DataFrame:
    columns = []
    set_missing: list[str] = []
    kept: list[str] = []
    for name, column, _, labels, is_ordinal in variables:
        if labels and use_value_labels:
            present = {code: labels[code] for code in column.dropna().unique() if code in labels}
            unknown = [code for code, label in present.items() if fold_cell(label) in _MEANS_MISSING]
            set_missing += [f"{name} = {quote(code)} ({quote(labels[code])})" for code in unknown]
            column = _apply_labels(column.mask(column.isin(unknown)), labels, is_ordinal)
            if not isinstance(column.dtype, pd.CategoricalDtype):
                kept += [f"{name} = {quote(code)} ({quote(labels[code])})" for code in present if code not in unknown]
        columns.append(column)
    table = pd.DataFrame(dict(enumerate(columns)))
    table.columns = pd.Index([variable.name for variable in variables])  # R allows two columns to have one name.
    notes = {
        "These codes were read as missing because of their value labels": set_missing,
        "These codes have value labels but were kept as numbers": kept,
    }
    table.attrs = {
        "notes": [f"{lead}: {list_some(codes, len(codes))}." for lead, codes in notes.items() if codes],
        "labels": {variable.name: variable.label for variable in variables if variable.label},
    }
    return table


def _apply_labels(column: pd.Series, labels: Mapping[Any, str], is_ordinal: bool) -> pd.Series:
    """Return a categorical if every value has its own label. Otherwise the column is a measurement and is unchanged."""
    codes = sorted(column.dropna().unique())
    names = [labels.get(code, "").strip() for code in codes]
    if not codes or not all(names) or len(set(names)) < len(names):
        return column
    positions = pd.Index(codes).get_indexer(column)
    return pd.Series(pd.Categorical.from_codes(positions, names, ordered=is_ordinal), column.index)

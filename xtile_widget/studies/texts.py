"""Text in a numeric column of new patients. It is judged beside the training values, and so alike in any batch."""

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.errors import InputError
from xtile_widget.cutpoints.scale import Scale
from xtile_widget.data.columns import is_real_dtype
from xtile_widget.data.values.cells import read_cell
from xtile_widget.studies.variables import Variable


def read_cells(scale: Scale, cells: pd.Series) -> Floats:
    """New patients' cells on a scale. Unknown levels are infinite, and codes such as 999 are kept, to be flagged."""
    measure = scale.measure(cells)
    measure.check(codes=False)
    values = scale.values_of(measure.column, measure.unit)
    if np.isinf(values).sum() > np.isfinite(values).sum():  # The whole column is coded differently.
        scale.refuse_unknown_levels(measure.column, values)
    return values


def read_texts(variable: Variable, cells: pd.Series) -> tuple[pd.Series, Flags]:
    """The cells with each top category written as its limit, and whether each cell is unreadable.

    "80+" is a top category only if no training value was above 80.
    """
    if variable.scale.levels or is_real_dtype(cells.dtype):
        return cells, np.zeros(len(cells), bool)
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    texts = cells[~np.isfinite(numbers)].dropna().drop_duplicates()
    if (span := variable.span) is None:
        highest = [*numbers[np.isfinite(numbers)].nlargest(1)]
    else:
        highest = [span.highest - (span.highest - span.lowest) / 1e6]  # The highest may itself have been "85+".

    def read(some: list[object]) -> Floats | None:
        column = pd.Series([*some, *(f"{each} {variable.scale.unit}" for each in highest)], dtype=object)
        try:
            return read_cells(variable.scale, column)
        except InputError:
            return None

    limits = {
        text: f"{cell.value} {cell.unit}"
        for text in texts
        if (cell := read_cell(text)).kind == "≥" and (values := read([text])) is not None and values[0] == cell.value
    }
    # Texts that differ only in their digits are judged together, since a column may have thousands.
    texts = texts[~texts.isin(limits)]
    alike = texts.groupby(texts.astype(str).str.replace(r"[\d.]+", "0", regex=True).to_numpy())
    is_unreadable = cells.isin([text for _, some in alike if read(some.tolist()) is None for text in some])
    return cells.astype(object).replace(limits) if limits else cells, is_unreadable.to_numpy()


def name_new_units(variable: Variable, cells: pd.Series) -> Flags:
    """Whether each cell names a unit, although the training cells named none."""
    if variable.scale.unit or variable.scale.levels or is_real_dtype(cells.dtype):
        return np.zeros(len(cells), bool)
    return cells.isin([cell for cell in cells.dropna().unique() if read_cell(cell).unit]).to_numpy()

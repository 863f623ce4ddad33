"""A study from the choices that the app and the command line both offer."""

from collections.abc import Hashable

import pandas as pd

from xtile_widget.data.columns import get_column
from xtile_widget.signatures.scales import log_intensities
from xtile_widget.signatures.study import Study, read_study, refuse_ungrouped_patients


def prepare_study(
    expression: pd.DataFrame | None,
    table: pd.DataFrame,
    labels: pd.Series,
    positive: object,
    features: list[Hashable] | None,
    groups: Hashable | None,
    take_logs: bool,
) -> Study:
    """`labels` has a row for each of `table`. Without `expression`, the features are columns of `table`."""
    patients = None if groups is None else get_column(table, groups, "patient id")
    if patients is None:
        refuse_ungrouped_patients(table, labels.notna().to_numpy())
    if expression is not None:
        matrix = log_intensities(expression) if take_logs else expression
        if features is None and labels.name in matrix.columns:
            # A column of that name is then judged by its values, as a user of the app cannot drop it.
            labels = labels.rename(f"{labels.name} (clinical)")
        return read_study(matrix, labels, positive, features, patients, table)
    values = table.loc[:, table.columns.isin(features or [])]
    values = log_intensities(values) if take_logs else values.copy()
    values.insert(0, labels.name, labels.array, allow_duplicates=True)
    return read_study(values, labels.name, positive, features, patients)

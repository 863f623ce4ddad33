"""`reopen`."""

from typing import Any

import pandas as pd

from xtile_widget.api.discovery import Discovery
from xtile_widget.api.screen import Hits
from xtile_widget.api.study import Study
from xtile_widget.api.xtile import XTile
from xtile_widget.core.parallel import reporting
from xtile_widget.core.saving import FilePath
from xtile_widget.data.columns import check_table
from xtile_widget.work.saving import SavedWork, repeating_saved_work
from xtile_widget.work.screening import Screening


def reopen(path: FilePath, table: pd.DataFrame, *others: pd.DataFrame, changed: bool = False) -> Any:
    """Saved work, run again on the table that it was done on.

    Parameters
    ----------
    path : path
        What `save` wrote, or the app's “Save work”.
    table : DataFrame
        The patients' table.
    *others : DataFrame
        The expression table, if there was one; then any second cohorts. A validation whose cohort is not given keeps
        the text that it had.
    changed : bool
        Repeat the work although the table is no longer the same.

    Returns
    -------
    XTile, Hits, Study or Discovery
        Whichever was saved, with its log. Its widget, figure and report start from the saved pin.

    Examples
    --------
    >>> path = xt.XTile(xt.example(), "age", "rfstime", "status").save("work.json")
    >>> xt.reopen(path, xt.example()).marker
    'age'
    """
    check_table(table)
    saved = SavedWork.load(path)
    expression = others[0] if "expression" in saved.tables and others else None
    second = others[0] if "validation" in saved.tables and others else None
    with repeating_saved_work():
        saved.check(changed, table=table, expression=expression, validation=second)
        saved = saved.with_splits(table, expression)
        if saved.recipe.kind == "cut":
            return XTile.reopened(saved, table, others)
        with reporting(True, "Reopening") as report:
            if saved.recipe.kind == "study":
                return Study.reopened(saved, table, second, report)
            if saved.recipe.kind == "signature":
                return Discovery.reopened(saved, table, expression, report)
            return Hits.of(Screening.reopened(saved, table, expression, report))

"""`survival_figure`."""

from collections.abc import Hashable, Sequence
from typing import Any

import pandas as pd

from xtile_widget.core.saving import FilePath
from xtile_widget.data.follow_up.options import TimeColumns
from xtile_widget.reports.common.category_figure import category_figure
from xtile_widget.reports.common.drawing import JournalFigure
from xtile_widget.reports.common.style import FigureStyle
from xtile_widget.studies.categories import CategoryOptions, read_categories


def survival_figure(
    table: pd.DataFrame,
    by: Hashable,
    time: TimeColumns,
    event: Hashable,
    path: FilePath | None = None,
    *,
    reference: object = None,
    bands: bool = False,
    heading: str | None = None,
    restricted_time: float | None = None,
    endpoint: str | None = None,
    names: Sequence[str] = (),
    time_unit: str | None = None,
    data_unit: str | None = None,
    time_limit: float | None = None,
    time_step: float | None = None,
    size: float | Sequence[float] | None = None,
    **options: Any,
) -> JournalFigure:
    """The curves of any grouping, with numbers at risk, a P value and hazard ratios.

    The P value and hazard ratios are valid only for prespecified groups. For groups whose cut-points or score were
    chosen on these patients, use `XTile.figure` or `study`. With a competing event the curves are cumulative
    incidences, compared by Gray's test.

    Parameters
    ----------
    table : DataFrame
        One row for each patient.
    by : column
        Its 2 to 10 values are the groups. Stages, grades and ordered categoricals keep their order.
    time, event : column
        The follow-up, and whether it ended in the event.
    path : path, optional
        Where to save it, as .svg, .pdf, .png or .tiff.
    reference : value, optional
        The group that the others are set against. By default the lowest or, with no order, the commonest.
    bands : bool
        Draw 95% bands.
    heading : str, optional
        The word above the groups.
    restricted_time : float, optional
        Give restricted means up to here. They come unasked where hazards seem not to be proportional.
    data_unit : str, optional
        The times' own unit, where the column's name does not say.
    endpoint : str, optional
        The title of the curves' vertical axis.
    names : list of str, optional
        The groups' names, in order.
    time_unit : {"days", "weeks", "months", "years"}, optional
        Of the axis. Times are converted to it if their own unit is known, and else are taken to be in it.
    time_limit, time_step : float, optional
        Where the axis ends, and how far apart its ticks are. Neither changes the P.
    size : float or (float, float), optional
        The width, or the width and the height, in millimetres.
    **options
        Those in `help(XTile)`, such as `event_value`, `where`, `strata` and `adjust_for`.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.

    References
    ----------
    Kaplan EL, Meier P. J Am Stat Assoc 1958;53:457-481.
    Gray RJ. Ann Stat 1988;16:1141-1154.

    Examples
    --------
    >>> figure = xt.survival_figure(xt.example(), "grade", "rfstime", "status", data_unit="days", time_unit="years")
    """
    style = FigureStyle(endpoint, names, time_unit, time_limit, time_step, size)
    own_unit = data_unit or (time_unit if options.get("start") is not None else None)
    recipe = CategoryOptions(by=by, time=time, event=event, time_unit=own_unit, **options)  # type: ignore[arg-type]
    figure = category_figure(read_categories(table, recipe, reference), style, bands, heading, restricted_time)
    if path is not None:
        figure.save(path)
    return figure

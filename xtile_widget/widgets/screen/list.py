"""The table of a screen and its plot of effect against significance. js/src/screen/state.ts has its state."""

import json

import anywidget
import numpy as np
import pandas as pd
import traitlets

from xtile_widget.cutpoints.outcomes.base import Words
from xtile_widget.cutpoints.screening.screen import Screen
from xtile_widget.cutpoints.screening.significance import FDR
from xtile_widget.reports.common.shapes import GROUP_COLOURS, round_ticks, tick_text
from xtile_widget.widgets.common.labels import APP
from xtile_widget.widgets.common.parts import bundle

MOST_ROWS = 200_000
_COLOURS = ["#9a9ea8", GROUP_COLOURS["high"], GROUP_COLOURS["low"], "#e07b00"]


class ScreenList(anywidget.AnyWidget):
    """`chosen` is a row of the screen's table, or -1."""

    _esm = bundle("screen")
    table = traitlets.Dict(None, allow_none=True).tag(sync=True)
    chosen = traitlets.Int(-1).tag(sync=True)

    def load(self, screen: Screen) -> None:
        table = screen.table.iloc[:MOST_ROWS]
        texts = screen.readable_rows(np.arange(len(table)), APP)
        names = screen.labels[:MOST_ROWS]
        lowest_cut = pd.to_numeric(table["cuts"].map(lambda cuts: cuts[0], na_action="ignore"), errors="coerce")
        smallest_group = table["sizes"].map(min, na_action="ignore")
        columns = [pd.Series(names).str.casefold(), table["q"], table["p"], table["statistic"], table[screen.effect]]
        columns += [lowest_cut, smallest_group, table["direction"]]
        self.table = {
            "columns": ["Marker", *texts.columns],
            "cells": json.dumps([names, *texts.to_numpy().T.tolist()], ensure_ascii=False).encode(errors="replace"),
            "ranks": np.array([column.rank(method="first") for column in columns], np.float32).tobytes(),
            **_plot(table, screen.effect, screen.source.outcome.words),
        }


def _plot(table: pd.DataFrame, effect: str, words: Words) -> dict[str, object]:
    """The points, as fractions of the axes. A hazard ratio that is not estimable goes to the edge."""
    is_ratio, direction = effect.endswith("ratio"), table["direction"].fillna("").astype(str)
    # The side on which the effect is above 1, or above 0.
    above, below = (words.worse, words.better) if words.worse != "lower" else (words.better, words.worse)
    rises = (direction.str.endswith(above) | (direction == "unclear") & (table[effect] > is_ratio)).to_numpy()
    x = np.log2(table[effect].to_numpy()) if is_ratio else table[effect].to_numpy()
    reach = float(np.abs(x[np.isfinite(x)]).max(initial=0) or 1) * 1.06
    x = np.where(np.isfinite(x), x, np.where(rises, reach, -reach))
    y = -np.log10(table["p"].to_numpy())
    top = float(np.nanmax(y, initial=2)) * 1.06
    significant = (table["q"] < FDR).to_numpy()
    kinds = np.select([~significant, direction.str.startswith("U").to_numpy(), rises], [0, 3, 1], 2)
    sides = (f"high {above}", f"high {below}")
    x_ticks = [tick for tick in round_ticks(-reach, reach, 5) if not is_ratio or reach < 1 or tick % 1 == 0]
    return {
        "points": np.column_stack([x / reach / 2 + 0.5, y / top]).astype(np.float32).tobytes(),
        "kinds": kinds.astype(np.uint8).tobytes(),
        "legend": list(zip([f"q ≥ {FDR}", *sides, "U-shape"], _COLOURS, strict=True)),
        "x": {
            "title": f"Uncorrected {effect.replace('_', ' ')}, high against low"
            if is_ratio
            else "Difference, high minus low",
            "ticks": [(f"{2**tick:.3g}" if is_ratio else tick_text(tick), tick / reach / 2 + 0.5) for tick in x_ticks],
        },
        "y": {"title": "Corrected P", "ticks": [(f"{10.0**-power:g}", power / top) for power in range(int(top) + 1)]},
    }

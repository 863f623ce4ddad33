"""Discoveries within clinical subgroups, side by side, as in the ADA paper's Table 2."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from xtile_widget.core.errors import count_of, list_some
from xtile_widget.core.messages import Message
from xtile_widget.core.results import Result, format_p
from xtile_widget.signatures.fitting.strata import EVERYONE

if TYPE_CHECKING:
    from xtile_widget.signatures.discovery import Findings


@dataclass(frozen=True, eq=False, repr=False)
class Subgroups(Result):
    """`subgroups["er = 1"]` is that subgroup's Discovery. `counts` has each one's samples and cases."""

    section = "Subgroups"

    discoveries: dict[str, "Findings"]
    skipped: dict[str, str]
    counts: dict[str, tuple[int, int]]
    measure: str

    def __getitem__(self, name: str) -> "Findings":
        return self.discoveries[name]

    def sentences(self) -> list[str]:
        found = sum(discovery.signature is not None for discovery in self.discoveries.values())
        return [
            f"There is a signature in {found} of {count_of(len(self.discoveries), 'group')}.",
            "Each P value is for its own group. With many groups, expect some signatures and high figures by chance.",
            *(Message(f"Skipped {name}. ", reason) for name, reason in self.skipped.items()),
        ]

    def methods(self) -> list[str]:
        subgroups = count_of(len(self.discoveries.keys() - {EVERYONE}), "clinical subgroup")
        return [f"The whole procedure was repeated within {subgroups}."]

    def to_frame(self) -> pd.DataFrame:
        rows = []
        for name, (samples, cases) in self.counts.items():
            found = self.discoveries.get(name)
            if found is None:
                figures = [np.nan, np.nan, np.nan, [], []]
            else:
                genes = found.to_frame()
                lists = (genes.index[genes["direction"] == side].tolist() for side in ("up", "down"))
                figures = [found.nested, found.nested_se, found.p, *lists]
            rows.append([samples, cases, samples - cases, *figures, self.skipped.get(name)])
        sides = ("cases", "controls") if self.measure == "AUC" else ("events", "censored")
        columns = ["n", *sides, self._nested, "nested_se", "p", "up", "down", "skipped"]
        return pd.DataFrame(rows, pd.Index(self.counts, name="subgroup"), columns)

    def readable_frame(self) -> pd.DataFrame:
        frame = self.to_frame().drop(columns="skipped").round({self._nested: 2, "nested_se": 2})
        genes = {side: [list_some(names, len(names), most=4) for names in frame[side]] for side in ("up", "down")}
        return frame.assign(p=frame["p"].map(format_p), **genes)

    @property
    def _nested(self) -> str:
        return f"nested_{self.measure.lower()}"

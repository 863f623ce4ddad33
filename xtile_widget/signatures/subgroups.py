"""Discoveries within clinical subgroups, side by side, as in the ADA paper's Table 2."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags
from xtile_widget.core.errors import InputError, count_of, list_some, quote
from xtile_widget.core.execution.parallel import Progress, part, reporting
from xtile_widget.core.messages import Message
from xtile_widget.core.results import Result, format_p
from xtile_widget.data.columns import trim_text
from xtile_widget.signatures.discovery import Findings

_EVERYONE = "all"
_MOST_SUBGROUPS = 200


@dataclass(frozen=True, eq=False, repr=False)
class Subgroups(Result):
    """`subgroups["er = 1"]` is that subgroup's Discovery. `counts` has each one's samples and cases."""

    section = "Subgroups"

    discoveries: dict[str, Findings]
    skipped: dict[str, str]
    counts: dict[str, tuple[int, int]]
    measure: str

    def __getitem__(self, name: str) -> Findings:
        return self.discoveries[name]

    def sentences(self) -> list[str]:
        found = sum(discovery.signature is not None for discovery in self.discoveries.values())
        return [
            f"There is a signature in {found} of {count_of(len(self.discoveries), 'group')}.",
            "P values are not adjusted for the number of subgroups, so some signatures are expected by chance.",
            *(Message(f"Skipped {name}. ", reason) for name, reason in self.skipped.items()),
        ]

    def methods(self) -> list[str]:
        subgroups = count_of(len(self.discoveries.keys() - {_EVERYONE}), "clinical subgroup")
        return [f"The whole procedure was repeated within {subgroups}."]

    def to_frame(self) -> pd.DataFrame:
        rows = []
        for name, (samples, cases) in self.counts.items():
            found = self.discoveries.get(name)
            if found is None:
                estimates = [np.nan, np.nan, np.nan, [], []]
            else:
                genes = found.to_frame()
                lists = (genes.index[genes["direction"] == side].tolist() for side in ("up", "down"))
                estimates = [found.nested, found.nested_se, found.p, *lists]
            rows.append([samples, cases, samples - cases, *estimates, self.skipped.get(name)])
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


def discover_in_subgroups(whole: Findings, by: pd.DataFrame | pd.Series, progress: Progress) -> Subgroups:
    """Discover again within each level of each column of `by`, and within their crossings."""
    if not isinstance(by, pd.DataFrame | pd.Series):
        raise InputError("Give the clinical columns themselves, such as table[['er', 'node']].")
    members = list_subgroups(whole.study.look_up(pd.DataFrame(by), "clinical table"))
    found: dict[str, Findings] = {}
    skipped: dict[str, str] = {}
    with reporting(progress, "Subgroups") as report:
        for done, (name, kept) in enumerate(members.items()):
            stage = part(report, done / len(members), (done + 1) / len(members))
            try:
                found[name] = whole if kept.all() else whole.rerun_in(kept, name, stage)
            except InputError as error:
                skipped[name] = error.message
    counts = {name: (int(kept.sum()), int(whole.study.is_case[kept].sum())) for name, kept in members.items()}
    return Subgroups(found, skipped, counts, whole.study.target.measure)


def list_subgroups(clinical: pd.DataFrame) -> dict[str, Flags]:
    """Everyone, each level of each column, and each crossing that occurs, by names such as "er = 1, node = 0"."""
    levels = {}
    for name, column in clinical.items():
        texts = trim_text(column).map(lambda cell: cell if isinstance(cell, str) else quote(cell), na_action="ignore")
        levels[str(name)] = texts.to_numpy()
    if np.prod([pd.Series(texts).nunique() + 1.0 for texts in levels.values()]) > _MOST_SUBGROUPS:
        counts = ", ".join(f"{quote(name)} has {pd.Series(texts).nunique():,}" for name, texts in levels.items())
        raise InputError(
            f"These columns have too many values to make subgroups of ({counts}); the limit is {_MOST_SUBGROUPS} "
            "subgroups. Use fewer columns, and categorise continuous ones."
        )
    frame = pd.DataFrame(levels)
    subgroups = {_EVERYONE: np.ones(len(clinical), bool)}
    for depth in range(1, len(levels) + 1):
        for names in combinations(levels, depth):
            for values, members in frame.groupby(list(names)):
                title = ", ".join(f"{name} = {value}" for name, value in zip(names, values, strict=True))
                subgroups[title] = frame.index.isin(members.index)
    return subgroups

"""A division of the patients: its cuts and a summary of each group. It holds no patient's data."""

import json
import math
from collections.abc import Hashable
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from xtile_widget.core.columns import get_column
from xtile_widget.core.decimals import typed_number
from xtile_widget.core.results import Result, format_estimate, format_number, format_p
from xtile_widget.core.saving import FilePath, dump_document, open_document, write_whole
from xtile_widget.cutpoints.scale import GROUP_NAMES, Cut, Scale, group_of

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Group:
    """A figure is NaN where it is not estimable or does not apply. Intervals are 95%."""

    name: str
    rule: str
    size: int
    events: int = 0
    median: float = math.nan
    median_lower: float = math.nan
    median_upper: float = math.nan
    hazard_ratio: float = math.nan
    hazard_ratio_lower: float = math.nan
    hazard_ratio_upper: float = math.nan
    mean: float = math.nan
    mean_lower: float = math.nan
    mean_upper: float = math.nan
    sd: float = math.nan


_COLUMNS = {
    "survival": ("events", "median", "hazard_ratio"),
    "competing": ("events", "hazard_ratio"),
    "numeric": ("mean", "sd", "median"),
    "binary": ("mean",),
}


@dataclass(frozen=True, repr=False, eq=False)
class Division(Result):
    """Low is x <= c1, middle c1 < x <= c2, and high x > c2."""

    scale: Scale
    cuts: tuple[Cut, ...]
    groups: tuple[Group, ...]
    kind: str
    statistic_name: str
    statistic: float
    degrees: int
    p_uncorrected: float
    is_best: bool
    notes: tuple[str, ...]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Division) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((self.marker, self.cuts))

    @property
    def marker(self) -> str:
        return self.scale.name

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(group.size for group in self.groups)

    @property
    def hazard_ratios(self) -> tuple[float, ...]:
        """Each higher group against the lowest (Cox, Efron's ties); NaN where not estimable."""
        if "hazard_ratio" not in _COLUMNS[self.kind]:
            return ()
        return tuple(group.hazard_ratio for group in self.groups[1:])

    @property
    def cut_values(self) -> tuple[float, ...]:
        return tuple(map(self.scale.to_value, self.cuts))

    @property
    def cuts_text(self) -> str:
        return " and ".join(map(str, self.cuts))

    def assign(self, values: Any) -> pd.Series:
        """Each value's group, as ordered categories. A missing value has no group."""
        column = get_column(values, self.marker, "marker") if isinstance(values, pd.DataFrame) else values
        column = column if isinstance(column, pd.Series) else pd.Series(column, name=self.marker)
        marker = self.scale.read(column)
        codes = np.where(np.isnan(marker), -1, group_of(marker, tuple(map(typed_number, self.cut_values))))
        groups = pd.Categorical.from_codes(codes, GROUP_NAMES[len(self.cuts)], ordered=True)
        return pd.Series(groups, column.index, name=f"{self.marker}_group")

    def add_groups(self, table: pd.DataFrame, marker: Hashable | None = None) -> pd.DataFrame:
        """A copy of the table with a column of groups, under a name that it does not have yet."""
        groups = self.assign(get_column(table, self.marker if marker is None else marker, "marker"))
        name = str(groups.name)
        while name in table.columns:
            name += "_new"
        return table.assign(**{name: groups.array})

    def without_inference(self, reason: str) -> "Division":
        """The same description with no P value and no interval."""
        ends = {field.name: math.nan for field in fields(Group) if field.name.endswith(("_lower", "_upper"))}
        groups = tuple(replace(group, **ends) for group in self.groups)  # type: ignore[arg-type]
        return replace(self, groups=groups, p_uncorrected=math.nan, notes=(reason, *self.notes))

    @property
    def is_descriptive(self) -> bool:
        return math.isnan(self.p_uncorrected)

    def test_text(self) -> str:
        return f"{self.statistic_name} = {format_number(self.statistic, 4)} on {self.degrees} df"

    def sentences(self) -> list[str]:
        origin = "Best division of" if self.is_best else "Division of"
        caution = (
            "That P ignores the search and is too small: test() gives the corrected one."
            if self.is_best
            else "That P holds only for cuts that were fixed before seeing these data."
        )
        p = "" if self.is_descriptive else f" Uncorrected P = {format_p(self.p_uncorrected)}. {caution}"
        return [f"{origin} {self.marker} at {self.cuts_text}", f"The {self.test_text()}.{p}", *self.notes]

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(map(asdict, self.groups)).set_index("name").rename_axis("group")
        frame = frame[["rule", "size", *(name for name in frame if name.startswith(_COLUMNS[self.kind]))]]
        if self.kind == "numeric":
            return frame.drop(columns=["median_lower", "median_upper"])
        return frame.rename(columns=lambda name: name.replace("mean", "proportion")) if self.kind == "binary" else frame

    def readable_rows(self, intervals: bool = True) -> list[dict[str, str]]:
        """The table of groups as text. Without `intervals` only hazard ratios and means keep theirs."""
        rows = []
        for group in self.groups:
            row = {"Group": group.name, "Definition": group.rule, "Patients": f"{group.size:,}"}
            mean = (group.mean, group.mean_lower, group.mean_upper)
            if self.kind == "binary":
                row["Proportion (95% CI)"] = format_estimate(*mean, ".1%")
            elif self.kind == "numeric":
                row["Mean (95% CI)"] = format_estimate(*mean, ".4g")
                row["SD"], row["Median"] = format_number(group.sd), format_number(group.median)
            else:
                row["Events"] = f"{group.events:,}"
                if self.kind == "survival":
                    row["Median (95% CI)" if intervals else "Median"] = _median_text(group, intervals)
                ratio = format_estimate(group.hazard_ratio, group.hazard_ratio_lower, group.hazard_ratio_upper)
                row["Plain hazard ratio (95% CI)"] = "reference" if group is self.groups[0] else ratio
            rows.append({name.removesuffix(" (95% CI)" * self.is_descriptive): cell for name, cell in row.items()})
        return rows

    def readable_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.readable_rows()).set_index("Group")

    def to_dict(self) -> dict[str, Any]:
        """Plain values, with None for a figure that is not estimable."""
        plain = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        plain |= {"groups": [asdict(group) for group in self.groups], "sizes": self.sizes}
        document = {"marker": self.marker, "levels": self.scale.levels, **plain}
        return json.loads(json.dumps(document), parse_constant=lambda _: None)

    def to_json(self) -> str:
        return dump_document("division", FORMAT_VERSION, self.to_dict())

    def save(self, path: FilePath) -> Path:
        return write_whole(path, self.to_json().encode())

    @classmethod
    def load(cls, path: FilePath) -> "Division":
        with open_document(path, "division", FORMAT_VERSION) as saved:
            scale = Scale(saved["marker"], tuple((float(value), str(label)) for value, label in saved["levels"]))
            plain = _restore_nan({field.name: saved[field.name] for field in fields(cls)[1:]})
            groups = tuple(Group(**_restore_nan(dict(group))) for group in saved["groups"])
            lists: dict[str, Any] = {"cuts": tuple(saved["cuts"]), "groups": groups, "notes": tuple(saved["notes"])}
            division = cls(scale, **plain | lists)
            values = division.cut_values
            if len(values) not in GROUP_NAMES or sorted(set(values)) != list(values) or division.kind not in _COLUMNS:
                raise ValueError("it needs a known kind and one or two cuts in rising order.")
            if scale.rules(values) != tuple(group.rule for group in groups):
                raise ValueError("its cuts are not those of its groups.")
            return division


def _restore_nan(plain: dict[str, Any]) -> dict[str, Any]:
    return {name: math.nan if value is None else value for name, value in plain.items()}


def time_text(time: float) -> str:
    return "not reached" if math.isnan(time) else format_number(time)


def _median_text(group: Group, interval: bool) -> str:
    if not interval or math.isnan(group.median_lower):
        return time_text(group.median)
    return f"{time_text(group.median)} ({time_text(group.median_lower)} to {time_text(group.median_upper)})"

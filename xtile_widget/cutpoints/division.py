"""Cut-points with a summary of each group. No patient's data are kept."""

import json
import math
from collections.abc import Hashable
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from xtile_widget.core.decimals import round_to_decimal
from xtile_widget.core.errors import InputError, list_all, quote
from xtile_widget.core.messages import Hint, Message
from xtile_widget.core.results import Result, format_estimate, format_number, format_p
from xtile_widget.core.saving import FilePath, checked_types, dump_document, open_document, write_whole
from xtile_widget.cutpoints.causes import cause_sentences
from xtile_widget.cutpoints.groups import Group
from xtile_widget.cutpoints.outcomes.base import OtherTest, Outcome
from xtile_widget.cutpoints.scale import Cut, Scale, check_saved_cuts, named_groups
from xtile_widget.cutpoints.small_sample import METHODS, FixedP
from xtile_widget.data.columns import with_columns
from xtile_widget.data.fingerprints import CohortFingerprint

FORMAT_VERSION = 4

Origin = Literal["search", "training", "hand", "prior"]
"""How cut-points arose: by a search of these patients or of a training set, by inspection, or by prespecification."""

FIXED_ORIGINS = ("training", "prior")
"""Cut-points of these origins are independent of the patients on whom they are tested."""

_TITLES = {
    "search": "Best {}",
    "training": "The training set's {}",
    "hand": "Selected {}",
    "prior": "Prespecified {}",
}
CAUTIONS = {
    "search": Message(
        "This P value is too small, because it does not allow for the search",
        Hint(python=": test() gives the corrected one"),
        ".",
    ),
    "training": "These patients were not used to choose the cut-points.",
    "hand": "This P value is valid only if the cut-points were prespecified.",
    "prior": "Prespecified cut-points need no correction.",
}


@dataclass(frozen=True, repr=False, eq=False)
class Division(Result):
    """A marker's cut-points and the groups that they define: x <= c1, then c1 < x <= c2, and so on.

    Attributes
    ----------
    cuts : tuple
        The cut-points, in ascending order.
    origin : {"search", "training", "hand", "prior"}
        How the cut-points were chosen, which determines how they are tested.
    statistic, p_uncorrected : float
        The χ² or F statistic, and a P value that is not corrected for any search. Report the P value of `XTile.test`.
    other_tests : tuple
        With a competing event, Gray's test.

    Examples
    --------
    >>> division = analysis.best(cuts=2)
    >>> division.cuts, division.sizes
    ((21, 107), (281, 206, 199))
    """

    scale: Scale
    cuts: tuple[Cut, ...]
    groups: tuple[Group, ...]
    kind: str
    statistic_name: str
    effect_name: str
    other_tests: tuple[OtherTest, ...]
    statistic: float
    degrees: int
    p_uncorrected: float
    origin: Origin
    notes: tuple[str, ...]
    replicates: int = 0  # The Monte Carlo replicates behind `p_uncorrected`; 0 if it is asymptotic.
    p_method: str = ""
    # The fingerprints of the patients on whom the cut-points were chosen; None in format 1.
    fingerprints: tuple[CohortFingerprint, ...] | None = ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Division) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((self.marker, self.cuts))

    @property
    def marker(self) -> str:
        """The name of the marker."""
        return self.scale.name

    @property
    def outcome(self) -> type[Outcome]:
        """The kind of outcome that the groups were compared on."""
        return Outcome.named(self.kind)

    @property
    def is_best(self) -> bool:
        return self.origin == "search"

    @property
    def is_fixed(self) -> bool:
        """Whether the cut-points are independent of these patients, so that uncorrected inference is valid."""
        return self.origin in FIXED_ORIGINS

    @property
    def set_phrase(self) -> str:
        """The words that follow a noun such as "groups" to say that they are those of a validation set."""
        return " of the validation set" if self.origin == "training" else ""

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of patients in each group, from the lowest."""
        return tuple(group.size for group in self.groups)

    @property
    def hazard_ratios(self) -> tuple[float, ...]:
        """The uncorrected hazard ratio of each higher group against the lowest; NaN where not estimable."""
        if not self.outcome.effect_is_ratio:
            return ()
        return tuple(group.hazard_ratio for group in self.groups[1:])

    @property
    def treatment_ratios(self) -> tuple[float, ...]:
        """The treatment's hazard ratio within each group, if a treatment was named."""
        return (
            tuple(group.treatment_ratio for group in self.groups) if any(group.treated for group in self.groups) else ()
        )

    @property
    def p_gray(self) -> float:
        """The uncorrected P value of Gray's test of the cumulative incidences; NaN without a competing event."""
        return next((test.p_uncorrected for test in self.other_tests if test.name.startswith("Gray")), math.nan)

    @property
    def cut_values(self) -> tuple[float, ...]:
        return tuple(map(self.scale.to_value, self.cuts))

    @property
    def cuts_text(self) -> str:
        return list_all(self.cuts)

    @property
    def cuts_noun(self) -> str:
        return "cut-point" if len(self.cuts) == 1 else "cut-points"

    @property
    def cuts_title(self) -> str:
        return f"{self.cuts_noun.capitalize()} at {self.cuts_text}"

    def assign(self, values: Any) -> pd.Series:
        """Each value's group. A missing value has none.

        Parameters
        ----------
        values : Series, list or DataFrame
            The marker's values, or a table that holds them.

        Returns
        -------
        Series
            Ordered categories, from "low".

        Examples
        --------
        >>> analysis.best(cuts=2).assign([5, 50, 300]).tolist()
        ['low', 'middle', 'high']
        """
        column = self.scale.column_in(values) if isinstance(values, pd.DataFrame) else values
        column = column if isinstance(column, pd.Series) else pd.Series(column, name=self.marker)
        self.refuse_old_fractions(column)
        measure = self.scale.measure(column)
        measure.check()
        self.scale.refuse_cuts_in_top_category(self.cut_values, measure.top_category)
        marker = self.scale.read_prepared(measure.column, measure.unit)
        groups = named_groups(marker, tuple(map(round_to_decimal, self.cut_values)))
        return pd.Series(groups, column.index, name=f"{self.marker}_group")

    def refuse_old_fractions(self, column: pd.Series) -> None:
        """Cut-points of format 1, which have no fingerprints, were made when a workbook's 39% was read as 0.39."""
        if self.fingerprints is None and column.name in column.attrs.get("percents", ()) and max(self.cut_values) < 1:
            raise InputError(
                f"The cut-points at {self.cuts_text} were saved when 39% was read as 0.39, and {quote(column.name)} is "
                "now read as shown. Multiply them by 100, and give them as prespecified cut-points."
            )

    def add_groups(self, table: pd.DataFrame, marker: Hashable | None = None) -> pd.DataFrame:
        """A copy of the table with a column of groups, under a name that it does not have yet."""
        groups = self.assign(self.scale.column_in(table, marker))
        return with_columns(table.copy(), groups.to_frame())

    def without_inference(self, reason: str) -> "Division":
        """The same description with no P value and no confidence interval."""
        ends = {field.name: math.nan for field in fields(Group) if field.name.endswith(("_lower", "_upper"))}
        groups = tuple(replace(group, **ends) for group in self.groups)  # type: ignore[arg-type]
        return replace(
            self,
            groups=groups,
            p_uncorrected=math.nan,
            replicates=0,
            p_method="",
            other_tests=(),
            notes=(reason, *self.notes),
        )

    @property
    def is_descriptive(self) -> bool:
        return math.isnan(self.p_uncorrected)

    def concerns(self, selected: "Division") -> bool:
        """Whether both describe the same patients at the same cut-points, and need the same correction."""
        return (self.cuts, self.sizes, self.is_fixed) == (selected.cuts, selected.sizes, selected.is_fixed)

    @property
    def fixed_p(self) -> FixedP:
        return FixedP(self.p_uncorrected, self.replicates, self.p_method)

    def further_results(self) -> list[str]:
        """The sentences that accompany the test: any Monte Carlo method, cause-specific results and other tests."""
        p = "asymptotic P" if self.replicates else "P" if self.is_fixed else "uncorrected P"
        others = [
            f"{name}: χ² = {format_number(statistic, 4)} on {degrees} df, {p} = {format_p(value)}."
            for name, statistic, degrees, value in self.other_tests
        ]
        return [*self.fixed_p.sentences(), *cause_sentences(self), *others]

    def log_line(self) -> str:
        return f"{self.sentences()[0]}: {self.test_text()}"

    def test_text(self) -> str:
        if not self.degrees:
            return f"{self.statistic_name} is 0: the groups follow from the covariates, or have no comparable patients"
        return f"{self.statistic_name} = {format_number(self.statistic, 4)} on {self.degrees} df"

    def sentences(self) -> list[str]:
        p = f" {'' if self.is_fixed else 'Uncorrected '}{self.fixed_p.text}. "
        test = Message(f"The {self.test_text()}.", *(() if self.is_descriptive else (p, CAUTIONS[self.origin])))
        return [
            f"{_TITLES[self.origin].format(self.cuts_noun)} of {self.marker} at {self.cuts_text}",
            test,
            *self.further_results(),
            *self.notes,
        ]

    def to_frame(self) -> pd.DataFrame:
        """Each group's definition, size and outcome."""
        frame = pd.DataFrame(map(asdict, self.groups)).set_index("name").rename_axis("group")
        return frame[["rule", "size"]].join(self.outcome.figures(frame))

    def readable_rows(self, intervals: bool = True) -> list[dict[str, str]]:
        """The table of groups as text. Without `intervals`, medians have no confidence interval."""
        outcome = self.outcome
        rows: list[dict[str, str]] = []
        title = self.effect_name.capitalize() if self.is_fixed else f"Uncorrected {self.effect_name}"
        effects = [group.interval("hazard_ratio" if outcome.effect_is_ratio else "difference") for group in self.groups]
        # Only an adjusted analysis estimates differences, since the groups' own means show the unadjusted ones.
        has_effects = outcome.effect_is_ratio or not np.isnan(effects).all()
        for group, effect in zip(self.groups, effects, strict=True):
            row = {"Group": group.name, "Definition": group.rule, "Patients": f"{group.size:,}"}
            row |= outcome.cells(group, intervals)
            if has_effects:
                row[f"{title} (95% CI)"] = format_estimate(*effect, outcome.effect_format) if rows else "reference"
            rows.append(
                {name.removesuffix(" (95% CI)"): cell for name, cell in row.items()} if self.is_descriptive else row
            )
        return rows

    def readable_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.readable_rows()).set_index("Group")

    def to_dict(self) -> dict[str, Any]:
        """Values that JSON can hold, with None for an estimate that is not estimable."""
        stored = {field: getattr(self, field) for field in _SAVED}
        stored |= {"groups": [asdict(group) for group in self.groups], "sizes": self.sizes, "is_best": self.is_best}
        document = self.scale.to_dict() | stored
        return json.loads(json.dumps(document), parse_constant=lambda _: None)

    def to_json(self) -> str:
        patients = None if self.fingerprints is None else [fingerprint.to_text() for fingerprint in self.fingerprints]
        return dump_document("division", FORMAT_VERSION, self.to_dict() | {"patients": patients})

    def save(self, path: FilePath) -> Path:
        """Write the cut-points as JSON, which later releases will open. The file holds no patient's row."""
        return write_whole(path, self.to_json().encode())

    @classmethod
    def load(cls, path: FilePath | bytes) -> "Division":
        """Read what `save` wrote, from a path or from bytes."""
        with open_document(path, "division", FORMAT_VERSION) as saved:
            if saved["version"] == 1:
                saved |= {"origin": "search" if saved["is_best"] else "hand", "patients": []}
                saved |= {"effect_name": "hazard ratio", "other_tests": []}
            if saved["version"] <= 2:
                # Up to format 2 the fingerprints described the patients who were analysed.
                chosen_on = [] if saved["origin"] in FIXED_ORIGINS else saved["patients"]
                saved |= {"replicates": 0, "p_method": "", "patients": chosen_on if saved["patients"] else None}
            scale = Scale.from_dict(saved)
            stored = _restore_nan({field: saved[field] for field in _SAVED})
            groups = tuple(Group(**_restore_nan(dict(group))) for group in saved["groups"])
            lists: dict[str, Any] = {"cuts": tuple(saved["cuts"]), "groups": groups, "notes": tuple(saved["notes"])}
            lists["other_tests"] = tuple(OtherTest(*test) for test in saved["other_tests"])
            fingerprints = (
                None if saved["patients"] is None else tuple(map(CohortFingerprint.from_text, saved["patients"]))
            )
            division = checked_types(cls(scale, **stored | lists, fingerprints=fingerprints))
            values = division.cut_values
            check_saved_cuts(values)
            if division.kind not in (each.kind for each in Outcome.kinds()) or division.origin not in get_args(Origin):
                raise ValueError("its kind or its origin is unknown.")
            if division.replicates and division.p_method not in METHODS:
                raise ValueError("the method of its P value is unknown.")
            if scale.rules(values) != tuple(group.rule for group in groups):
                raise ValueError("its cut-points are not those of its groups.")
            return division


@dataclass(frozen=True, repr=False, eq=False)
class DivisionResult(Result):
    """A result that holds for the patients and the cut-points of one `Division`."""

    division: Division

    def concerns(self, selected: Division) -> bool:
        return self.division.concerns(selected)


_SAVED = [each.name for each in fields(Division) if each.name not in ("scale", "fingerprints")]


def _restore_nan(stored: dict[str, Any]) -> dict[str, Any]:
    return {name: math.nan if value is None else value for name, value in stored.items()}

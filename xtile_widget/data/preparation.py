"""The options for preparing a table. The module `preparing` applies them."""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from xtile_widget.core.arguments import as_tuple, as_typed, listed
from xtile_widget.core.errors import InputError, list_all, quote
from xtile_widget.core.messages import Option
from xtile_widget.core.options import Options, choice_option, column_option, entries_option, option
from xtile_widget.core.settings import Setting, as_mapping, column_settings, is_same_name, latest
from xtile_widget.data.values.formulas import Formula, fitted_to, formulas
from xtile_widget.data.values.rules import Rule, as_passed, read_missing, read_rules
from xtile_widget.data.vocabulary.ids import EACH_ROW

DATE_ORDERS = {"dmy": "day first", "mdy": "month first"}
TYPES = {
    "number": "numbers",
    "categories": "categories",
    "date": "dates",
    "1900s_date": "dates whose two-digit years are in the 1900s",
    "sas_date": "days since 1960, as in SAS and Stata",
    "r_date": "days since 1970, as in R",
}
ABOUT_ONE_COLUMN = ("recode", "levels", "types", "missing", "real_values")
ABOUT_ANY_COLUMN = ("bounds", "ranges", "plain_numbers", "date_order")

_ROLES = {
    "marker": "marker",
    "markers": "marker",
    "covariates": "covariate",
    "adjust_for": "covariate",
    "outcome": "outcome",
    "time": "time",
    "event_free": "time",
}
_NOT_ANALYSED = ("sample_id", "patient", "groups", "linear")


def _read_recoding(given: Any) -> tuple[Setting, ...]:
    """Each column's values are pairs of an old and a new value. The new value None is missing."""
    example, merged = "{'pdl1': {'Negative': 0}} or 'pdl1=Negative->0'", dict[Hashable, dict[Any, Any]]()
    for column, values in column_settings(given, "recode", example):
        for value in values:
            pair = [as_typed(each) for each in value.split("->")] if isinstance(value, str) else as_tuple(value)
            if len(pair) != 2 or not all(isinstance(each, str | int | float | None) for each in pair):
                raise InputError(Option("recode"), f" takes entries such as {example}, not {quote(value)}.")
            is_missing = pair[1] == "" or (isinstance(pair[1], float) and math.isnan(pair[1]))
            merged.setdefault(column, {})[pair[0]] = None if is_missing else pair[1]
    return tuple(Setting(column, tuple(pairs.items())) for column, pairs in merged.items())


def _read_levels(given: Any) -> tuple[Setting, ...]:
    settings = latest(column_settings(given, "levels", "{'stage': ['I', 'II', 'III']} or 'stage=I;II;III'"))
    for column, levels in settings:
        if len(set(map(str, levels))) < max(len(levels), 1):
            raise InputError(Option("levels"), f" must list each level of {quote(column)} once.")
    return settings


def _read_types(given: Any) -> tuple[Setting, ...]:
    settings = latest(column_settings(given, "types", "{'grade': 'categories'} or 'grade=categories'"))
    for setting in settings:
        if len(setting.values) != 1 or setting.values[0] not in TYPES:
            known = list_all(map(quote, TYPES), "or")
            raise InputError(Option("types"), f" takes {known} for each column, not {quote(str(setting))}.")
    return settings


def _read_labels(given: Any) -> tuple[Setting, ...]:
    settings = column_settings(given, "labels", "{'alb': 'Albumin (g/L)'} or 'alb=Albumin (g/L)'", separator=None)
    return latest(Setting(column, (" ".join(map(str, values)),)) for column, values in settings)


def labels_option() -> Any:
    help = "what figures and reports call a column, such as 'alb=Albumin (g/L)'; repeat"
    return entries_option("Labels", help, "COLUMN=LABEL", _read_labels, as_mapping)


def column_of(entry: Any, option: str) -> Hashable | None:
    """The column that an entry of an option names. None for a value that is missing in every column."""
    return entry.column if isinstance(entry, Setting | Rule) else None if option == "missing" else entry


@dataclass(frozen=True, kw_only=True)
class Preparation(Options):
    """The steps from the user's table to the analysed rows: what each column means, and who is included."""

    labels_name: ClassVar[str] = "labels"
    """The option, if a subclass has one, that labels the columns. For a signature, `labels` are the classes."""
    of_the_training_set: ClassVar[tuple[str, ...]] = ()
    """The options, such as a study's cut-points, that have done their work before a second table is read."""

    where: tuple[Rule, ...] = entries_option(
        "Subgroup",
        "who is included, such as stage=II or 'age>=40'; repeat to add or narrow",
        "RULE",
        read_rules,
        as_passed,
    )
    sample_id: Hashable | None = column_option(
        "Sample id", "the column that matches the expression table, if not the index"
    )
    patient: Hashable | None = column_option(
        "Patient id",
        "checked for duplicates (by default, any column named like an id); or '(each row)'",
        blank="automatic",
    )
    one_row_each: bool = option(
        False, "One row for each patient", "merge each patient's rows, excluding TCGA's normal samples", "", bool
    )
    keep_row: str | None = choice_option(
        None,
        "Of rows that disagree, use",
        "which of a patient's rows counts where they disagree, in the order of --order-by or else of the file",
        {"first": "the first", "last": "the last", "complete": "the first with the fewest blanks"},
        blank="(ask)",
    )
    order_by: Hashable | None = column_option(
        "Order the rows by", "the date or visit number that orders a patient's rows", blank="their place in the file"
    )
    derive: tuple[Formula, ...] = entries_option(
        "Formulas",
        "a new column, such as 'PNI = albumin + 5 * lymphocytes'; repeat",
        "FORMULA",
        formulas,
        lambda entries: list(map(str, entries)),
    )
    recode: tuple[Setting, ...] = entries_option(
        "Recoded values",
        "other values for a column, such as 'pdl1=Negative->0' or 'stage=IIA->II;IIB->II'; repeat",
        "COLUMN=OLD->NEW",
        _read_recoding,
        lambda settings: {column: dict(pairs) for column, pairs in settings},
    )
    levels: tuple[Setting, ...] = entries_option(
        "Order of levels",
        "a column's categories from the lowest, such as 'stage=I;II;III'; the first is the reference",
        "COLUMN=LEVELS",
        _read_levels,
        lambda settings: {column: list(levels) for column, levels in settings},
    )
    types: tuple[Setting, ...] = entries_option(
        "Types", f"what a column holds: {', '.join(TYPES)}; repeat", "COLUMN=TYPE", _read_types, as_mapping
    )
    missing: tuple[Any, ...] = entries_option(
        "Treat as missing",
        "such as 999, or size=999 or 'size>=991' for one column; repeat",
        "VALUE",
        read_missing,
        as_passed,
    )
    real_values: tuple[Hashable, ...] = entries_option(
        "No codes in", "a column in which 99, 999 or -1 are real values", "COLUMN", as_tuple
    )
    bounds: str | None = choice_option(
        None,
        "Read <5 and 85+ as",
        "how to read <5 and 85+",
        {"limit": "the limit itself", "half": "half of a lower limit", "missing": "missing"},
    )
    ranges: str | None = choice_option(
        None, "Read ranges as", "how to read 10-20", {"middle": "their middle", "missing": "missing"}
    )
    plain_numbers: str | None = choice_option(
        None,
        "Read numbers without % as",
        "how to read 0.5 in a column with 61%",
        {"fractions": "fractions (0.5 is 50%)", "percent": "per cent (0.5 is 0.5%)"},
    )
    date_order: str | None = choice_option(
        None, "Read dates with the", "dmy or mdy, where the dates do not show which", DATE_ORDERS
    )

    @property
    def given_labels(self) -> tuple[Setting, ...]:
        return getattr(self, self.labels_name, ())

    @property
    def read_as(self) -> list[tuple[Hashable, str]]:
        """The analysed columns with their roles. A column that is not a measurement has the role "category"."""
        event = getattr(self, "event", None)  # A date may be both the event and a time. Its words are then statuses.
        return [
            (column, "category" if column == event else _ROLES.get(name, "category"))
            for name, declaration in self.declarations().items()
            if declaration.names_columns and name not in _NOT_ANALYSED
            for column in listed(getattr(self, name))
        ]

    @property
    def columns(self) -> list[Any]:
        """The columns on which a result depends. What is stated about any other column has no effect."""
        sources = [column for formula in self.derive for column in formula.columns]
        named = [*super().columns, *(rule.column for rule in self.where), *sources]
        return [name for name in dict.fromkeys(named) if name != EACH_ROW]

    def as_tested(self) -> Self:
        """A label, and whatever is stated about a column that is not used, changes no result."""
        used = {str(name).casefold() for name in (*self.columns, *getattr(self, "features", ()))}
        stated: dict[str, Any] = self.statements_about(lambda column: str(column).casefold() in used)
        stated |= {self.labels_name: ()} if self.given_labels else {}
        return replace(super().as_tested(), **stated)

    def with_formulas_for(self, columns: Iterable[Hashable]) -> Self:
        """With the names in each formula recognised among a table's columns. Until then, Ki-67 is a difference."""
        derive = fitted_to(columns, self.derive)
        return self if derive == self.derive else replace(self, derive=derive)

    def statements_about(self, is_wanted: Callable[[Hashable], bool]) -> dict[str, tuple[Any, ...]]:
        """The options that describe single columns, with only the entries about the wanted columns or about all."""
        names = [*ABOUT_ONE_COLUMN, *([self.labels_name] if self.given_labels else [])]
        return {
            name: tuple(each for each in getattr(self, name) if (at := column_of(each, name)) is None or is_wanted(at))
            for name in names
        }

    def having_read(self, name: Hashable) -> Self:
        """The steps for a table in which one column has been read already, so that it is not recoded twice."""
        others = self.statements_about(lambda column: not is_same_name(column, name))
        derive = [formula for formula in self.derive if not is_same_name(formula.name, name)]
        return replace(self, **others, derive=derive)  # type: ignore[arg-type]

    def for_columns(self, *names: Hashable) -> "Preparation":
        """Return only the steps that produce some columns, so that they can be applied to another cohort."""
        if not any(getattr(self, each) for each in ("derive", *ABOUT_ONE_COLUMN, *ABOUT_ANY_COLUMN)):
            return _NO_STEPS
        needed, derive = {str(name).casefold() for name in names}, []
        for formula in reversed(self.derive):
            if formula.name.casefold() in needed:
                needed |= {column.casefold() for column in formula.columns}
                derive.append(formula)
        stated = self.statements_about(lambda column: str(column).casefold() in needed)
        general = {each: getattr(self, each) for each in ABOUT_ANY_COLUMN}
        return Preparation.from_mapping({"derive": derive[::-1], **stated, **general})


_NO_STEPS = Preparation()

"""The options for preparing a table. The module `preparing` applies them."""

import operator
import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from xtile_widget.core.arguments import listed, to_builtin
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Option
from xtile_widget.core.options import Options, choice_option, column_option, option
from xtile_widget.data.values.formulas import Formula, formulas

OPERATORS = {"=": "=", "!=": "≠", "<": "<", "<=": "≤", ">": ">", ">=": "≥"}
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_OF_NUMBERS_IN_TEXT = ("bounds", "ranges", "plain_numbers")
_SPELLINGS = {sign: name for name, sign in OPERATORS.items()} | {name: name for name in OPERATORS} | {"==": "="}
_RULE = re.compile(r"([^<>=].*?)\s*(==|!=|<=|>=|[=<>≠≤≥])\s*(.*)", re.DOTALL)
_CHAIN = re.compile(r"([^<>=≤≥]+?)\s*(<=|[<≤])\s*([^<>=≤≥]+?)\s*(<=|[<≤])\s*([^<>=≤≥]+)")
_BETWEEN = re.compile(r"([^<>=]+?) between (.+?) and (.+)")
_ROLES = {
    "marker": "marker",
    "markers": "marker",
    "covariates": "covariate",
    "adjust_for": "covariate",
    "outcome": "outcome",
    "time": "time",
    "event_free": "time",
}
_NOT_ANALYSED = ("sample_id", "patient", "groups", "real_values", "linear")


class Rule(NamedTuple):
    """An inclusion criterion. The operators = and != take any number of values, and the others take one."""

    column: Hashable
    operator: str
    values: tuple[Any, ...]

    @classmethod
    def of(cls, given: Any) -> "Rule":
        """Parse text such as "age >= 40", or a tuple (column, operator, value or values)."""
        if isinstance(given, str) and (match := _RULE.fullmatch(given.strip())):
            given = match.groups()
        if isinstance(given, str) or len(parts := listed(given)) != 3 or str(parts[1]) not in _SPELLINGS:
            raise InputError(Option("where"), f" takes rules such as 'stage = II' or 'age >= 40', not {quote(given)}.")
        column, sign, values = parts
        return cls(column, _SPELLINGS[sign], tuple(map(to_builtin, listed(values))))


@dataclass(frozen=True, kw_only=True)
class Preparation(Options):
    """The steps from the user's table to the analysed rows: subgroups, derived columns and missing values."""

    where: tuple[Rule, ...] = option(
        (), "Subgroup", "who is included, such as stage=II or 'age>=40'; repeat to add or narrow", "RULE", several=True
    )
    sample_id: Hashable | None = column_option(
        "Sample id", "the column that matches the expression table, if not the index"
    )
    patient: Hashable | None = column_option(
        "Patient id", "checked for duplicates (by default, any column named like an id)", blank="automatic"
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
        "in the order of", "the date or visit number that orders a patient's rows", blank="the file"
    )
    derive: tuple[Formula, ...] = option(
        (),
        "Derive a column",
        "such as 'NLR = neut / lymph', a sum, product, difference or log(x)",
        "FORMULA",
        several=True,
    )
    missing: tuple[Any, ...] = option(
        (), "Treat as missing", "such as 999, or size=999 or 'size>=991' for one column; repeat", "VALUE", several=True
    )
    real_values: tuple[Hashable, ...] = column_option(
        "No codes in", "a column in which 99, 999 or -1 are real values", True
    )
    bounds: str | None = choice_option(
        None,
        "Read <5 and 85+ as",
        "how to read <5 and 85+",
        {"limit": "the limit itself", "half": "half of a lower limit", "missing": "missing"},
        blank="(ask)",
    )
    ranges: str | None = choice_option(
        None, "Read ranges as", "how to read 10-20", {"middle": "their middle", "missing": "missing"}, blank="(ask)"
    )
    plain_numbers: str | None = choice_option(
        None,
        "Numbers without % are",
        "how to read 0.5 in a column with 61%",
        {"fractions": "fractions (0.5 is 50%)", "percent": "per cent (0.5 is 0.5%)"},
        blank="(ask)",
    )

    def __post_init__(self) -> None:
        for name, read in (("where", _rules), ("derive", formulas), ("missing", _missing)):
            if (given := getattr(self, name)) is not getattr(Preparation, name):
                object.__setattr__(self, name, read(given))
        super().__post_init__()

    @property
    def read_as(self) -> list[tuple[Hashable, str]]:
        """The analysed columns with their roles. A column that is not a measurement has the role "category"."""
        return [
            (column, _ROLES.get(name, "category"))
            for name, declaration in self.declarations().items()
            if declaration.names_columns and name not in _NOT_ANALYSED
            for column in listed(getattr(self, name))
        ]

    def for_column(self, name: Hashable) -> "Preparation":
        """Return only the steps that produce one column, so that they can be applied to another cohort."""
        if not (
            self.derive or self.missing or self.real_values or any(getattr(self, each) for each in _OF_NUMBERS_IN_TEXT)
        ):
            return _NO_STEPS
        needed, derive = {str(name).casefold()}, []
        for formula in reversed(self.derive):
            if formula.name.casefold() in needed:
                needed |= {str(column).casefold() for column in formula.columns}
                derive.append(formula)
        missing = [each for each in self.missing if not isinstance(each, Rule) or str(each.column).casefold() in needed]
        real = tuple(column for column in self.real_values if str(column).casefold() in needed)
        choices = {choice: getattr(self, choice) for choice in _OF_NUMBERS_IN_TEXT}
        return Preparation(derive=tuple(derive[::-1]), missing=tuple(missing), real_values=real, **choices)

    @property
    def columns(self) -> list[Any]:
        sources = [column for formula in self.derive for column in formula.columns]
        return list(dict.fromkeys([*super().columns, *(rule.column for rule in self.where), *sources]))

    def _as_passed(self, name: str, values: tuple[Any, ...]) -> Any:
        if name == "derive":
            return [(new, operation, list(columns)) for new, operation, columns in values]
        if name in ("where", "missing"):
            return [_as_tuple(each) if isinstance(each, Rule) else each for each in values]
        return super()._as_passed(name, values)


def _as_tuple(rule: Rule) -> tuple[Any, ...]:
    return rule.column, rule.operator, rule.values[0] if len(rule.values) == 1 else list(rule.values)


def _entries(given: Any) -> list[Any]:
    """List the rules of an option. A mapping from columns to values becomes one "=" rule for each column."""
    if isinstance(given, Mapping):
        return [(column, "=", values) for column, values in given.items()]
    is_one_rule = isinstance(given, tuple) and len(given) == 3 and str(given[1]) in (*_SPELLINGS, "between")
    return [given] if is_one_rule else listed(given)


def _split_range(given: Any) -> list[Any]:
    """Split a range into a rule for each end. Any other rule is returned alone."""
    if isinstance(given, str) and (chain := _CHAIN.fullmatch(given.strip())):
        low, above, column, below, high = chain.groups()
        return [(column, ">" if above == "<" else ">=", low), (column, below, high)]
    if isinstance(given, str) and (between := _BETWEEN.fullmatch(given.strip())):
        given = (between[1], "between", between.groups()[1:])
    if len(parts := listed(given)) == 3 and str(parts[1]) == "between" and len(ends := listed(parts[2])) == 2:
        return [(parts[0], ">=", ends[0]), (parts[0], "<=", ends[1])]
    return [given]


def _with_ascii_operators(entry: Any) -> Any:
    """Replace the full-width operators that Chinese and Japanese keyboards type.

    A rule that already has an operator is unchanged, because its full-width signs may be part of a name or a value.
    """
    is_wide = isinstance(entry, str) and not _RULE.fullmatch(entry.strip())
    return entry.translate(str.maketrans("＜＞＝！≦≧", "<>=!≤≥")) if is_wide else entry


def _rules(where: Any) -> tuple[Rule, ...]:
    """Parse `where`. Several "=" rules for one column are combined with "or", and all other rules with "and"."""
    rules: list[Rule] = []
    entries = [_with_ascii_operators(entry) for entry in _entries(where)]
    for rule in (Rule.of(end) for entry in entries for end in _split_range(entry)):
        same = [at for at, earlier in enumerate(rules) if earlier[:2] == rule[:2] == (rule.column, "=")]
        if same:
            rules[same[0]] = rule._replace(values=rules[same[0]].values + rule.values)
        else:
            rules.append(rule)
    return tuple(rules)


def _missing(given: Any) -> tuple[Any, ...]:
    """Parse `missing` into values that apply to every column and rules that apply to one column."""
    entries: list[Any] = []
    for entry in _entries(given):
        parts = listed(entry)
        if not (
            _RULE.fullmatch(entry.strip())
            if isinstance(entry, str)
            else len(parts) == 3 and str(parts[1]) in _SPELLINGS
        ):
            entries += parts
            continue
        rule = Rule.of(entry)
        is_number = len(rule.values) == 1 and re.fullmatch(r"[-+]?\d*\.?\d+", str(rule.values[0]))
        if rule.operator != "=" and not (rule.operator in COMPARISONS and is_number):
            raise InputError(
                Option("missing"), f" takes entries such as 999, 'size = 999' or 'size >= 991', not {quote(entry)}."
            )
        entries += [rule._replace(values=(value,)) for value in rule.values]
    return tuple(entries)


_NO_STEPS = Preparation()

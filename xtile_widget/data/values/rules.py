"""Rules about one column, such as "age >= 40", which say who is included and which values are missing."""

import operator
import re
from collections.abc import Hashable, Mapping
from datetime import date
from typing import Any, NamedTuple

from xtile_widget.core.arguments import as_tuple, listed
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Option

OPERATORS = {"=": "=", "!=": "≠", "<": "<", "<=": "≤", ">": ">", ">=": "≥"}
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SPELLINGS = {sign: name for name, sign in OPERATORS.items()} | {name: name for name in OPERATORS} | {"==": "="}
_RULE = re.compile(r"([^<>=].*?)\s*(==|!=|<=|>=|[=<>≠≤≥])\s*(.*)", re.DOTALL)
_CHAIN = re.compile(r"([^<>=≤≥]+?)\s*(<=|[<≤])\s*([^<>=≤≥]+?)\s*(<=|[<≤])\s*([^<>=≤≥]+)")
_BETWEEN = re.compile(r"([^<>=]+?) between (.+?) and (.+)")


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
        cells = (str(each).removesuffix(" 00:00:00") if isinstance(each, date) else each for each in as_tuple(values))
        return cls(column, _SPELLINGS[sign], tuple(cells))

    def __str__(self) -> str:
        return f"{self.column} {OPERATORS[self.operator]} {' or '.join(map(str, self.values))}"


def as_passed(entries: tuple[Any, ...]) -> list[Any]:
    """The entries of `where` or `missing`, as a script shows them."""
    return [
        (*each[:2], each.values[0] if len(each.values) == 1 else list(each.values)) if isinstance(each, Rule) else each
        for each in entries
    ]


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


def read_rules(where: Any) -> tuple[Rule, ...]:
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


def read_missing(given: Any) -> tuple[Any, ...]:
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
        values = [each.strip() for each in rule.values[0].split(";")] if isinstance(entry, str) else rule.values
        entries += [rule._replace(values=(value,)) for value in values]
    return tuple(entries)

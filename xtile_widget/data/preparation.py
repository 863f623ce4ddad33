"""The steps that prepare a table, as options. `preparing` carries them out."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Option
from xtile_widget.core.options import Options, column_option, listed, option, plain

OPERATORS = {"=": "=", "!=": "≠", "<": "<", "<=": "≤", ">": ">", ">=": "≥"}
_RULE = re.compile(r"(.+?)\s*(==|!=|<=|>=|=|<|>)\s*(.*)", re.DOTALL)


class Rule(NamedTuple):
    """Who is included. = and != take any number of values, and the others one number."""

    column: Hashable
    operator: str
    values: tuple[Any, ...]

    @classmethod
    def of(cls, given: Any) -> "Rule":
        """From text such as "age >= 40", or from (column, operator, value or values)."""
        if isinstance(given, str) and (match := _RULE.fullmatch(given.strip())):
            given = match.groups()
        if isinstance(given, str) or len(parts := listed(given)) != 3 or str(parts[1]) not in (*OPERATORS, "=="):
            raise InputError(Option("where"), f" takes rules such as 'stage = II' or 'age >= 40', not {quote(given)}.")
        column, operator, values = parts
        return cls(column, "=" if operator == "==" else operator, tuple(map(plain, listed(values))))


@dataclass(frozen=True, kw_only=True)
class Preparation(Options):
    where: tuple[Rule, ...] = option(
        (), "Subgroup", "who is included, such as stage=II or 'age>=40'; repeat to add or narrow", "RULE", several=True
    )
    sample_id: Hashable | None = column_option(
        "Sample id", "the column that matches the expression table, if not the index"
    )
    patient: Hashable | None = column_option("Patient id", "checked for repeats (any that is named like an id)")
    one_row_each: bool = option(False, "One row for each patient", "keep each patient's first complete row", "", bool)

    def __post_init__(self) -> None:
        object.__setattr__(self, "where", _rules(self.where))
        super().__post_init__()

    @property
    def columns(self) -> list[Any]:
        return list(dict.fromkeys([*super().columns, *(rule.column for rule in self.where)]))

    def _as_passed(self, name: str, values: tuple[Any, ...]) -> Any:
        if name != "where":
            return super()._as_passed(name, values)
        return [(column, operator, each[0] if len(each) == 1 else list(each)) for column, operator, each in values]


def _rules(where: Any) -> tuple[Rule, ...]:
    """A mapping gives the values of each column. Values that one column may equal add up; other rules narrow."""
    if isinstance(where, Mapping):
        where = [(column, "=", values) for column, values in where.items()]
    is_one_rule = isinstance(where, tuple) and len(where) == 3 and str(where[1]) in OPERATORS
    rules: list[Rule] = []
    for rule in map(Rule.of, [where] if is_one_rule else listed(where)):
        same = [at for at, earlier in enumerate(rules) if earlier[:2] == rule[:2] == (rule.column, "=")]
        if same:
            rules[same[0]] = rule._replace(values=rules[same[0]].values + rule.values)
        else:
            rules.append(rule)
    return tuple(rules)

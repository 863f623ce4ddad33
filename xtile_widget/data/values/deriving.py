"""Computing a derived column from the syntax tree of its formula. Only the operations below are carried out."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.decimals import round_to_decimals
from xtile_widget.core.errors import count_of, list_all, quote
from xtile_widget.data.follow_up.dates import as_timestamps, holds_dates, read_dates, years_of
from xtile_widget.data.follow_up.status import kind_of
from xtile_widget.data.text import fold_value
from xtile_widget.data.values.cells import unit_key
from xtile_widget.data.values.formulas import DATE, Formula
from xtile_widget.data.values.rules import COMPARISONS, Rule

_SIGNS = {
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "=",
    ast.NotEq: "!=",
    ast.In: "=",
    ast.NotIn: "!=",
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}
_TESTS: dict[str, Callable[[Any, Any], Any]] = {**COMPARISONS, "=": np.equal, "!=": np.not_equal}
_NO_LOGARITHM = "the logarithm of zero or less"
# Each operation, with what can make its result undefined.
_ARITHMETIC: dict[type, tuple[Callable[[Floats, Floats], Floats], str]] = {
    ast.Add: (np.add, "too large a sum"),
    ast.Sub: (np.subtract, "too large a difference"),
    ast.Mult: (np.multiply, "too large a product"),
    ast.Div: (np.divide, "a division by zero"),
    ast.Pow: (np.power, "an undefined power"),
}
_OF_ONE_NUMBER: dict[str, tuple[Callable[[Floats], Floats], str]] = {
    "log": (np.log, _NO_LOGARITHM),
    "ln": (np.log, _NO_LOGARITHM),
    "log2": (np.log2, _NO_LOGARITHM),
    "log10": (np.log10, _NO_LOGARITHM),
    "exp": (np.exp, "too large a power"),
    "sqrt": (np.sqrt, "the root of a negative number"),
    "abs": (np.abs, "an infinite value"),
}
_MAX_DAYS_ADDED = 10_000
FUNCTIONS = (*_OF_ONE_NUMBER, "min", "max", "year", "if", "cut", "missing")


class Term(NamedTuple):
    """A value for each row, NaN where missing: a number, a day number, or a position in `levels`."""

    values: Floats
    kind: Literal["number", "date", "text"] = "number"
    levels: tuple[str, ...] = ()
    unit: str = ""
    name: str = ""  # Of the column, if the term is one.
    is_ordered: bool = False
    is_unknown: Flags | bool = False  # Where a date is missing although its event may have happened.


class Operands(Protocol):
    """The columns of a table, as a formula reads them."""

    def term(self, name: str) -> Term: ...

    def meets(self, rule: Rule) -> Floats:
        """1 where a row meets the rule, 0 where it does not, and NaN where its value is missing."""


def derive(formula: Formula, operands: Operands, rows: int) -> tuple[Any, str]:
    """Return the derived values and a sentence for the Methods."""
    tree, columns = formula.tree()
    if not columns:
        raise formula.error("names no column")
    evaluation = _Evaluation(formula, columns, operands, rows)
    try:
        term = evaluation.of(tree)
    except RecursionError:
        raise formula.error("has too many terms. Derive a part of it as a column of its own") from None
    note = f"{formula.name} was derived as {formula.expression}"
    if any(isinstance(node, ast.Name) and node.id == "log_" for node in ast.walk(tree)):
        note += ", with natural logarithms"
    for cause, undefined in evaluation.undefined.items():
        if lost := int((undefined & np.isnan(term.values)).sum()):
            note += f"; it is missing in {count_of(lost, 'row')} with {cause}"
    if partial := int(evaluation.is_partial.sum()):
        note += f"; in {count_of(partial, 'row')} the minimum or maximum is that of the values that are not missing"
    return _as_cells(term), f"{note}."


def _as_cells(term: Term) -> Any:
    if term.kind == "text":
        codes = np.nan_to_num(term.values, nan=-1).astype(int)
        return pd.Categorical.from_codes(codes, term.levels, ordered=term.is_ordered)
    return as_timestamps(term.values) if term.kind == "date" else round_to_decimals(term.values)


class _Evaluation:
    def __init__(self, formula: Formula, columns: list[str], operands: Operands, rows: int) -> None:
        self._error, self._columns, self._operands, self._rows = formula.error, columns, operands, rows
        self.undefined: defaultdict[str, Flags] = defaultdict(lambda: np.zeros(rows, bool))
        self.is_partial = np.zeros(rows, bool)

    def of(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(float(number)):
                return Term(np.full(self._rows, number))
            case ast.Constant(str(text)) if re.fullmatch(DATE, text):
                if not holds_dates(dates := pd.Series([text])):
                    raise self._error(f"has {text}, which is not a date")
                return Term(read_dates([dates], None)[0].repeat(self._rows), "date")
            case ast.Constant(str(text)):
                return Term(np.zeros(self._rows), "text", (text,))
            case ast.Name(name) if name[1:].isdecimal():
                return self._operands.term(self._columns[int(name[1:])])
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return Term(self._number(operand) * (-1 if isinstance(sign, ast.USub) else 1))
            case ast.UnaryOp(ast.Not(), operand):
                return Term(1 - self._truth(operand))
            case ast.BinOp(left, operation, right) if type(operation) in _ARITHMETIC:
                return self._arithmetic(self.of(left), type(operation), self.of(right))
            case ast.BoolOp(operation, parts):
                terms = [self.of(part) for part in parts]
                truth = _combined(list(map(self._truth, terms)), deciding=int(isinstance(operation, ast.Or)))
                # A composite event cannot be timed if one of its dates is unknown.
                is_unknown = reduce(np.logical_or, (term.is_unknown for term in terms))
                return Term(np.where(is_unknown, np.nan, truth.values), is_unknown=is_unknown)
            case ast.Compare(first, signs, others):
                pairs = zip(pairwise([first, *others]), signs, strict=True)
                return _combined([self._compare(left, _SIGNS[type(sign)], right) for (left, right), sign in pairs], 0)
            case ast.Call(ast.Name(name)) if name[1:].isdecimal():
                column = quote(self._columns[int(name[1:])])
                raise self._error(f"has {column} before a bracket. Put a sign such as * between two terms")
            case ast.Call(ast.Name(name), arguments, []):
                return self._call(name.removesuffix("_"), arguments)
        raise self._error(
            "has a sign that formulas do not take. Use + - * / ^, comparisons, and, or, not and functions"
        )

    def _number(self, node: ast.expr | Term) -> Floats:
        term = node if isinstance(node, Term) else self.of(node)
        what = quote(term.name) if term.name else "a term"
        if term.kind == "date":
            raise self._error(
                f"uses {what} as a number, but it holds dates. Subtract two dates, use year(), or write a constant "
                "date as 2015-01-31"
            )
        if term.kind == "text":
            raise self._error(
                f"uses {what} as a number, but it holds text such as {quote(term.levels[0])}. Recode each value as a "
                "number, or compare it with a value in quotation marks"
            )
        return term.values

    def _truth(self, node: ast.expr | Term) -> Floats:
        """A date is true if it is filled in, and 1 and "yes" are true."""
        term = node if isinstance(node, Term) else self.of(node)
        if term.kind == "date":
            return np.where(term.is_unknown, np.nan, ~np.isnan(term.values))
        known = term.values[~np.isnan(term.values)]
        cells = term.levels if term.kind == "text" else np.unique(known)[:3].tolist()
        truths = [{"no": 0.0, "yes": 1.0}.get(kind_of(fold_value(cell)) or "") for cell in cells]
        if None in truths:
            other, name = quote(cells[truths.index(None)]), term.name or "a term"
            raise self._error(
                f"uses {name} as yes or no, but it holds {other}. Compare it with the value that means yes or, if it "
                "holds day numbers, give it the type of dates"
            )
        return _looked_up(term.values, truths) if term.kind == "text" else term.values

    def _computed(self, function: Callable[..., Floats], cause: str, *operands: Floats) -> Floats:
        with np.errstate(all="ignore"):  # Every result that is not finite is counted, and reported in the note.
            values = function(*operands)
        is_complete = ~np.isnan(operands).any(axis=0)
        self.undefined[cause] |= is_complete & ~np.isfinite(values)
        return np.where(is_complete & np.isfinite(values), values, np.nan)

    def _arithmetic(self, left: Term, operation: type, right: Term) -> Term:
        """The difference of two dates is in days, and days can be added to a date."""
        is_sum, kinds = operation in (ast.Add, ast.Sub), (left.kind, right.kind)
        if kinds == ("date", "date") and operation is ast.Sub:
            return Term(left.values - right.values)
        if kinds == ("date", "number") and is_sum:
            if (np.abs(right.values) > _MAX_DAYS_ADDED).any():
                raise self._error("has a date beside what seem to be day numbers. State that they are dates too")
            return Term(_ARITHMETIC[operation][0](left.values, right.values), "date")
        if is_sum and left.unit and right.unit and unit_key(left.unit) != unit_key(right.unit):
            raise self._error(f"has columns in {left.unit} and {right.unit}. Convert them to the same unit")
        # Rounding makes a denominator such as 0.1 + 0.2 - 0.3 zero.
        second = round_to_decimals(self._number(right)) if operation is ast.Div else self._number(right)
        values = self._computed(*_ARITHMETIC[operation], self._number(left), second)
        return Term(values, unit=(left.unit or right.unit) if is_sum else "")

    def _compare(self, left: ast.expr, sign: str, right: ast.expr) -> Floats:
        """A column is compared with a value as in an inclusion rule, which knows levels, dates and cells such as <5."""
        if _constants(left) is not None and _constants(right) is None:
            left, sign, right = right, _MIRRORED[sign], left
        values = _constants(right)
        if isinstance(left, ast.Name) and left.id[1:].isdecimal() and values is not None:
            return self._operands.meets(Rule(self._columns[int(left.id[1:])], sign, values))
        first, second = self.of(left), self.of(right)
        pair = [each.values if first.kind == second.kind == "date" else self._number(each) for each in (first, second)]
        return np.where(np.isnan(pair).any(axis=0), np.nan, _TESTS[sign](*map(round_to_decimals, pair)))

    def _call(self, name: str, arguments: list[ast.expr]) -> Term:
        match name, arguments:
            case _, [argument] if name in _OF_ONE_NUMBER:
                return Term(self._computed(*_OF_ONE_NUMBER[name], round_to_decimals(self._number(argument))))
            case "min" | "max", [_, _, *_]:
                return self._extreme(np.fmin if name == "min" else np.fmax, arguments)
            case "year", [argument]:
                if (term := self.of(argument)).kind != "date":
                    raise self._error("takes the year of what is not a date. State the column's type first")
                return Term(years_of(term.values))
            case "missing", [argument]:
                return Term(np.isnan(self.of(argument).values).astype(float))
            case "if", [condition, then, otherwise]:
                return self._chosen(self._truth(condition), self.of(then), self.of(otherwise))
            case "cut", [argument, _, *_]:
                return self._classes(self._number(argument), _constants(ast.Tuple(arguments[1:])) or ())
        if name in FUNCTIONS:
            raise self._error(f"gives {name}() the wrong number of terms")
        raise self._error(f"has {name}(), which is neither a column nor one of {list_all(FUNCTIONS, 'or')}")

    def _extreme(self, function: np.ufunc, nodes: list[ast.expr]) -> Term:
        """Missing values are skipped, as in a spreadsheet: the earlier of a relapse and a death may be either alone."""
        terms = [self.of(node) for node in nodes]
        are_dates = all(term.kind == "date" for term in terms)
        values = [term.values if are_dates else self._number(term) for term in terms]
        # A constant, as in max(x, 0), is a limit. It does not stand in for a value that is missing.
        lacking = [np.isnan(each) for each, node in zip(values, nodes, strict=True) if _names_a_column(node)]
        is_unknown = reduce(np.logical_or, (term.is_unknown for term in terms))
        is_missing = is_unknown | (bool(lacking) & np.all(lacking, axis=0))
        self.is_partial |= np.any(lacking, axis=0) & ~is_missing
        extreme = np.where(is_missing, np.nan, reduce(function, values))
        return Term(extreme, "date" if are_dates else "number", is_unknown=is_unknown)

    def _chosen(self, condition: Floats, then: Term, otherwise: Term) -> Term:
        if then.kind != otherwise.kind:
            raise self._error(f"gives if() a {then.kind} and a {otherwise.kind} to choose from")
        levels, branches = tuple(dict.fromkeys(then.levels + otherwise.levels)), [then.values, otherwise.values]
        if then.kind == "text":
            branches = [_looked_up(each.values, list(map(levels.index, each.levels))) for each in (then, otherwise)]
        return Term(np.select([condition == 1, condition == 0], branches, np.nan), then.kind, levels)

    def _classes(self, values: Floats, arguments: tuple[Any, ...]) -> Term:
        """Each class includes its upper limit, as the groups of a marker do."""
        limits, names = ([each for each in arguments if isinstance(each, str) == is_name] for is_name in (False, True))
        has_its_names = not names or len(names) == len(set(names)) == len(limits) + 1
        if not limits or sorted(set(limits)) != limits or not has_its_names:
            raise self._error(
                "needs rising limits in cut(), and perhaps a name for each class, as in "
                'cut(size, 20, 50, "T1", "T2", "T3")'
            )
        shown = list(map(quote, limits))
        names = names or [f"<={shown[0]}", *map("-".join, pairwise(shown)), f">{shown[-1]}"]
        codes = np.searchsorted(limits, round_to_decimals(values))
        return Term(np.where(np.isnan(values), np.nan, codes), "text", tuple(names), is_ordered=True)


def _constants(node: ast.expr) -> tuple[Any, ...] | None:
    """The value of a constant, or the values of a list of them."""
    match node:
        case ast.Constant(float(value) | str(value)):
            return (int(value) if isinstance(value, float) and value.is_integer() else value,)
        case ast.UnaryOp(ast.USub(), ast.Constant(float(value))):
            return _constants(ast.Constant(-value))
        case ast.Tuple(parts) if all(values := [_constants(part) for part in parts]):
            return tuple(value for each in values for value in each or ())
    return None


def _names_a_column(node: ast.expr) -> bool:
    return any(isinstance(each, ast.Name) and each.id[1:].isdecimal() for each in ast.walk(node))


def _looked_up(codes: Floats, values: list[Any]) -> Floats:
    return np.array([*values, np.nan], float)[np.nan_to_num(codes, nan=-1).astype(int)]


def _combined(truths: list[Floats], deciding: int) -> Term:
    """One `deciding` value, true for "or" and false for "and", settles the result although another is missing."""
    is_decided, is_unknown = np.any(np.equal(truths, deciding), axis=0), np.isnan(truths).any(axis=0)
    return Term(np.select([is_decided, is_unknown], [float(deciding), np.nan], 1 - deciding))

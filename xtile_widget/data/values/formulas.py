"""The definition of a derived column as one operation on named columns. The text is parsed and never evaluated."""

import re
from collections.abc import Hashable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from xtile_widget.core.arguments import listed, to_builtin
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Option

SIGNS = {"ratio": "/", "sum": "+", "product": "*", "difference": "-"}
OPERATIONS = (*SIGNS, "log", "log2", "log10")

_OPERATION_OF = {sign: name for name, sign in SIGNS.items()} | {"÷": "ratio", "×": "product", "−": "difference"}
_ENCLOSED = re.compile(r"`[^`]*`|\([^()]*\)|\[[^\[\]]*\]")
_LOG = re.compile(r"(ln|log|log2|log10)\s*\((.+)\)", re.IGNORECASE)
# Operators between spaces are tried first and a bare hyphen last, so that Ki-67 and CD4+ remain names.
_SPLITTERS = (r"(?<=\s)[-−+*×/÷](?=\s)", r"[*×/÷]", r"\+", r"[-−]")


class Formula(NamedTuple):
    name: str
    operation: str
    columns: tuple[Hashable, ...]

    @classmethod
    def of(cls, given: Any) -> "Formula":
        """Parse text such as "NLR = neutrophils / lymphocytes", or a tuple (name, operation, columns)."""
        parts = listed(given)
        if isinstance(given, str):
            name, is_named, expression = given.partition("=")
            parts = [name.strip(), expression if is_named else name]
        if len(parts) == 2 and isinstance(parts[1], str):
            parts = [parts[0], *_parsed(parts[1].strip())]
        if len(parts) != 3 or not str(parts[0]).strip() or parts[1] not in OPERATIONS:
            raise InputError(
                Option("derive"),
                " takes a name and one operation, such as 'NLR = neutrophils / lymphocytes', 'total = a + b + c' or "
                f"'logged = log(cea)', not {quote(given)}. For several operations, derive one column from another.",
            )
        formula = cls(str(parts[0]), parts[1], tuple(map(to_builtin, listed(parts[2]))))
        least = 2 if formula.operation in SIGNS else 1
        takes_more, count = formula.operation in ("sum", "product"), len(formula.columns)
        if count < least or (count > least and not takes_more) or len(set(formula.columns)) < count:
            needed = "one column" if least == 1 else f"two {'or more ' * takes_more}different columns"
            raise InputError(f"The {formula.operation} {quote(formula.name)} needs {needed}.", asks="derive")
        return formula

    @property
    def expression(self) -> str:
        if self.operation in SIGNS:
            return f" {SIGNS[self.operation]} ".join(map(str, self.columns))
        return f"{'ln' if self.operation == 'log' else self.operation}({self.columns[0]})"


def formulas(derive: Any) -> tuple[Formula, ...]:
    """Parse `derive`: one formula, a list of them, or a mapping from names to expressions or (operation, columns)."""
    if isinstance(derive, Mapping):
        derive = [(name, *listed(definition)) for name, definition in derive.items()]
    is_one = isinstance(derive, tuple) and len(derive) == 3 and derive[1] in OPERATIONS
    return tuple(map(Formula.of, [derive] if is_one else listed(derive)))


def _parsed(expression: str) -> list[Any]:
    """Return [operation, columns], or an empty list. An operator within brackets or backticks is part of a name."""
    masked = _ENCLOSED.sub(lambda enclosed: "_" * len(enclosed[0]), expression)
    for splitter in _SPLITTERS:
        if signs := list(re.finditer(splitter, masked)):
            operations = {_OPERATION_OF[sign[0]] for sign in signs}
            edges = [-1, *(sign.start() for sign in signs), len(expression)]
            names = [expression[start + 1 : end].strip().strip("`") for start, end in pairwise(edges)]
            return [operations.pop(), names] if len(operations) == 1 and all(names) else []
    log = _LOG.fullmatch(expression)
    return [log[1].lower().replace("ln", "log"), [log[2].strip().strip("`")]] if log else []

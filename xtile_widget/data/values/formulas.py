"""The text of a derived column. It is parsed into a syntax tree, and never run as code."""

import ast
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from xtile_widget.core.arguments import listed
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Option
from xtile_widget.data.text import to_half_width

MAX_LENGTH = 2_000

# A formula may also be given as (name, operation, columns).
_SIGNS = {"ratio": "/", "sum": "+", "product": "*", "difference": "-"}
_OPERATIONS = (*_SIGNS, "log", "log2", "log10")

_AS_PYTHON = {"^": "**", "×": "*", "÷": "/", "≤": "<=", "≥": ">=", "≠": "!=", "<>": "!=", "=": "==", "[": "(", "]": ")"}
_KEYWORDS = r"(?:and|or|not|in)\b"
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
DATE = r"\d{4}-\d\d-\d\d"
_FUNCTION = r"[^\W\d]\w*(?=\s*[(（])"
_WORD = rf"(?!{_KEYWORDS})[^\W\d][\w.]*"
_TOKENS = {
    "quoted": r"`[^`]*`",
    "text": rf"\"[^\"]*\"|'[^']*'|“[^”]*”|‘[^’]*’|{DATE}",
    "decimal_comma": r"\d+,\d+",
    "number": _NUMBER,
    "keyword": _KEYWORDS,
    "function": _FUNCTION,
    "column": rf"{_WORD}(?: +{_WORD})*",
    "sign": r"\*\*|<>|[<>=!＜＞＝！][=＝]|\S",
}
_NAME_AND_TEXT = re.compile(r"((?:`[^`]*`|\([^()]*\)|[^=＝<>!])*+)[=＝](?![=＝])(.*)", re.DOTALL)


class _Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


class Formula(NamedTuple):
    """Where `text` has been fitted to a table by `fitted_to`, every name that needs backticks has them."""

    name: str
    text: str

    @classmethod
    def of(cls, given: Any) -> "Formula":
        """From text such as "NLR = neutrophils / lymphocytes", a pair, or a tuple (name, operation, columns)."""
        parts = listed(given)
        if isinstance(given, str):
            named = _NAME_AND_TEXT.fullmatch(given)
            parts = [named[1].strip().strip("`"), named[2]] if named else [given.replace("`", "").strip(), given]
        if len(parts) == 3 and parts[1] in _OPERATIONS:
            parts = [parts[0], _as_text(parts[1], listed(parts[2]))]
        if len(parts) != 2 or not str(parts[0]).strip() or not isinstance(parts[1], str) or not parts[1].strip():
            raise InputError(
                Option("derive"),
                f" takes a name and a formula, such as 'PNI = albumin + 5 * lymphocytes', not {quote(given)}.",
            )
        if len(parts[1]) > MAX_LENGTH:
            raise InputError(f"A formula may have {MAX_LENGTH:,} characters at most.", asks="derive")
        return cls(str(parts[0]), parts[1].strip())

    def __str__(self) -> str:
        return f"`{self.name}` = {self.text}" if re.search("[=＝<>!]", self.name) else f"{self.name} = {self.text}"

    @property
    def expression(self) -> str:
        """The formula as a report shows it."""
        return self.text.replace("`", "")

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(token.text for token in _tokens(self.text) if token.kind == "column"))

    def for_columns(self, names: Iterable[Hashable]) -> "Formula":
        """Recognise names such as Ki-67 and CEA (ng/mL), which would otherwise be read as operations."""
        folded = self.text.casefold()
        return self.renamed(str, [name for name in map(str, names) if name.casefold() in folded])

    def renamed(self, rename: Callable[[str], Hashable], known: Iterable[str] = ()) -> "Formula":
        text = self.text
        for token in reversed(list(_tokens(text, known))):
            if token.kind == "column":
                text = text[: token.start] + as_operand_text(rename(token.text)) + text[token.end :]
        return self._replace(text=text)

    def tree(self) -> tuple[ast.expr, list[str]]:
        """The syntax tree, and the columns. The column at position i is named `_i` in the tree."""
        columns, tokens = list(self.columns), list(_tokens(self.text))
        if numbers := [token.text for token in tokens if token.kind == "decimal_comma"]:
            raise self.error(f"has {numbers[0]}. Write a decimal with a point, and put a space after any other comma")
        source = (_as_python(token, columns) for token in tokens)
        try:
            return ast.parse(" ".join(source), mode="eval").body, columns
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise self.error("cannot be read. Check its brackets, and put a sign such as * between two terms") from None

    def error(self, fault: str) -> InputError:
        return InputError(f"The formula of {quote(self.name)} {fault}.", asks="derive")


def formulas(derive: Any) -> tuple[Formula, ...]:
    """Parse `derive`: one formula, a list of them, or a mapping from names to formulas or (operation, columns)."""
    if isinstance(derive, Mapping):
        derive = [(name, *listed(definition)) for name, definition in derive.items()]
    is_one = isinstance(derive, Formula) or (
        isinstance(derive, tuple) and len(derive) == 3 and derive[1] in _OPERATIONS
    )
    return tuple(map(Formula.of, [derive] if is_one else listed(derive)))


def fitted_to(columns: Iterable[Hashable], derive: tuple[Formula, ...]) -> tuple[Formula, ...]:
    """Apply `for_columns` to each formula, which may also use those before it."""
    names = list(columns) if derive else []
    return tuple(each.for_columns([*names, *(f.name for f in derive[:place])]) for place, each in enumerate(derive))


def as_operand_text(name: Hashable) -> str:
    return str(name) if re.fullmatch(_WORD, str(name), re.IGNORECASE) else f"`{name}`"


def _as_text(operation: str, columns: list[Hashable]) -> str:
    names = map(as_operand_text, columns)
    return f" {_SIGNS[operation]} ".join(names) if operation in _SIGNS else f"{operation}({', '.join(names)})"


def _as_python(token: _Token, columns: list[str]) -> str:
    """A function gets an underscore after its name, because `if` is reserved."""
    text = token.text
    match token.kind:
        case "column":
            return f"_{columns.index(text)}"
        case "text":
            return repr(text if text[0].isdigit() else text[1:-1])
        case "number":
            return repr(float(text))
        case "function":
            return f"{text.lower()}_"
    sign = to_half_width(text).lower()
    return "$" if sign in "#'\"" else _AS_PYTHON.get(sign, sign)  # Python refuses $, but would take # for a comment.


def _tokens(text: str, known: Iterable[str] = ()) -> Iterator[_Token]:
    """The longest `known` name is read as one column, unless it is spelled as a number, a keyword or a call is."""
    reserved = re.compile(rf"{_NUMBER}|{_KEYWORDS}|\W*", re.IGNORECASE)
    names = sorted((name for name in known if not reserved.fullmatch(name)), key=len, reverse=True)
    alternatives = (re.escape(name) + (r"(?![\w.]|\s*[(（])" if name[-1].isalnum() else "") for name in names)
    patterns = ({"known": "|".join(alternatives)} if names else {}) | _TOKENS
    for match in re.finditer("|".join(f"(?P<{kind}>{each})" for kind, each in patterns.items()), text, re.IGNORECASE):
        kind, found = str(match.lastgroup), match[0]
        is_column = kind in ("known", "quoted")
        yield _Token("column" if is_column else kind, found[1:-1] if kind == "quoted" else found, *match.span())

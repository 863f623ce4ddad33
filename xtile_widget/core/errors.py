"""The error that users see, and the phrases that its messages are built from."""

from collections.abc import Iterable, Sequence
from itertools import islice
from numbers import Integral
from typing import Any

from xtile_widget.core.arguments import to_builtin
from xtile_widget.core.messages import Answer, Hint, Message, Option, Part


class InputError(ValueError):
    """Input that cannot be analysed. The message names the column, the rows and what to do.

    `message` has the parts, for another interface to word. `asks` is the option that would settle it, so that the
    app can show that control; by default it is the first that the message or an answer names. The `answers` to a
    `question` are buttons in the app, and end the message elsewhere.
    """

    def __init__(self, *parts: str | Part, asks: str | None = None, answers: Sequence[Answer] = ()) -> None:
        self.question, self.answers = Message(*parts), tuple(answers)
        listing = Message(*(part for answer in answers if answer.label for part in (" ", answer)))
        self.message = Message(*parts, Hint(python=listing, command=listing)) if answers else self.question
        named = (*self.question.options(), *(name for answer in answers for name in answer.options))
        self.asks = asks or next(iter(named), None)
        super().__init__(str(self.message))

    def __reduce__(self) -> Any:
        return InputError, self.message.parts, vars(self)

    def after(self, opening: str) -> "InputError":
        """The same error, opening with words that say where it arose."""
        return InputError(opening, self.question, asks=self.asks, answers=self.answers)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def quote(value: object) -> str:
    """A name or cell as a message shows it: text in quotes, whole numbers without a decimal point."""
    value = to_builtin(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    if isinstance(value, str):
        return repr(shortened(value, 60))
    return str(value)


def list_some(items: Iterable[object], total: int, most: int = 5) -> str:
    """The first few of `total` items, such as "3, 7, 12 and 40 more"."""
    shown = ", ".join(str(item) for item in islice(items, most))
    return shown if total <= most else f"{shown} and {total - most:,} more"


def list_all(items: Iterable[object], conjunction: str = "and") -> str:
    """Such as "3, 7 and 12"."""
    *others, last = map(str, items)
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def count_of(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def check_count(name: str, value: object, least: int, most: int) -> int:
    """An option that must be a whole number within limits."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        given = "" if value is None else f", not {quote(value)}"
        raise InputError(Option(name), f" must be a whole number from {least:,} to {most:,}{given}.")
    return int(value)


def check_seed(seed: object) -> int:
    return check_count("seed", seed, 0, 2**32 - 1)


def check_linear(linear: Iterable[object], covariates: Iterable[object]) -> None:
    """Only a covariate can be given a straight line."""
    known = {str(name).casefold() for name in covariates}
    for name in linear:
        if str(name).casefold() not in known:
            raise InputError(Option("linear"), f" has {quote(name)}, which is not one of the covariates.")

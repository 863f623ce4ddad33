"""Errors and notes as data, which each interface words in its own terms."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol, Self

_NO_VALUE: Any = ...


@dataclass(frozen=True)
class MessageFormatter:
    """An interface, with what it calls each option."""

    interface: Literal["python", "command", "app", "report"]
    names: Mapping[str, str] = field(default_factory=dict)

    def format(self, text: str) -> str:
        if not isinstance(text, Message):
            return text
        return "".join(self.format(part) if isinstance(part, str) else part.render(self) for part in text.parts)


PYTHON = MessageFormatter("python")


class Part(Protocol):
    def render(self, formatter: MessageFormatter) -> str: ...


@dataclass(frozen=True)
class Option:
    """An option by its Python name, perhaps with a value: `min_group=0.05`, `--min-group 0.05` or a control's label."""

    name: str
    value: Any = _NO_VALUE

    def render(self, formatter: MessageFormatter) -> str:
        name = formatter.names.get(self.name, self.name)
        if formatter.interface == "python":
            return name if self.value is _NO_VALUE else f"{name}={self.value!r}"
        if formatter.interface != "command":
            name = f"“{name}”"
        if self.value is _NO_VALUE or self.value is True:
            return name
        return f"{name} {self.value}" if formatter.interface == "command" else f"{name} at {self.value}"


@dataclass(frozen=True)
class Hint:
    """Words that differ between the interfaces by more than an option's name. A report gets none of them."""

    python: str = ""
    command: str = ""
    app: str = ""

    def render(self, formatter: MessageFormatter) -> str:
        return formatter.format(getattr(self, formatter.interface, ""))


@dataclass(frozen=True)
class Private:
    """Words that name patients, and so stay out of reports and saved files."""

    text: str

    def render(self, formatter: MessageFormatter) -> str:
        return "" if formatter.interface == "report" else formatter.format(self.text)


class Message(str):
    """As a string it is what Python's users read. Join them by `Message(a, b)`: + and f-strings lose the parts."""

    parts: tuple[str | Part, ...]

    def __new__(cls, *parts: str | Part) -> Self:
        message = super().__new__(
            cls, "".join(part if isinstance(part, str) else part.render(PYTHON) for part in parts)
        )
        message.parts = parts
        return message

    def __reduce__(self) -> Any:
        return Message, self.parts

    def with_options_renamed(self, names: Mapping[str, str]) -> "Message":
        """For a caller that has its own names for some of the options."""

        def renamed(part: Any) -> Any:
            if isinstance(part, Option):
                return replace(part, name=names.get(part.name, part.name))
            if isinstance(part, Hint):
                return Hint(*map(renamed, (part.python, part.command, part.app)))
            return part.with_options_renamed(names) if isinstance(part, Message) else part

        return Message(*map(renamed, self.parts))

    def options(self) -> Iterator[str]:
        """The options that it names in every interface, also within the messages that it wraps."""
        for part in self.parts:
            if isinstance(part, Option):
                yield part.name
            elif isinstance(part, Message):
                yield from part.options()


def joined(sentences: Iterable[str], separator: str = " ") -> Message:
    return Message(*[part for sentence in sentences for part in (separator, sentence)][1:])

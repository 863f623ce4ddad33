"""Errors and notes as data, which each interface words in its own terms."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Protocol, Self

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
        if formatter.interface != "command":
            return f"{name} at {self.value}"
        return " ".join(f"{name} {text}" for text in _as_arguments(self.value))


def _as_arguments(value: Any) -> list[str]:
    """A value as it is typed after a flag, which is repeated for each item of a list or a mapping."""

    def as_text(setting: Any) -> str:
        if isinstance(setting, Mapping):
            return ";".join(f"{old}->{'' if new is None else new}" for old, new in setting.items())
        return ";".join(map(str, setting)) if isinstance(setting, list) else str(setting)

    if isinstance(value, Mapping):
        texts = [f"{column}={as_text(setting)}" for column, setting in value.items()]
    else:
        texts = list(map(str, value if isinstance(value, list) else [value]))
    # Windows accepts only double quotes.
    return [text if shlex.quote(text) == text else f'"{text}"' for text in texts]


class Answer(NamedTuple):
    """One answer to a question about a table. The app has a button for it, and other interfaces name its options.

    An answer `was_assumed` if an earlier release acted on it without asking, so that its saved work gives that answer.
    One with no label serves only that purpose, and is not offered.
    """

    label: str
    options: Mapping[str, Any]
    was_assumed: bool = False

    def render(self, formatter: MessageFormatter) -> str:
        given = (Option(name, value).render(formatter) for name, value in self.options.items() if value != ())
        return f"{self.label}: {(', ' if formatter.interface == 'python' else ' ').join(given)}."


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
            if isinstance(part, Answer):
                return part._replace(options={names.get(name, name): value for name, value in part.options.items()})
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

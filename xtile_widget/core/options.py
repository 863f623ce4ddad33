"""Options, each declared once for Python, the command line, the forms and saved work."""

from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, fields, replace
from functools import cache
from typing import Any, ClassVar, Self

from xtile_widget.core.arguments import as_tuple, listed, to_builtin
from xtile_widget.core.errors import InputError, list_all, quote
from xtile_widget.core.messages import Answer, Option

_NOTHING = ()


@dataclass(frozen=True)
class Declaration:
    """What the command line and the app need in order to offer an option. Its flag is its name, with hyphens.

    Attributes
    ----------
    label, blank : str
        The name of the option's control in the app, and what that control shows while the option is at its default.
    help, metavar, parse
        As in `argparse`.
    several : bool
        The option takes one value or many, and is kept as a tuple.
    choices : mapping
        The only values that the option takes, each with its label. One with an empty label is not offered.
    read, write : callable
        For an option that is a list of entries, such as rules: from any form that users give to a tuple of entries,
        and back to the form that a script shows. An answer to a question adds to such a list.
    """

    label: str
    help: str
    metavar: str = "COLUMN"
    parse: Callable[[str], Any] = str
    several: bool = False
    names_columns: bool = False
    choices: Mapping[Any, str] = field(default_factory=dict)
    blank: str = ""
    read: Callable[[Any], tuple[Any, ...]] | None = None
    write: Callable[[tuple[Any, ...]], Any] | None = None


def option(
    default: Any, label: str, help: str, metavar: str, parse: Any = str, several: bool = False, blank: str = ""
) -> Any:
    declaration = Declaration(label, help, metavar, parse, several, blank=blank)
    return field(default=default, metadata={"declaration": declaration})


def choice_option(default: str | None, label: str, help: str, choices: Mapping[str, str], blank: str = "") -> Any:
    metavar = "|".join(value for value, text in choices.items() if text)
    return field(
        default=default, metadata={"declaration": Declaration(label, help, metavar, choices=choices, blank=blank)}
    )


def entries_option(
    label: str,
    help: str,
    metavar: str,
    read: Callable[[Any], tuple[Any, ...]],
    write: Callable[[tuple[Any, ...]], Any] | None = None,
) -> Any:
    declaration = Declaration(label, help, metavar, several=True, read=read, write=write)
    return field(default=(), metadata={"declaration": declaration})


def column_option(label: str, help: str, several: bool = False, blank: str = "") -> Any:
    declaration = Declaration(label, help, several=several, names_columns=True, blank=blank)
    return field(default=() if several else None, metadata={"declaration": declaration})


@dataclass(frozen=True, kw_only=True)
class Options:
    """Frozen and comparable. Subclasses declare their fields with `option`, `choice_option` and `column_option`."""

    kind: ClassVar[str]

    def __post_init__(self) -> None:
        for name, declaration in self.declarations().items():
            value = getattr(self, name)
            if declaration.several:
                if value is not _NOTHING:
                    object.__setattr__(self, name, (declaration.read or as_tuple)(value))
            elif value is not None:
                object.__setattr__(self, name, to_builtin(value))
            if declaration.choices and value not in [getattr(type(self), name), *declaration.choices]:
                offered = list_all((quote(each) for each, label in declaration.choices.items() if label), "or")
                raise InputError(Option(name), f" must be {offered}, not {quote(value)}.")

    @classmethod
    @cache
    def declarations(cls) -> Mapping[str, Declaration]:
        return {each.name: each.metadata["declaration"] for each in fields(cls)}

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Self:
        """From whichever of its options a larger set of values gives. None is the default."""
        return cls(**{name: values[name] for name in cls.declarations() if values.get(name) is not None})

    @property
    def columns(self) -> list[Any]:
        """Every column that the options name."""
        named = (getattr(self, name) for name, each in self.declarations().items() if each.names_columns)
        return list(dict.fromkeys(column for names in named for column in listed(names)))

    def arguments(self) -> dict[str, Any]:
        """The options that are not at their defaults, as a user would pass them."""
        given = {}
        for each in fields(self):
            value = getattr(self, each.name)
            if each.default is MISSING or value != each.default:
                is_several = each.metadata["declaration"].several
                given[each.name] = self._as_passed(each.name, value) if is_several else value
        return given

    def with_answer(self, answer: Answer) -> Self:
        changes = dict(answer.options)
        for name, value in answer.options.items():
            if read := self.declarations()[name].read:
                changes[name] = list(dict.fromkeys([*getattr(self, name), *read(value)]))
        return replace(self, **changes)

    def as_tested(self) -> Self:
        """Without the options that only label a result, so that two recipes are equal if they test the same."""
        return replace(self, time_unit=None) if "time_unit" in self.declarations() else self  # type: ignore[call-arg]

    def _as_passed(self, name: str, values: tuple[Any, ...]) -> Any:
        if write := self.declarations()[name].write:
            return write(values)
        return values[0] if len(values) == 1 else list(values)


def declared_as_in(options: type[Options], name: str) -> Any:
    """An option that another recipe declares."""
    return field(default=getattr(options, name), metadata={"declaration": options.declarations()[name]})

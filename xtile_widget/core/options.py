"""Options, each declared once for Python, the command line, the forms and saved work."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import MISSING, dataclass, field, fields
from functools import cache
from typing import Any, ClassVar, Self

_NOTHING = ()


@dataclass(frozen=True)
class Declaration:
    """`label` is the control's name in the app. The flag is the option's own name, with hyphens."""

    label: str
    help: str
    metavar: str = "COLUMN"
    parse: Callable[[str], Any] = str  # From the command line's text.
    several: bool = False  # It takes one value or many, and is kept as a tuple.
    names_columns: bool = False


def option(default: Any, label: str, help: str, metavar: str, parse: Any = str, several: bool = False) -> Any:
    return field(default=default, metadata={"declaration": Declaration(label, help, metavar, parse, several)})


def column_option(label: str, help: str, several: bool = False) -> Any:
    declaration = Declaration(label, help, several=several, names_columns=True)
    return field(default=() if several else None, metadata={"declaration": declaration})


def listed(items: object) -> list[Any]:
    """An option that takes nothing, one name or value, or several, as a list."""
    if items is None:
        return []
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def plain(value: Any) -> Any:
    """A NumPy scalar as Python's own, so that it prints, compares and is saved as the user wrote it."""
    return value.item() if hasattr(value, "item") and getattr(value, "ndim", None) == 0 else value


@dataclass(frozen=True, kw_only=True)
class Options:
    """Frozen and comparable. Subclasses declare their fields with `option` and `column_option`."""

    kind: ClassVar[str]

    def __post_init__(self) -> None:
        for name, declaration in self.declarations().items():
            value = getattr(self, name)
            if declaration.several:
                if value is not _NOTHING:
                    object.__setattr__(self, name, tuple(map(plain, listed(value))))
            elif value is not None:
                object.__setattr__(self, name, plain(value))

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

    def _as_passed(self, name: str, values: tuple[Any, ...]) -> Any:
        return values[0] if len(values) == 1 else list(values)

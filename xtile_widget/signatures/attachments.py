"""Objects that travel with a Series in its `attrs`."""

from typing import Any, Self, TypeVar

import pandas as pd

Content = TypeVar("Content")


class _Attachment(str):
    """A string that holds an object. pandas shares it between copies of `attrs`, and saves only the string."""

    content: object

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> Any:
        return str, (str(self),)


def attach(values: pd.Series | pd.DataFrame, content: object) -> None:
    """Attach an object under the name of its class. Joining or assigning the values to another table drops it."""
    attachment = _Attachment("in memory only")
    attachment.content = content
    values.attrs[type(content).__name__] = attachment


def attached(values: pd.Series | pd.DataFrame, kind: type[Content]) -> Content | None:
    """The attached object of that class, if there still is one."""
    return getattr(values.attrs.get(kind.__name__), "content", None)

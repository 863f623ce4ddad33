"""The Python that repeats some work. Users' text reaches it only through `repr`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from xtile_widget.work.log import Call
from xtile_widget.work.stamps import Stamp

_WIDTH = 100

OTHER_SPLIT = "# The training set came from saved work, and these options alone give another."


def reopening_lines(variable: str) -> list[str]:
    return [OTHER_SPLIT, "# Save this work as work.json first.", f"{variable} = xt.reopen('work.json', table)"]


def assignment(variable: str, function: str, tables: Iterable[str], arguments: Mapping[str, Any]) -> str:
    parts = [*tables, *(f"{name}={value!r}" for name, value in arguments.items())]
    line = f"{variable} = {function}({', '.join(parts)})"
    return (
        line
        if len(line) <= _WIDTH
        else "\n".join([f"{variable} = {function}(", *(f"    {part}," for part in parts), ")"])
    )


def script(opening: Iterable[str], owner: str, calls: Iterable[Call]) -> str:
    """`opening` defines `owner`. Each call's result is then printed."""
    calls = list(dict.fromkeys(calls))
    stamps = dict.fromkeys(stamp for call in calls for stamp in call.stamps)
    variables: dict[Stamp, str] = {stamp: f"cohort_{number}" for number, stamp in enumerate(stamps, start=2)}
    latest = {stamp.name: stamp for stamp in stamps}
    tables = [
        (stamp if latest[stamp.name] is stamp else replace(stamp, reading_code=None)).script_line(variable)
        for stamp, variable in variables.items()  # Of two files with one name, only the last can be read again.
    ]
    printed = [f"print({call.code(owner, variables)})" for call in calls]
    return "\n".join(["import xtile_widget as xt", "", *opening, *tables, *printed, ""])

"""The Python that repeats some work. Users' text reaches it only through `repr`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from xtile_widget.work.fingerprints import TableFingerprint
from xtile_widget.work.log import Call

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
    lines, variables = _reading_lines(calls)
    printed = [f"print({call.code(owner, variables)})" for call in calls]
    return "\n".join(["import xtile_widget as xt", "", *opening, *lines, *printed, ""])


def definition(variable: str, owner: str, call: Call) -> list[str]:
    """The lines that read a call's tables and give its result a name."""
    lines, variables = _reading_lines([call])
    return [*lines, f"{variable} = {call.code(owner, variables)}"]


def _reading_lines(calls: Iterable[Call]) -> tuple[list[str], dict[TableFingerprint, str]]:
    fingerprints = dict.fromkeys(fingerprint for call in calls for fingerprint in call.fingerprints)
    variables: dict[TableFingerprint, str] = {
        fingerprint: f"cohort_{number}" for number, fingerprint in enumerate(fingerprints, start=2)
    }
    latest, lines = {fingerprint.name: fingerprint for fingerprint in fingerprints}, []
    for fingerprint, variable in variables.items():
        # Of two files with one name, only the last can be read again.
        is_readable = fingerprint.has_file_of(latest[fingerprint.name])
        lines.append((fingerprint if is_readable else replace(fingerprint, reading_code=None)).script_line(variable))
    return lines, variables

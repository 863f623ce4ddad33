"""Errors that ask about ambiguous cells, each with the remedy for Python, the command line and the app."""

import pandas as pd

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Hint, Message, Option, joined
from xtile_widget.data.preparation import Rule
from xtile_widget.data.rows import name_rows


class CodeQuestion(InputError):
    """An error about suspected missing-value codes. `rule` is the entry of `missing` that would exclude them."""

    rule: Rule


def ask_about_codes(column: pd.Series, role: str, rows: Flags, codes: Floats, others: Floats) -> CodeQuestion:
    name, distinct = column.name, sorted({int(code) if code.is_integer() else code for code in codes.tolist()})
    entries = [f"{name}={code}" for code in distinct]
    missing, real = Option("missing"), Option("real_values")
    question = CodeQuestion(
        f"The {role} column {quote(name)} has {', '.join(map(str, distinct))} in ",
        name_rows(column, rows),
        f". Its other values range from {others.min():g} to {others.max():g}, and registries use such numbers as "
        "codes for a missing value. ",
        Hint(
            python=Message(
                "If these are codes, pass ",
                Option("missing", {name: distinct}),
                "; if not, ",
                Option("real_values", name),
                ".",
            ),
            command=Message(
                "If these are codes, add ",
                joined(Message(Option("missing", entry)) for entry in entries),
                "; if not, ",
                Option("real_values", str(name)),
                ".",
            ),
            app=Message(
                "Are they codes? If so, list them in ",
                missing,
                ", under “More options”. If not, choose the column in ",
                real,
                ".",
            ),
        ),
        asks="missing",
    )
    question.rule = Rule(name, "=", tuple(distinct))
    return question


def ask_about_text(column: pd.Series, role: str, rows: Flags, kinds: set[str]) -> InputError:
    remedies = []
    if kinds & {"<", ">", "≥"}:
        remedies.append(Message("Say how to read a limit with ", _choices("bounds", "limit", "half", "missing"), "."))
    if "range" in kinds:
        remedies.append(Message("Say how to read a range with ", _choices("ranges", "middle", "missing"), "."))
    if "text" in kinds:
        cells = "any other text" if remedies else "each"
        remedies.append(Message(f"Replace {cells} with a number, or list it under ", Option("missing"), "."))
    return InputError(
        f"The {role} column {quote(column.name)} has text that is not a number in ",
        name_rows(column, rows),
        ". ",
        joined(remedies),
    )


def ask_about_units(column: pd.Series, role: str, rows: Flags, unit: str) -> InputError:
    return InputError(
        f"The {role} column {quote(column.name)} is mostly in {unit}, but has another unit in ",
        name_rows(column, rows),
        ". Convert all values to one unit.",
    )


def ask_about_per_cent(column: pd.Series, role: str, rows: Flags) -> InputError:
    return InputError(
        f"The {role} column {quote(column.name)} is in per cent, but has a number up to 1 without a per cent sign in ",
        name_rows(column, rows),
        ". Write these cells with a per cent sign, or say whether 0.5 means 50% or 0.5% with ",
        _choices("plain_numbers", "fractions", "percent"),
        ".",
    )


def _choices(name: str, *values: str) -> Message:
    quoted, bare = (f"{', '.join(each[:-1])} or {each[-1]}" for each in ([*map(repr, values)], values))
    return Message(Option(name), Hint(python=f"={quoted}", command=f" {bare}"))

"""Questions about ambiguous cells, each with its answers."""

import pandas as pd

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.errors import InputError, list_all, list_some, quote
from xtile_widget.core.messages import Answer, Hint, Message, Option
from xtile_widget.data.rows import name_rows

_MAX_WORDS_OFFERED = 3


def ask_about_codes(column: pd.Series, role: str, rows: Flags, codes: Floats, others: Floats) -> InputError:
    name, distinct = column.name, sorted({int(code) if code.is_integer() else code for code in codes.tolist()})
    return InputError(
        f"The {role} column {quote(name)} has {', '.join(map(str, distinct))} in ",
        name_rows(column, rows),
        f". Its other values range from {others.min():g} to {others.max():g}, and registries use such numbers as "
        "codes for a missing value. Are they codes?",
        answers=[
            Answer("These are codes, so exclude them", {"missing": {name: distinct}}),
            Answer("These are real values", {"real_values": name}, was_assumed=True),
        ],
    )


def ask_about_text(column: pd.Series, role: str, rows: Flags, kinds: set[str], words: list[str]) -> InputError:
    """`words` are the cells that are neither a limit nor a range. One kind of cell is asked about at a time."""
    name = column.name
    if kinds & {"<", ">", "≥"}:
        question = "Say how to read a limit."
        answers = [
            Answer("Take the limit itself", {"bounds": "limit"}, was_assumed=True),
            Answer("Take half of a lower limit", {"bounds": "half"}),
            Answer("Exclude these rows", {"bounds": "missing"}),
        ]
    elif "range" in kinds:
        question = "Say how to read a range."
        answers = [Answer("Take its middle", {"ranges": "middle"}), Answer("Exclude these rows", {"ranges": "missing"})]
    else:
        in_code = Message("give it a number with ", Option("recode"), ", or list it under ", Option("missing"))
        question = Message(
            "A word may stand for a low value, and excluding such patients would bias the result. For each word, ",
            Hint(in_code, in_code, "give it a number or mark it as missing under “Variables”"),
            ".",
        )
        shown = list_all(map(quote, words))
        as_zero = Answer(f"Read {shown} as 0", {"recode": {name: dict.fromkeys(words, 0)}})
        as_missing = Answer(f"Treat {shown} as missing", {"missing": {name: words}})
        answers = [] if len(words) > _MAX_WORDS_OFFERED else [as_zero, as_missing] if role != "time" else [as_missing]
    return InputError(
        f"The {role} column {quote(name)} has text that is not a number in ",
        name_rows(column, rows),
        ". ",
        question,
        asks=None if answers else "recode",
        answers=answers,
    )


def ask_about_units(column: pd.Series, role: str, rows: Flags, unit: str) -> InputError:
    return InputError(
        f"The {role} column {quote(column.name)} is mostly in {unit}, but has another unit in ",
        name_rows(column, rows),
        ". Convert all values to one unit.",
        asks="recode",
    )


def ask_about_per_cent(column: pd.Series, role: str, rows: Flags) -> InputError:
    return InputError(
        f"The {role} column {quote(column.name)} is in per cent, but has a number up to 1 without a per cent sign in ",
        name_rows(column, rows),
        ". What does such a number mean?",
        answers=[
            Answer("0.5 is 50%", {"plain_numbers": "fractions"}),
            Answer("0.5 is 0.5%", {"plain_numbers": "percent"}),
        ],
    )


def ask_about_levels(column: pd.Series, rows: Flags, levels: tuple[object, ...]) -> InputError:
    return InputError(
        f"The levels of {quote(column.name)} are {list_some(map(quote, levels), len(levels), most=10)}, but other "
        "values occur in ",
        name_rows(column, rows),
        ". Give each a place among the levels, recode it as one of them, or treat it as missing.",
        asks="levels",
    )

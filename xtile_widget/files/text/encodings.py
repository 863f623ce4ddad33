"""The text encodings that the app offers, and the error that asks for one of them."""

from xtile_widget.core.errors import InputError
from xtile_widget.core.messages import Hint, Message, Option

ENCODINGS = {
    "cp1252": "Western European",
    "utf-16": "Unicode text (UTF-16)",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "gbk": "Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
}


def ask_encoding(name: str, tried: str | None) -> InputError:
    (usual, usual_name), *others = ENCODINGS.items()
    spelled = ", ".join([f" for {usual_name}", *(f"{code!r} for {words}" for code, words in others)])
    menu = ", ".join(f"“{words}”" for words in ENCODINGS.values())
    give = Message(f"is not {tried or 'utf-8'} text. Give ", Option("encoding", usual), f"{spelled}.")
    chosen = ENCODINGS.get(tried or "", tried or "UTF-8")
    choose = Message(f"cannot be read as “{chosen}”. Under ", Option("encoding"), f", choose one of {menu}.")
    return InputError(
        f"{name} ",
        Hint(python=give, command=give, app=choose),
        " Western European covers English, French, German, Spanish and Portuguese. Or save the file as 'CSV UTF-8'.",
        asks="encoding",
    )

"""What the commands print and write."""

import json
import os
import re
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import pandas as pd

from xtile_widget.cli.flags import spelled
from xtile_widget.core.arguments import listed
from xtile_widget.core.errors import InputError
from xtile_widget.core.messages import MessageFormatter
from xtile_widget.core.results import Result
from xtile_widget.core.saving import write_whole
from xtile_widget.files import table_bytes
from xtile_widget.widgets.common.labels import LABELS

_OTHER_FLAGS = {"sample_id": "id", "value_labels": "codes"}


def _as_text(text: str) -> str:
    """Control characters in a user's table must not steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: ascii(match[0])[1:-1], text)


def say(*paragraphs: object) -> None:
    print(_as_text("\n\n".join(map(str, paragraphs))), flush=True)


def say_json(document: dict[str, Any]) -> None:
    """Print JSON in which a number that is not estimable is null."""
    plain = json.loads(json.dumps(document, default=lambda value: value.item()), parse_constant=lambda _: None)
    print(json.dumps(plain, indent=2), flush=True)


def write_csv(path: str, frame: pd.DataFrame) -> None:
    write_whole(path, table_bytes(frame))


def json_rows(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    return frame.reset_index(drop=frame.index.names == [None] and frame.index.dtype.kind == "i").to_dict("records")


def json_section(result: Result) -> dict[str, Any]:
    p = {"p": result.p} if hasattr(result, "p") else {}
    return {"summary": result.sentences()[0], **p, "table": json_rows(result.to_frame())}


def formatter_of(arguments: Namespace) -> MessageFormatter:
    """The formatter that names each option by this command's flag or, if it has none, by its label in the app."""
    flags = arguments.flags
    flags = {name: flags[flag] for name, flag in _OTHER_FLAGS.items() if flag in flags} | flags
    place = " in the saved work" if arguments.command == "rerun" else ""
    return MessageFormatter("command", {name: f"“{label}”{place}" for name, label in LABELS.items()} | flags)


def complain(error: InputError, arguments: Namespace) -> None:
    message = formatter_of(arguments).format(error.message)
    print(f"xtile: {_as_text(' '.join(message.splitlines()))}", file=sys.stderr)


def check_outputs(arguments: Namespace) -> None:
    """Refuse, before any work, an output file that cannot be written or that would overwrite another file."""
    if getattr(arguments, "panel", None) and not arguments.figure:
        raise InputError("--panel chooses what --figure draws, so give --figure too.")
    inputs = (path for name in arguments.inputs for path in listed(getattr(arguments, name)))
    taken = [Path(path).expanduser().resolve() for path in inputs if path]
    for name in arguments.outputs:
        if (given := getattr(arguments, name)) is None:
            continue
        path = Path(given).expanduser()
        if path.resolve() in taken or any(path.exists() and other.exists() and path.samefile(other) for other in taken):
            raise InputError(f"{spelled(name)} names {path}, which this command already reads or writes.")
        if path.is_dir() or not os.access(path.parent, os.W_OK):
            raise InputError(f"Cannot write {path}: it is a folder, or its folder is absent or read-only.")
        if os.path.lexists(path) and not arguments.force:
            raise InputError(f"{path} exists. Choose another name, or add --force to overwrite it.")
        if name == "figure" and path.suffix.lower() not in (".svg", ".pdf", ".png", ".tif", ".tiff"):
            raise InputError(f"--figure takes a name that ends in .svg, .pdf, .png or .tiff, not {path.name}.")
        taken.append(path.resolve())

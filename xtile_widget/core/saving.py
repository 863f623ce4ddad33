"""Writing files whole or not at all, and the versioned JSON of cut-points, scores, signatures and work."""

import json
import math
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

from xtile_widget.core.errors import InputError
from xtile_widget.core.messages import Hint
from xtile_widget.core.options import Options

FilePath = str | os.PathLike[str]
Loaded = TypeVar("Loaded")

MALFORMED = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, RecursionError)
"""What code raises when a field of a saved document has been given a value of another shape."""

# For each kind of document, what it holds and where it is opened.
_KINDS = {
    "division": (
        "saved cut-points",
        Hint(
            "Open it with Division.load().",
            "Give it to xtile cut with --saved-cuts.",
            "Add it on the page “Cut one marker”, under “More options”.",
        ),
    ),
    "score": (
        "a saved score",
        Hint(
            "Open it with RiskScore.load().",
            "Give it to xtile score.",
            "Add it on the page “Build a risk score”, under “Apply a saved score to new patients”.",
        ),
    ),
    "signature": (
        "a saved signature",
        Hint(
            "Open it with Signature.load().",
            "Give it to xtile validate.",
            "Add it on the page “Test a saved signature”.",
        ),
    ),
    "work": (
        "saved work",
        Hint("Open it with reopen().", "Give it to xtile rerun.", "Add it under “Open saved work”."),
    ),
}


def write_whole(path: FilePath, content: bytes) -> Path:
    """Write beside the target and then rename, so that a failure leaves what was there."""
    target = Path(path).expanduser()
    draft = target.parent / f".{uuid.uuid4().hex}.part"
    try:
        draft.write_bytes(content)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from error
    finally:
        if draft.exists():
            draft.unlink()
    return target


def dump_document(kind: str, version: int, content: dict[str, Any]) -> str:
    document = {"format": f"xtile-widget {kind}", "version": version, **content}
    return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False, default=str) + "\n"


@contextmanager
def open_document(source: FilePath | bytes, kind: str, newest_version: int) -> Iterator[dict[str, Any]]:
    """The fields of a saved document. A missing or malformed one, met inside the block, is an InputError."""
    path = "This file" if isinstance(source, bytes) else source
    try:
        content = source if isinstance(source, bytes) else Path(source).expanduser().read_bytes()
        document = json.loads(content, parse_float=_finite, parse_constant=_finite)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        table = Hint(app=" A table of patients or genes goes in step 1 of a page.")
        raise InputError(f"{path} does not hold {_KINDS[kind][0]}: it is not JSON ({error}).", table) from error
    found = str(document.get("format")).removeprefix("xtile-widget ") if isinstance(document, dict) else ""
    if found != kind and found in _KINDS:
        raise InputError(f"{path} holds {_KINDS[found][0]}, and not {_KINDS[kind][0]}. ", _KINDS[found][1])
    if found != kind:
        raise InputError(f"{path} does not hold {_KINDS[kind][0]}: its format field must be 'xtile-widget {kind}'.")
    if document.get("version") not in range(1, newest_version + 1):
        raise InputError(
            f"{path} has format version {document.get('version', 'unknown')}, and this release reads up to "
            f"{newest_version}. Upgrade xtile-widget."
        )
    try:
        yield document
    except KeyError as error:
        raise InputError(f"{path} lacks the field {error}.") from error
    except InputError as error:
        raise InputError(f"{path} is damaged: ", error.message, asks=error.asks) from error
    except MALFORMED as error:
        raise InputError(f"{path} is damaged: {error}") from error


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number


def checked_types(loaded: Loaded) -> Loaded:
    """Refuse a dataclass, built from a document, if a field of it or of its parts is not of the declared type."""
    from typeguard import CollectionCheckStrategy, TypeCheckError, check_type

    if isinstance(loaded, tuple):
        for part in loaded:
            checked_types(part)
    elif is_dataclass(loaded) and not isinstance(loaded, Options):  # Options accept more types than they declare.
        declared = get_type_hints(type(loaded))
        for name in (each.name for each in fields(loaded)):
            value = getattr(loaded, name)
            try:
                check_type(value, declared[name], collection_check_strategy=CollectionCheckStrategy.ALL_ITEMS)
            except TypeCheckError as error:
                raise ValueError(f"its field '{name}' has a value of the wrong type.") from error
            checked_types(value)
    return loaded

"""Writing files whole or not at all, and the versioned JSON in which cuts and signatures are kept."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from xtile_widget.core.errors import InputError

FilePath = str | os.PathLike[str]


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


def dump_document(kind: str, version: int, fields: dict[str, Any]) -> str:
    document = {"format": f"xtile-widget {kind}", "version": version, **fields}
    return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False, default=str) + "\n"


@contextmanager
def open_document(source: FilePath | bytes, kind: str, newest_version: int) -> Iterator[dict[str, Any]]:
    """The fields of a saved document. A missing or malformed one, met inside the block, is an InputError."""
    path = "This file" if isinstance(source, bytes) else source
    try:
        document = json.loads(source if isinstance(source, bytes) else Path(source).expanduser().read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{path} is not a saved {kind}: it is not JSON ({error}).") from error
    if not isinstance(document, dict) or document.get("format") != f"xtile-widget {kind}":
        raise InputError(f"{path} is not a saved {kind}: its format field must be 'xtile-widget {kind}'.")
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
    except (TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged: {error}") from error

"""Opening a path or a buffer, and telling its format by its first bytes. Nothing is fetched or written."""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Literal, NamedTuple, cast

from xtile_widget.core.errors import InputError, quote
from xtile_widget.files import limits

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | IO[str]
Kind = Literal["text", "workbook", "spss", "stata", "parquet"]

_SIGNATURES: dict[bytes, Kind] = {
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"$FL2": "spss",
    b"$FL3": "spss",
    b"<stata_dta>": "stata",
    **{bytes([release, order, 1]): "stata" for release in range(104, 116) for order in (1, 2)},
    b"PAR1\x15": "parquet",
}
_STEP = 2**20


class File(NamedTuple):
    """An open, unpacked stream. `name` is for messages, and `size` is the size as saved."""

    stream: IO[bytes]
    name: str
    kind: Kind
    size: int


@contextmanager
def open_source(source: Source, name: str | None = None) -> Iterator[File]:
    is_path = isinstance(source, str | os.PathLike)
    known = name or (source if is_path else getattr(source, "name", None))
    shown = quote(Path(known).name or str(known)) if isinstance(known, str | os.PathLike) else "The file"
    try:
        with ExitStack() as stack:
            stream = stack.enter_context(_open_path(source)) if isinstance(source, str | os.PathLike) else _wrap(source)
            size = stream.seek(0, os.SEEK_END)
            limits.check_limit(size, limits.MAX_BYTES, "bytes")
            if _first_bytes(stream).startswith(b"\x1f\x8b"):
                stream = _unpack(stream, size)
            yield File(stream, shown, _kind(stream), size)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{shown} is damaged or cut short ({error}). Download or save it again.") from error
    except OSError as error:
        raise InputError(f"{shown} cannot be read: {error.strerror or error}.") from error


@contextmanager
def reading_as(file: File, what: str) -> Iterator[None]:
    """Report a library's failure on a damaged file. Each library has error types of its own."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"{file.name} cannot be read as {what} ({error}). Save it again without a password, or as CSV."
        ) from error


def _open_path(source: str | os.PathLike[str]) -> IO[bytes]:
    text = os.fspath(source)
    if "://" in text:
        raise InputError(f"{quote(text)} is an address, and nothing is fetched. Download the file and give its path.")
    path = Path(text).expanduser()
    if not path.exists():
        raise InputError(f"There is no file {text!r}. Check the name and the folder.")
    if path.is_dir():
        raise InputError(f"{text!r} is a folder. Name a file in it.")
    stream = path.open("rb")
    if stream.seekable():
        return stream
    with stream:
        return _wrap(stream)


def _wrap(source: object) -> IO[bytes]:
    if isinstance(source, bytes | bytearray | memoryview):
        return io.BytesIO(source)
    if isinstance(source, io.BytesIO | io.BufferedReader) and source.seekable():
        return source
    if not hasattr(source, "read"):
        raise InputError(f"Expected the path of a file, or its bytes, not a {type(source).__name__}.")
    content = io.BytesIO()
    while piece := source.read(_STEP):
        content.write(piece.encode() if isinstance(piece, str) else piece)
        limits.check_limit(content.tell(), limits.MAX_BYTES, "bytes")
    return content


def _first_bytes(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    first = stream.read(16)
    stream.seek(0)
    return first


def _kind(stream: IO[bytes]) -> Kind:
    first = _first_bytes(stream)
    return next((kind for signature, kind in _SIGNATURES.items() if first.startswith(signature)), "text")


def _unpack(packed: IO[bytes], size: int) -> IO[bytes]:
    stream = cast("IO[bytes]", gzip.GzipFile(fileobj=packed, mode="rb"))
    if _kind(stream) != "text":
        content = io.BytesIO()
        while content.write(stream.read(_STEP)):
            limits.check_unpacked(content.tell(), size)
        return content
    # Unpacking is far quicker than parsing, so look ahead for as long as the file is suspiciously dense.
    while stream.read(_STEP) and stream.tell() > limits.MAX_PACKING * (packed.tell() - _STEP // 8):
        limits.check_unpacked(stream.tell(), size)
    return stream

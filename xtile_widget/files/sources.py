"""Opening and decompressing a path or a buffer, without network access or temporary files."""

import bz2
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from xtile_widget.core.errors import InputError, quote
from xtile_widget.files import limits
from xtile_widget.files.kinds import ZIP, Kind, find_kind, first_bytes, refuse_documents, table_in

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | IO[str]

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_CHUNK_BYTES = 2**20


class File(NamedTuple):
    """An open, decompressed stream. `name` is used in messages, and `size` is the number of bytes as saved."""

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
            if first_bytes(stream).startswith(ZIP):
                stream, shown = _extract_from_zip(File(stream, shown, "workbook", size))
            for signature, decompressor in _DECOMPRESSORS.items():
                if re.match(signature, first_bytes(stream)):
                    stream = _decompress(stream, decompressor(stream), size)
            # The content is a workbook, or a document or archive nested in the first archive.
            if first_bytes(stream).startswith(ZIP):
                stream, shown = _extract_from_zip(File(stream, shown, "workbook", size))
            refuse_documents(stream, shown)
            yield File(stream, shown, find_kind(stream), size)
    except (EOFError, zlib.error, gzip.BadGzipFile, lzma.LZMAError) as error:
        raise InputError(f"{shown} is damaged or cut short ({error}). Download or save it again.") from error
    except OSError as error:
        raise InputError(f"{shown} cannot be read: {error.strerror or error}.") from error


@contextmanager
def reading_as(file: File, what: str) -> Iterator[None]:
    """Convert any exception of a third-party reader into an `InputError` that says the file is not `what`."""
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
        raise InputError(
            f"{quote(text)} is a web address, and only local files can be read. Download the file and give its path."
        )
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
    while piece := source.read(_CHUNK_BYTES):
        content.write(piece.encode() if isinstance(piece, str) else piece)
        limits.check_limit(content.tell(), limits.MAX_BYTES, "bytes")
    return content


def _extract_from_zip(file: File) -> tuple[IO[bytes], str]:
    """Return the table in a zip archive and its name. A workbook, which is also a zip archive, is returned as is."""
    with reading_as(file, "a workbook or zip archive"), zipfile.ZipFile(file.stream) as archive:
        part = table_in(archive, file.name)
        if part is None:
            return file.stream, file.name
        limits.check_unpacked(part.file_size, file.size)
        return io.BytesIO(archive.read(part)), quote(Path(part.filename).name)


def _decompress(compressed: IO[bytes], stream: IO[bytes], size: int) -> IO[bytes]:
    if find_kind(stream) != "text":
        content = io.BytesIO()
        while content.write(stream.read(_CHUNK_BYTES)):
            limits.check_unpacked(content.tell(), size)
        return content
    # Decompressing is much faster than parsing, so read ahead while the compression ratio is suspiciously high.
    max_ratio = limits.MAX_COMPRESSION_RATIO
    while stream.read(_CHUNK_BYTES) and stream.tell() > max_ratio * (compressed.tell() - _CHUNK_BYTES // 8):
        limits.check_unpacked(stream.tell(), size)
    return stream

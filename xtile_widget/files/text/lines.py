"""Reading a text file in whole lines."""

import io
from collections.abc import Iterator

from xtile_widget.core.errors import InputError, quote
from xtile_widget.files import limits
from xtile_widget.files.sources import File
from xtile_widget.files.text.encodings import ask_encoding


class LineReader:
    """Reads the text of a file with newlines normalised. Text can be put back, and `number` counts the lines taken."""

    def __init__(self, file: File, encoding: str | None) -> None:
        self._file = file
        self._encoding = encoding
        self._characters = 0
        self._waiting = io.StringIO()
        self._end_marker: str | None = None
        self._ended = False
        self.number = 0
        self.ends_abruptly = False
        file.stream.seek(0)
        try:
            self._text = io.TextIOWrapper(file.stream, encoding or "utf-8")
        except LookupError as error:
            raise InputError(f"There is no text encoding {quote(encoding)}.", asks="encoding") from error

    def release(self) -> None:
        """Detach from the stream, so that the caller's buffer stays open."""
        self._text.detach()

    def end_at(self, marker: str) -> None:
        """Stop reading at this marker. A file that ends without the marker is reported as truncated."""
        self._end_marker = marker

    def take(self, characters: int = 0) -> str:
        """Return about this many characters, continuing to the end of the line. By default, return one line."""
        text = self._waiting.read(characters) + self._waiting.readline() or self._read(characters)
        self.number += text.count("\n")
        limits.check_limit(self.number, limits.MAX_ROWS, "rows")
        return text

    def put_back(self, text: str) -> None:
        self._waiting = io.StringIO(text + self._waiting.read())
        self.number -= text.count("\n")

    def __iter__(self) -> Iterator[str]:
        return iter(self.take, "")

    def _read(self, characters: int) -> str:
        if self._ended:
            return ""
        text = self._decode(characters)
        if self._end_marker is not None:
            if not text:
                raise InputError(f"{self._file.name} is cut short: it lacks {self._end_marker}. Download it again.")
            text, marker, _ = text.partition(self._end_marker)
            self._ended = bool(marker)
        return text

    def _decode(self, characters: int) -> str:
        try:
            text, rest = self._text.read(characters), self._text.readline(limits.MAX_LINE + 1)
        except UnicodeError as error:
            raise ask_encoding(self._file.name, self._encoding) from error
        limits.check_limit(len(rest), limits.MAX_LINE, "characters in one line")
        text = (text + rest) if self._characters else (text + rest).removeprefix("\ufeff")
        if not self._characters and "\0" in text:
            raise ask_encoding(self._file.name, self._encoding)
        self._characters += len(text)
        limits.check_unpacked(self._characters, self._file.size)
        text = text.replace("\0", "")  # Fixed-width exports pad their cells with NUL.
        if text and not text.endswith("\n"):
            self.ends_abruptly = True
            text += "\n"
        return text

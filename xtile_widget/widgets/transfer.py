"""Files into and out of the browser, in memory only."""

import io
import re
from collections.abc import Callable
from typing import Any

import anywidget
import traitlets

from xtile_widget.widgets.parts import bundle

MOST_UPLOAD_BYTES = 2_000_000_000
_CHUNK = 1 << 20


class Upload(anywidget.AnyWidget):
    """A drop zone. `receive` gets the file's name and content."""

    _esm = bundle("upload")
    label = traitlets.Unicode().tag(sync=True)
    most_bytes = traitlets.Int(MOST_UPLOAD_BYTES).tag(sync=True)
    file_name = traitlets.Unicode().tag(sync=True)

    def __init__(self, label: str, receive: Callable[[str, bytes], object]) -> None:
        super().__init__(label=label)
        self._receive, self._id, self._content = receive, None, io.BytesIO()
        self.on_msg(self._take_chunk)

    def _take_chunk(self, _: object, chunk: dict[str, Any], buffers: list[memoryview]) -> None:
        if chunk["offset"] == 0:
            self._id, self._content = chunk["id"], io.BytesIO()
        if chunk["id"] != self._id or chunk["offset"] != self._content.tell() or chunk["size"] > self.most_bytes:
            return
        self._content.writelines(buffers)
        self.send({"id": self._id, "received": self._content.tell()})
        if self._content.tell() >= chunk["size"]:
            content, self._id, self._content = self._content.getvalue(), None, io.BytesIO()
            self._receive(chunk["name"], content)


class Download(anywidget.AnyWidget):
    """Shows nothing, but must be on the page."""

    _esm = bundle("download")

    def save(self, name: str, content: bytes) -> None:
        safe_name = re.sub(r"[^\w.+-]+", "_", name).lstrip("._")
        for start in range(0, max(len(content), 1), _CHUNK):
            is_last = start + _CHUNK >= len(content)
            self.send({"name": safe_name, "is_last": is_last}, [content[start : start + _CHUNK]])

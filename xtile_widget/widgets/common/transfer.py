"""Files into and out of the browser, in memory only."""

import io
import re
import threading
import uuid
from collections.abc import Callable
from typing import Any

import anywidget
import traitlets

from xtile_widget.widgets.common.parts import bundle

MOST_UPLOAD_BYTES = 2_000_000_000
_CHUNK = 1 << 20


class Upload(anywidget.AnyWidget):
    """A drop zone. `receive` gets the file's name and content."""

    _esm = bundle("upload")
    label = traitlets.Unicode().tag(sync=True)
    most_bytes = traitlets.Int(MOST_UPLOAD_BYTES).tag(sync=True)
    file_name = traitlets.Unicode().tag(sync=True)
    # With these, a page that has been reloaded can tell whether its last upload arrived.
    zone_id = traitlets.Unicode().tag(sync=True)
    arrived_id = traitlets.Unicode().tag(sync=True)

    def __init__(self, label: str, receive: Callable[[str, bytes], object]) -> None:
        super().__init__(label=label, zone_id=uuid.uuid4().hex)
        self._receive, self._id, self._content = receive, None, io.BytesIO()
        self.on_msg(self._take_message)

    def _take_message(self, _: object, message: dict[str, Any], buffers: list[memoryview]) -> None:
        if message["kind"] == "chunk":
            self._take_chunk(message, buffers)
        elif message["kind"] == "stalled":
            self._send_receipt(message["id"], resume=True)
        elif message["kind"] == "abandoned" and message["id"] == self._id:
            self._id, self._content = None, io.BytesIO()

    def _take_chunk(self, chunk: dict[str, Any], buffers: list[memoryview]) -> None:
        if chunk["offset"] == 0 and chunk["id"] not in (self._id, self.arrived_id):
            self._id, self._content = chunk["id"], io.BytesIO()
        if chunk["id"] != self._id or chunk["offset"] != self._content.tell() or chunk["size"] > self.most_bytes:
            return
        self._content.writelines(buffers)
        if self._content.tell() < chunk["size"]:
            self._send_receipt(chunk["id"])
            return
        content = self._content.getvalue()
        self._id, self._content, self.arrived_id = None, io.BytesIO(), chunk["id"]
        self._send_receipt(chunk["id"])
        self._receive(chunk["name"], content)

    def _send_receipt(self, upload_id: str, resume: bool = False) -> None:
        received = self._content.tell() if upload_id == self._id else 0
        self.send({"id": upload_id, "received": received, "is_whole": upload_id == self.arrived_id, "resume": resume})


class Download(anywidget.AnyWidget):
    """Shows nothing, but must be on the page. A file is kept until the page has saved it, so a reload loses none."""

    _esm = bundle("download")
    waiting = traitlets.List(traitlets.Unicode()).tag(sync=True)

    def __init__(self) -> None:
        super().__init__()
        self._files: dict[str, tuple[str, bytes]] = {}
        self._files_lock = threading.Lock()
        self.on_msg(self._take_message)

    def save(self, name: str, content: bytes) -> None:
        safe_name = re.sub(r"[^\w.+-]+", "_", name).lstrip("._")
        with self._files_lock:
            self._files[uuid.uuid4().hex] = safe_name, content
            self.waiting = list(self._files)

    def _take_message(self, _: object, message: dict[str, Any], __: object) -> None:
        with self._files_lock:
            if message["id"] not in self._files:
                return
            if message["kind"] == "saved":
                del self._files[message["id"]]
                self.waiting = list(self._files)
                return
            name, content = self._files[message["id"]]
        for start in range(0, max(len(content), 1), _CHUNK):
            is_last = start + _CHUNK >= len(content)
            self.send(
                {"request": message["request"], "name": name, "is_last": is_last}, [content[start : start + _CHUNK]]
            )

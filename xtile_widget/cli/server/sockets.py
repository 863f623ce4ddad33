"""A page's two websockets: one to its kernel, and one for heartbeats.

Neither is ever closed for being slow or quiet. js/src/session has the page's side.
"""

import json
import uuid
from contextlib import suppress
from typing import Any

from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.services.kernels.connection.base import deserialize_msg_from_ws_v1, serialize_msg_to_ws_v1
from tornado.web import HTTPError
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from xtile_widget.cli.server.mirror import CommMessage
from xtile_widget.cli.server.sessions import SECONDS_AFTER_LEAVING, SECONDS_AFTER_LOSS, EndReason, Session


class _SessionSocket(WebSocketHandler, JupyterHandler):  # type: ignore[misc]
    session: Session

    async def get(self, session_id: str) -> None:
        if self.current_user is None:
            raise HTTPError(403)
        if session_id not in self.settings["sessions"]:
            raise HTTPError(404)
        self.session = self.settings["sessions"][session_id]
        await super().get()

    def send(self, frame: bytes) -> None:
        """Send a frame, or drop it if the socket is closing. After a reload the page gets its state from the mirror."""
        with suppress(WebSocketClosedError):
            self.write_message(frame, binary=True).add_done_callback(lambda sent: sent.cancelled() or sent.exception())


class WatchSocket(_SessionSocket):
    """Keeps a session alive while its page is open, and sends that page a heartbeat."""

    _is_leaving = False

    def open(self, *_: str, **__: str) -> None:
        self.session.watchers.add(self)

    def on_message(self, message: str | bytes) -> None:
        self._is_leaving = message == "leaving"

    def on_close(self) -> None:
        self.session.watchers.discard(self)
        self.session.seconds_left = SECONDS_AFTER_LEAVING if self._is_leaving else SECONDS_AFTER_LOSS

    def send_heartbeat(self) -> None:
        self.send(b"")

    def end(self, reason: EndReason) -> None:
        self.close(reason)


class KernelSocket(_SessionSocket):
    """Forwards messages between a page and its kernel. The mirror answers the page's request for all widgets."""

    _shell: Any = None
    _has_widgets = False

    def select_subprotocol(self, subprotocols: list[str]) -> str:
        return "v1.kernel.websocket.jupyter.org"

    def open(self, *_: str, **__: str) -> None:
        # Nagle's algorithm would hold each update of a drag for 40 ms.
        self.set_nodelay(True)
        self._shell = self.session.kernel.connect_shell()
        self._shell.on_recv(lambda frames: self.send(serialize_msg_to_ws_v1(self.session.parts_of(frames), "shell")))
        self.session.listeners.add(self._forward)

    def on_close(self) -> None:
        self.session.listeners.discard(self._forward)
        if self._shell is not None:
            self._shell.close()

    def on_message(self, message: str | bytes) -> None:
        channel, parts = deserialize_msg_from_ws_v1(message)
        kind, content = json.loads(parts[0])["msg_type"], json.loads(parts[3])
        if kind == "comm_msg" and content["data"].get("method") == "request_states":
            self._open_widgets(content["comm_id"])
        elif channel == "shell" and kind in self.kernel_manager.allowed_message_types:
            self.session.kernel.session.send_raw(self._shell, parts)

    def _forward(self, kind: str, parts: list[bytes]) -> None:
        is_early = kind.startswith("comm_") and not self._has_widgets
        if not is_early and kind != "execute_input":
            self.send(serialize_msg_to_ws_v1(parts, "iopub"))

    def _open_widgets(self, comm_id: str) -> None:
        """Send each widget in its own message. A page that receives them all at once misses the updates that follow."""
        if not self._has_widgets:
            for message in self.session.mirror.open_messages():
                self._send_as_kernel(message)
        self._has_widgets = True
        no_more = {"method": "update_states", "states": {}, "buffer_paths": []}
        self._send_as_kernel(CommMessage("comm_msg", {"comm_id": comm_id, "data": no_more}, {}, []))

    def _send_as_kernel(self, message: CommMessage) -> None:
        header = self.session.last_header | {"msg_id": str(uuid.uuid4()), "msg_type": message.kind}
        parts = [json.dumps(part).encode() for part in (header, {}, message.metadata, message.content)]
        self.send(serialize_msg_to_ws_v1([*parts, *message.buffers], "iopub"))

"""Sessions. Each has the kernel and the page of one browser tab, and a time for which they are kept."""

import asyncio
import json
import uuid
from collections.abc import AsyncIterator, Callable
from enum import IntEnum
from typing import Any, Protocol

from tornado.locks import Condition
from traitlets.log import get_logger

from xtile_widget.cli.server.mirror import CommMessage, WidgetMirror

# A session waits this long without a page. Seconds are counted by ticks, so that time in sleep mode does not count.
SECONDS_TO_ARRIVE = 60
SECONDS_AFTER_LEAVING = 20
SECONDS_AFTER_LOSS = 30 * 60

# The page's template writes this beside the error of a cell. Voila reports such an error in no other way.
FAILURE_NOTICE = '<div class="xt-notice" role="alert">This page could not be built. Reload it to try again.</div>'


class EndReason(IntEnum):
    """Why a session ended, as the code that closes its pages' sockets."""

    SERVER_STOPPED = 4000
    KERNEL_DIED = 4001
    ABANDONED = 4002
    PAGE_FAILED = 4003


class PageWatcher(Protocol):
    """An open page."""

    def send_heartbeat(self) -> None: ...

    def end(self, reason: EndReason) -> None: ...


class Session:
    """The kernel of one browser tab, the HTML of its page, and the mirror of its widgets."""

    def __init__(self, kernels: Any) -> None:
        self.id = str(uuid.uuid4())
        self.mirror = WidgetMirror()
        self.watchers: set[PageWatcher] = set()
        self.requests: set[object] = set()  # The HTTP requests that are waiting for the page.
        self.listeners: set[Callable[[str, list[bytes]], None]] = set()
        self.seconds_left = SECONDS_TO_ARRIVE
        self.kernel: Any = None
        self.last_header: dict[str, Any] = {}
        self._kernels = kernels
        self._broadcasts: Any = None
        self._html: list[str] = []
        self._html_grew = Condition()
        self._rendering: asyncio.Task[None] | None = None

    @property
    def is_attended(self) -> bool:
        """Whether a page is open, or a browser is waiting for one. A page connects only once its kernel has started."""
        return bool(self.watchers or self.requests)

    @property
    def has_failed(self) -> bool:
        """Whether the attempt to build the page is over, and did not give the whole page."""
        if self._rendering is None or not self._rendering.done():
            return False
        return self._rendering.cancelled() or FAILURE_NOTICE in "".join(self._html)

    async def html(self, render: Callable[[], AsyncIterator[str]]) -> AsyncIterator[str]:
        """Yield the page in pieces. Only the first request runs the notebook, and later ones receive the same page."""
        if self._rendering is None:
            self._rendering = asyncio.create_task(self._keep_html(render()))
            self._rendering.add_done_callback(lambda _: self._html_grew.notify_all())
        sent = 0
        while sent < len(self._html) or not self._rendering.done():
            if sent == len(self._html):
                await self._html_grew.wait()
            pieces, sent = self._html[sent:], len(self._html)
            yield "".join(pieces)
        if self._rendering.cancelled() and not self._html:
            yield FAILURE_NOTICE

    async def _keep_html(self, pieces: AsyncIterator[str]) -> None:
        try:
            async for piece in pieces:
                self._html.append(piece)
                self._html_grew.notify_all()
        except Exception:
            get_logger().exception("The page could not be built.")
            self._html.append(FAILURE_NOTICE)

    async def start_kernel(self, **options: Any) -> str:
        """Start the session's kernel, subscribe to its broadcasts, and return its id."""
        await self._kernels.start_kernel(kernel_id=self.id, **options)
        self.kernel = self._kernels.get_kernel(self.id)
        self._broadcasts = self.kernel.connect_iopub()
        self._broadcasts.socket.rcvhwm = 0  # A full queue would drop messages.
        self._broadcasts.on_recv(self._on_broadcast)
        # A subscription takes a moment, and the mirror must not miss the first widget.
        shell = self.kernel.connect_shell()
        try:
            while not self.last_header:
                self.kernel.session.send(shell, "kernel_info_request")
                await asyncio.sleep(0.1)
        finally:
            shell.close(linger=0)
        return self.id

    def parts_of(self, frames: list[bytes]) -> list[bytes]:
        """Return a message's header, parent, metadata, content and buffers, without its route and signature."""
        return self.kernel.session.feed_identities(frames)[1][1:]

    def _on_broadcast(self, frames: list[bytes]) -> None:
        parts = self.parts_of(frames)
        self.last_header = json.loads(parts[0])
        kind = self.last_header["msg_type"]
        if kind.startswith("comm_"):
            self.mirror.apply(CommMessage(kind, json.loads(parts[3]), json.loads(parts[2]), parts[4:]))
        for listener in list(self.listeners):
            listener(kind, parts)

    async def end(self, reason: EndReason) -> None:
        for watcher in list(self.watchers):
            watcher.end(reason)
        if self._rendering is not None:
            self._rendering.cancel()
        if self._broadcasts is not None:
            self._broadcasts.close()
        if self.id in self._kernels:
            await self._kernels.shutdown_kernel(self.id)


class Sessions(dict[str, Session]):
    """The live sessions, by id."""

    def __init__(self, kernels: Any) -> None:
        super().__init__()
        self._kernels = kernels
        self._endings: set[asyncio.Task[None]] = set()

    def start(self) -> Session:
        session = Session(self._kernels)
        self[session.id] = session
        return session

    def resume(self, session_id: str) -> Session | None:
        """Return the session with this id. One whose page failed is ended, so that the reload starts a new one."""
        session = self.get(session_id)
        if session is not None and session.has_failed:
            self._end(session, EndReason.PAGE_FAILED)
            return None
        return session

    async def tick(self) -> None:
        """Count one second: send heartbeats, and end the sessions that are abandoned or whose kernel has died."""
        for session in list(self.values()):
            for watcher in list(session.watchers):
                watcher.send_heartbeat()
            if not session.is_attended:
                session.seconds_left -= 1
            if session.kernel is not None and not await session.kernel.is_alive():
                self._end(session, EndReason.KERNEL_DIED)
            elif not session.is_attended and session.seconds_left <= 0:
                self._end(session, EndReason.ABANDONED)

    async def end_all(self) -> None:
        for session in list(self.values()):
            self._end(session, EndReason.SERVER_STOPPED)
        await asyncio.gather(*self._endings)

    def _end(self, session: Session, reason: EndReason) -> None:
        """End a session in the background, because a busy kernel takes seconds to stop."""
        del self[session.id]
        ending = asyncio.create_task(session.end(reason))
        self._endings.add(ending)
        ending.add_done_callback(self._endings.discard)

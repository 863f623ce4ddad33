"""One tab's work: its kernel, its page, and how long both are kept."""

import asyncio
import json
import uuid
from collections.abc import AsyncIterator, Callable
from enum import IntEnum
from typing import Any, Protocol

from tornado.locks import Condition
from traitlets.log import get_logger

from xtile_widget.cli.server.mirror import Message, Mirror

# How long a session waits with no page. They are counted off one by one, so time asleep does not count.
SECONDS_TO_ARRIVE = 60
SECONDS_AFTER_LEAVING = 20
SECONDS_AFTER_LOSS = 30 * 60

# The page's template writes this beside the error of a cell. Voila reports such an error in no other way.
FAILURE_NOTICE = '<div class="xt-notice" role="alert">This page could not be built. Reload it to try again.</div>'


class Ending(IntEnum):
    """Why a session ended, as the code that closes its pages' sockets."""

    SERVER_STOPPED = 4000
    KERNEL_DIED = 4001
    ABANDONED = 4002
    PAGE_FAILED = 4003


class Watcher(Protocol):
    """An open page."""

    def beat(self) -> None: ...

    def end(self, reason: Ending) -> None: ...


class Session:
    def __init__(self, kernels: Any) -> None:
        self.id = str(uuid.uuid4())
        self.mirror = Mirror()
        self.watchers: set[Watcher] = set()
        self.requests: set[object] = set()  # For the page, while it is being sent.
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
        """The page, in pieces as they come. Only the first request runs the notebook, and the rest share its page."""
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
        """Voila calls this and `get_kernel` as it would a kernel manager's."""
        await self._kernels.start_kernel(kernel_id=self.id, **options)
        self.kernel = self._kernels.get_kernel(self.id)
        self._broadcasts = self.kernel.connect_iopub()
        self._broadcasts.socket.rcvhwm = 0  # A full queue would drop messages.
        self._broadcasts.on_recv(self._hear)
        # A subscription takes a moment, and the mirror must not miss the first widget.
        shell = self.kernel.connect_shell()
        try:
            while not self.last_header:
                self.kernel.session.send(shell, "kernel_info_request")
                await asyncio.sleep(0.1)
        finally:
            shell.close(linger=0)
        return self.id

    def get_kernel(self, _: str) -> Any:
        return self.kernel

    def parts_of(self, frames: list[bytes]) -> list[bytes]:
        """A message's header, parent, metadata, content and buffers, without its route and signature."""
        return self.kernel.session.feed_identities(frames)[1][1:]

    def _hear(self, frames: list[bytes]) -> None:
        parts = self.parts_of(frames)
        self.last_header = json.loads(parts[0])
        kind = self.last_header["msg_type"]
        if kind.startswith("comm_"):
            self.mirror.follow(Message(kind, json.loads(parts[3]), json.loads(parts[2]), parts[4:]))
        for listener in list(self.listeners):
            listener(kind, parts)

    async def end(self, reason: Ending) -> None:
        for watcher in list(self.watchers):
            watcher.end(reason)
        if self._rendering is not None:
            self._rendering.cancel()
        if self._broadcasts is not None:
            self._broadcasts.close()
        if self.id in self._kernels:
            await self._kernels.shutdown_kernel(self.id)


class Sessions(dict[str, Session]):
    def __init__(self, kernels: Any) -> None:
        super().__init__()
        self._kernels = kernels
        self._endings: set[asyncio.Task[None]] = set()

    def start(self) -> Session:
        session = Session(self._kernels)
        self[session.id] = session
        return session

    def resume(self, session_id: str) -> Session | None:
        """The session that a page asks for. If its page failed it is ended, so that the reload starts a new one."""
        session = self.get(session_id)
        if session is not None and session.has_failed:
            self._end(session, Ending.PAGE_FAILED)
            return None
        return session

    async def pass_second(self) -> None:
        for session in list(self.values()):
            for watcher in list(session.watchers):
                watcher.beat()
            if not session.is_attended:
                session.seconds_left -= 1
            if session.kernel is not None and not await session.kernel.is_alive():
                self._end(session, Ending.KERNEL_DIED)
            elif not session.is_attended and session.seconds_left <= 0:
                self._end(session, Ending.ABANDONED)

    async def end_all(self) -> None:
        for session in list(self.values()):
            self._end(session, Ending.SERVER_STOPPED)
        await asyncio.gather(*self._endings)

    def _end(self, session: Session, reason: Ending) -> None:
        """In the background, since a busy kernel takes seconds to stop."""
        del self[session.id]
        ending = asyncio.create_task(session.end(reason))
        self._endings.add(ending)
        ending.add_done_callback(self._endings.discard)

"""The addresses that a browser opens. A page's address names its session, so a reload returns to it."""

from contextlib import suppress
from urllib.parse import parse_qsl, urlencode

from jupyter_server.auth.decorator import allow_unauthenticated
from jupyter_server.base.handlers import JupyterHandler
from tornado.iostream import StreamClosedError
from tornado.web import authenticated

from xtile_widget.cli.server.sessions import SECONDS_TO_ARRIVE, Session
from xtile_widget.cli.server.voila_internals import NotebookHandler


class PageHandler(NotebookHandler):
    """Sends the page of the session that the address names, or redirects to a new session."""

    _session: Session | None = None

    @authenticated
    async def get(self) -> None:
        self.set_header("Cache-Control", "no-store")
        session = self.settings["sessions"].resume(self.get_argument("session", ""))
        if session is None:
            self._start_session()
            return
        self._session = session
        session.seconds_left = max(session.seconds_left, SECONDS_TO_ARRIVE)
        session.requests.add(self)
        with suppress(StreamClosedError):
            async for piece in session.html(lambda: self.run_notebook(session)):
                self.write(piece)
                await self.flush()

    def on_finish(self) -> None:
        self._stop_waiting()

    def on_connection_close(self) -> None:
        super().on_connection_close()
        self._stop_waiting()

    def _stop_waiting(self) -> None:
        if self._session is not None:
            self._session.requests.discard(self)

    def _start_session(self) -> None:
        query = dict(parse_qsl(self.request.query))
        if "session" in query:
            query["ended"] = "1"
        query["session"] = self.settings["sessions"].start().id
        self.redirect(f"/?{urlencode(query)}")


class SessionHandler(JupyterHandler):
    """Tells a page that has lost its connection whether its session still exists."""

    @authenticated
    def get(self, session_id: str) -> None:
        self.set_header("Cache-Control", "no-store")
        self.finish({"is_alive": session_id in self.settings["sessions"]})


class TicketHandler(JupyterHandler):
    """Admits the browser that the command opens. Other users can read its command line, so a ticket works once."""

    @allow_unauthenticated
    def get(self, ticket: str) -> None:
        tickets = self.settings["tickets"]
        is_valid = ticket in tickets
        tickets.discard(ticket)
        self.redirect(f"/?token={self.identity_provider.token}" if is_valid else "/")

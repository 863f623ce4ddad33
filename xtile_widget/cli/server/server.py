"""The server: behind a token, with a page that asks nothing of the outside."""

import logging
import mimetypes
import os
import secrets
import threading
import webbrowser
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from nbformat.sign import NotebookNotary
from tornado.ioloop import IOLoop, PeriodicCallback
from traitlets.config import Config
from voila.app import Voila

from xtile_widget.cli.server.pages import PageHandler, SessionHandler, TicketHandler
from xtile_widget.cli.server.sessions import FAILURE_NOTICE, Sessions
from xtile_widget.cli.server.sockets import KernelSocket, WatchSocket

_PAGE_SCRIPT = Path(__file__).parents[2] / "widgets/static/session/page.js"
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:; frame-ancestors 'none'"
_EXTENSIONS = ["anywidget", "bqplot", "bqscales", "jupyterlab_pygments", "@jupyter-widgets/jupyterlab-manager"]
_EXTENSIONS += ["@voila-dashboards/widgets-manager8"]
# Python takes these from the Windows registry, where other programs often leave "text/plain".
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_TICKET_SECONDS = 120
# For a kernel to answer, and for a finished cell's output to arrive. A kernel that dies is noticed at once.
_LONGEST_WAIT_SECONDS = 600


class _ThisPython(KernelSpecManager):
    """Another installed "python3" kernel may lack this package."""

    def _kernel_dirs_default(self) -> list[str]:
        return []


class _TrustServed(NotebookNotary):
    """A signature vouches for a notebook's stored outputs. The server discards those, and runs the notebook itself."""

    def check_signature(self, nb: Any) -> bool:
        return True


class _Server(Voila):
    def setup_template_dirs(self) -> None:
        super().setup_template_dirs()
        self.template_paths.insert(0, str(Path(__file__).parent / "page"))

    def init_settings(self) -> dict[str, Any]:
        settings = super().init_settings()
        self.contents_manager.notary = _TrustServed(parent=self)
        self._sessions = Sessions(self.kernel_manager)
        return settings | {"sessions": self._sessions, "tickets": set()}

    def init_handlers(self) -> list[Any]:
        *others, (_, _, page_options) = super().init_handlers()
        return [
            (r"/", PageHandler, page_options),
            (r"/api/kernels/([\w-]+)/channels", KernelSocket),
            (r"/xtile/sessions/([\w-]+)", SessionHandler),
            (r"/xtile/sessions/([\w-]+)/watch", WatchSocket),
            (r"/xtile/open/(\w+)", TicketHandler),
            *others,
        ]

    def listen(self) -> None:
        # This also wakes the loop, without which Windows never delivers Ctrl+C.
        self._clock = PeriodicCallback(self._sessions.pass_second, 1000)
        self._clock.start()
        super().listen()

    def launch_browser(self) -> None:
        """Voila calls this once it is listening."""
        print(f"xtile is running at {self.display_url}\nPress Ctrl+C to stop.", flush=True)
        if self.browser == "none":
            return
        # Not through a file: a snap cannot read the temporary folder, and macOS may give the file to an editor.
        ticket, tickets = secrets.token_hex(24), self.app.settings["tickets"]
        tickets.add(ticket)
        IOLoop.current().call_later(_TICKET_SECONDS, tickets.clear)
        address = f"http://{self.ip}:{self.port}/xtile/open/{ticket}"
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    def stop(self) -> None:
        self._clock.stop()
        try:
            self.ioloop.run_sync(self._sessions.end_all)
        finally:
            super().stop()


def serve(notebook: Path, port: int, theme: str, open_browser: bool) -> None:
    """Run until interrupted."""
    for suffix, media_type in _TYPES.items():
        mimetypes.add_type(media_type, suffix)
    os.environ["XTILE_SERVER"] = "1"
    config = Config()
    config.VoilaConfiguration.update(
        theme=theme,
        allow_template_override="NO",
        extension_allowlist=_EXTENSIONS,
        file_allowlist=[],
        kernel_spec_manager_class=_ThisPython,
        show_tracebacks=True,
        resources={"page_script": _PAGE_SCRIPT.read_text("utf-8"), "failure_notice": FAILURE_NOTICE},
    )
    # A restarted kernel would be empty behind a page that looks alive.
    config.KernelManager.autorestart = False
    # Any user of this computer can connect to a kernel's TCP ports. With "auto", a kernel may run unencrypted.
    config.KernelManager.transport_encryption = "required"
    # By default, output that is 4 seconds late is dropped, and the page is built without it.
    config.VoilaExecutor.update(
        startup_timeout=_LONGEST_WAIT_SECONDS,
        iopub_timeout=_LONGEST_WAIT_SECONDS,
        raise_on_iopub_timeout=True,
        cell_timeout_instruction="The computer may be too busy.",
    )
    # Voila's parts write to the log of the global application, and discard their warnings if there is none.
    server = _Server.instance(
        config=config,
        config_file_paths=[],
        notebook_path=str(notebook),
        root_dir=str(notebook.parent),
        ip="127.0.0.1",
        port=port,
        auto_token=True,
        browser="" if open_browser else "none",
        log_level=logging.WARNING,
        tornado_settings={"allow_remote_access": False, "headers": {"Content-Security-Policy": _POLICY}},
    )
    server.initialize([])
    server.start()

"""The local server. It requires a token, and its page loads nothing from other hosts."""

import logging
import mimetypes
import os
import secrets
import sys
import threading
import webbrowser
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from tornado.ioloop import IOLoop, PeriodicCallback
from traitlets import Bool, default
from traitlets.config import Config

from xtile_widget.cli.server.pages import PageHandler, SessionHandler, TicketHandler
from xtile_widget.cli.server.sessions import FAILURE_NOTICE, Sessions
from xtile_widget.cli.server.sockets import KernelSocket, WatchSocket
from xtile_widget.cli.server.voila_internals import ExtensibleVoila

_PAGE_SCRIPT = Path(__file__).parents[2] / "widgets/static/session/page.js"
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:; frame-ancestors 'none'"
_EXTENSIONS = ["anywidget", "bqplot", "bqscales", "jupyterlab_pygments", "@jupyter-widgets/jupyterlab-manager"]
_EXTENSIONS += ["@voila-dashboards/widgets-manager8"]
# Python takes these from the Windows registry, where other programs often leave "text/plain".
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_TICKET_SECONDS = 120
# This limits the waits for a kernel to start and for a cell's output. A kernel that dies is noticed at once.
_LONGEST_WAIT_SECONDS = 600


class _OwnPythonKernelSpecs(KernelSpecManager):
    """Offers only the running Python as a kernel, because another installed "python3" kernel may lack this package."""

    @default("kernel_dirs")
    def _no_kernel_dirs(self) -> list[str]:
        return []

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        spec = super().get_kernel_spec(kernel_name)
        # With -P, a file in the notebook's folder cannot take the place of a module that the kernel needs.
        spec.argv = [sys.executable, "-P", "-m", f"{__package__}.kernel", "-f", "{connection_file}"]
        return spec


class _Server(ExtensibleVoila):
    template_folder = Path(__file__).parent / "page"
    page_handler = PageHandler
    opens_page = Bool(help="Whether to open the page in a browser.")

    def extra_settings(self) -> dict[str, Any]:
        self._sessions = Sessions(self.kernel_manager)
        self._tickets: set[str] = set()
        # The clock also wakes the loop, without which Windows never delivers Ctrl+C.
        self._clock = PeriodicCallback(self._sessions.tick, 1000)
        return {"sessions": self._sessions, "tickets": self._tickets}

    def extra_handlers(self) -> list[Any]:
        return [
            (r"/api/kernels/([\w-]+)/channels", KernelSocket),
            (r"/xtile/sessions/([\w-]+)", SessionHandler),
            (r"/xtile/sessions/([\w-]+)/watch", WatchSocket),
            (r"/xtile/open/(\w+)", TicketHandler),
        ]

    def on_listening(self) -> None:
        self._clock.start()
        print(f"xtile is running at {self.display_url}\nPress Ctrl+C to stop.", flush=True)
        if not self.opens_page:
            return
        # Jupyter passes its token in a file. But a snap cannot read the temporary folder, and macOS may open the file
        # in an editor.
        ticket = secrets.token_hex(24)
        self._tickets.add(ticket)
        IOLoop.current().call_later(_TICKET_SECONDS, self._tickets.clear)
        address = f"http://{self.ip}:{self.port}/xtile/open/{ticket}"
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    async def on_stopping(self) -> None:
        self._clock.stop()
        await self._sessions.end_all()


def serve(notebook: Path, port: int, theme: str, open_browser: bool) -> None:
    """Serve a notebook on the loopback interface until interrupted."""
    for suffix, media_type in _TYPES.items():
        mimetypes.add_type(media_type, suffix)
    os.environ["XTILE_SERVER"] = "1"
    config = Config()
    config.VoilaConfiguration.update(
        theme=theme,
        allow_template_override="NO",
        extension_allowlist=_EXTENSIONS,
        file_allowlist=[],
        kernel_spec_manager_class=_OwnPythonKernelSpecs,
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
        opens_page=open_browser,
        log_level=logging.WARNING,
        tornado_settings={"allow_remote_access": False, "headers": {"Content-Security-Policy": _POLICY}},
    )
    server.initialize([])
    server.start()

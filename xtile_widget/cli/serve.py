"""`xtile` and `xtile serve`: Voila on loopback, behind a token, with a page that asks nothing of the outside."""

import json
import logging
import os
import tempfile
import threading
import webbrowser
from argparse import Namespace
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection
from traitlets.config import Config
from voila.app import Voila

from xtile_widget.core.errors import InputError, check_count

# The file's name reaches the kernel as data, never as code.
_APP = 'import os, xtile_widget\nxtile_widget.explore(os.environ.get("XTILE_FILE") or None)'
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:; frame-ancestors 'none'"
_EXTENSIONS = ["anywidget", "bqplot", "bqscales", "jupyterlab_pygments", "@jupyter-widgets/jupyterlab-manager"]
_EXTENSIONS += ["@voila-dashboards/widgets-manager8"]


class _ThisPython(KernelSpecManager):
    """Another installed "python3" kernel may lack this package."""

    def _kernel_dirs_default(self) -> list[str]:
        return []


class _PromptConnection(ZMQChannelsWebsocketConnection):
    def connect(self) -> Any:
        # Nagle's algorithm would hold each update of a drag for 40 ms.
        self.websocket_handler.set_nodelay(True)
        return super().connect()


class _Server(Voila):
    def setup_template_dirs(self) -> None:
        super().setup_template_dirs()
        self.template_paths.insert(0, str(Path(__file__).parent / "page"))

    def launch_browser(self) -> None:
        """Voila calls this once it is listening."""
        print(f"xtile is running at {self.display_url}\nPress Ctrl+C to stop.", flush=True)
        if self.browser != "none":
            # Through a private file, because other users of this computer can read a command line.
            page = Path(self.connection_dir) / "open.html"
            page.write_text(f"<script>location.replace({json.dumps(self.display_url)})</script>")
            threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()


def run(arguments: Namespace) -> None:
    named = arguments.notebook or arguments.file
    if named is not None and not Path(named).is_file():
        commands = "" if arguments.notebook else " The commands are cut, screen, discover and serve."
        raise InputError(f"There is no file {named}.{commands}")
    if arguments.notebook:
        _serve(Path(named).resolve(), arguments)
        return
    os.environ["XTILE_FILE"] = "" if named is None else str(Path(named).resolve())
    with tempfile.TemporaryDirectory(prefix="xtile-") as folder:
        notebook = Path(folder) / "X-tile.ipynb"
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
        nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(_APP)], metadata=kernel), notebook)
        _serve(notebook, arguments)


def _serve(notebook: Path, arguments: Namespace) -> None:
    config = Config()
    config.VoilaConfiguration.update(
        theme=arguments.theme,
        allow_template_override="NO",
        extension_allowlist=_EXTENSIONS,
        file_allowlist=[],
        kernel_spec_manager_class=_ThisPython,
        show_tracebacks=True,
    )
    # Any user of this computer can listen to a kernel's TCP port. A socket file is private, but its path must be short.
    if os.name == "posix" and len(tempfile.gettempdir()) < 32:
        config.KernelManager.transport = "ipc"
    server = _Server(
        config=config,
        config_file_paths=[],
        notebook_path=str(notebook),
        root_dir=str(notebook.parent),
        ip="127.0.0.1",
        port=check_count("--port", arguments.port, 1, 65535),
        auto_token=True,
        kernel_websocket_connection_class=_PromptConnection,
        browser="none" if arguments.no_browser else "",
        log_level=logging.ERROR,
        tornado_settings={
            "ws_ping_timeout": 30_000,
            "allow_remote_access": False,
            "headers": {"Content-Security-Policy": _POLICY},
        },
    )
    server.initialize([])
    server.start()

"""Everything that the server assumes about Voila beyond its documented configuration.

Voila has no public way to add handlers, or to serve a page from a kernel that is already running. So this file
subclasses its application and its page handler. The template in `page/` and the script in js/src/session rely on
Voila's front end in the same way.

`pyproject.toml` has upper bounds on Voila and jupyter-server for the sake of this file.
`tests/cli/test_voila_internals.py` has a test for each assumption, and the browser tests cover the front end.
"""

from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any, Protocol

from nbformat.sign import NotebookNotary
from voila.app import Voila
from voila.handler import VoilaHandler


class KernelOwner(Protocol):
    """The object that starts and keeps the kernel of one page."""

    kernel: Any

    async def start_kernel(self, **options: Any) -> str:
        """Start `kernel` with the options of a kernel manager's `start_kernel`, and return its id."""


class _SingleKernelManager:
    """The two methods of a kernel manager that Voila calls to render a page."""

    def __init__(self, owner: KernelOwner) -> None:
        self.start_kernel = owner.start_kernel
        self.get_kernel = lambda _: owner.kernel


class NotebookHandler(VoilaHandler):
    """The base of a handler that decides for itself when to run the notebook, and in which kernel."""

    _kernel_manager: _SingleKernelManager | None = None

    @property
    def kernel_manager(self) -> Any:
        return self._kernel_manager

    def run_notebook(self, owner: KernelOwner) -> AsyncIterator[str]:
        """Run the notebook in a kernel that `owner` starts, and yield the page's HTML in pieces."""
        self._kernel_manager = _SingleKernelManager(owner)
        return self.get_generator()


class _TrustingNotary(NotebookNotary):
    """A signature vouches for a notebook's stored outputs. The server discards those, and runs the notebook itself."""

    def check_signature(self, nb: Any) -> bool:
        return True


class ExtensibleVoila(Voila):
    """Voila's application, with hooks for a subclass in place of the methods that Voila does not document."""

    template_folder: Path
    """Its templates take precedence over Voila's."""

    page_handler: type[NotebookHandler]

    def extra_settings(self) -> dict[str, Any]:
        """Return further settings for the handlers. `self.kernel_manager` exists by now."""
        raise NotImplementedError

    def extra_handlers(self) -> list[Any]:
        """Return further routes, which take precedence over Voila's."""
        raise NotImplementedError

    def on_listening(self) -> None:
        """Act on the server having its port, just before the event loop starts."""
        raise NotImplementedError

    async def on_stopping(self) -> None:
        """Clean up before Voila shuts down the remaining kernels."""
        raise NotImplementedError

    def setup_template_dirs(self) -> None:
        super().setup_template_dirs()
        self.template_paths.insert(0, str(self.template_folder))

    def init_settings(self) -> dict[str, Any]:
        settings = super().init_settings()
        self.contents_manager.notary = _TrustingNotary(parent=self)
        return settings | self.extra_settings()

    def init_handlers(self) -> list[Any]:
        routes = super().init_handlers()
        (page_route,) = (route for route in routes if issubclass(route[1], VoilaHandler))
        routes.remove(page_route)
        _, _, page_options = page_route
        return [(r"/", self.page_handler, page_options), *self.extra_handlers(), *routes]

    def launch_browser(self) -> None:
        # Voila has no other hook between binding the port and starting the loop. It calls this if `open_browser`, which
        # is its default.
        self.on_listening()

    def stop(self) -> None:
        try:
            self.ioloop.run_sync(self.on_stopping)
        finally:
            super().stop()

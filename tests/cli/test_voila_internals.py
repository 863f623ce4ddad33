"""Each test names one assumption of `cli/server/voila_internals.py`. They must pass before a bound is raised."""

import asyncio
import inspect
import re
import tomllib
from pathlib import Path

import nbformat
import pytest
from voila.handler import VoilaHandler

from xtile_widget.cli.server import server
from xtile_widget.cli.server.voila_internals import ExtensibleVoila, NotebookHandler

ROOT = Path(__file__).parents[2]
TEMPLATE = Path(server.__file__).parent / "page/index.html.j2"


class RecordingVoila(ExtensibleVoila):
    """Records its hooks, and stops as soon as its event loop has started."""

    template_folder = TEMPLATE.parent
    page_handler = NotebookHandler

    def extra_settings(self):
        self.hooks = ["settings"]
        return {"extra": self.kernel_manager}

    def extra_handlers(self):
        self.hooks.append("handlers")
        return []

    def on_listening(self):
        self.hooks.append("listening")
        loop = asyncio.get_event_loop()
        loop.call_soon(loop.stop)

    async def on_stopping(self):
        self.hooks.append("stopping")


@pytest.fixture
def app(tmp_path, monkeypatch):
    """An application that has started and stopped."""
    monkeypatch.setattr("signal.signal", lambda *_: None)
    notebook = tmp_path / "empty.ipynb"
    nbformat.write(nbformat.v4.new_notebook(), notebook)
    options = {"notebook_path": str(notebook), "root_dir": str(tmp_path), "ip": "127.0.0.1", "port": 0}
    made, loop = RecordingVoila(config_file_paths=[], **options), asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    made.initialize([])
    made.start()
    yield made
    asyncio.set_event_loop(None)
    loop.close()


@pytest.mark.parametrize("package", ["voila", "jupyter-server"])
def test_the_package_has_an_upper_bound(package):
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    (requirement,) = (each for each in dependencies if each.startswith(package))
    assert "<" in requirement


def test_voila_calls_each_overridden_method_once_and_in_order(app):
    assert app.hooks == ["settings", "handlers", "listening", "stopping"]
    assert app.app.settings["extra"] is app.kernel_manager


def test_exactly_one_route_renders_the_notebook_and_has_its_options(app):
    ((address, handler, options),) = (route for route in app.init_handlers() if issubclass(route[1], VoilaHandler))
    assert (address, handler) == ("/", NotebookHandler)
    assert options["notebook_path"] == "empty.ipynb"
    assert options["template_paths"][0] == str(TEMPLATE.parent)


def test_the_contents_manager_asks_our_notary_whether_a_notebook_is_trusted(app):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("1")])
    app.app.settings["contents_manager"].mark_trusted_cells(notebook)
    assert notebook.cells[0].metadata["trusted"]


def test_rendering_uses_only_the_known_members_of_the_kernel_manager():
    assert inspect.isasyncgenfunction(VoilaHandler.get_generator)
    used = set(re.findall(r"self\.kernel_manager\.(\w+)", inspect.getsource(VoilaHandler)))
    # These are for a pool of preheated kernels, and Voila allows for a manager that lacks them.
    optional = {"notebook_data", "get_pool_size", "get_rendered_notebook"}
    assert used - optional == {"start_kernel", "get_kernel"}


def test_each_block_that_our_template_overrides_exists(app):
    def blocks(path):
        return set(re.findall(r"{%-? *block (\w+)", path.read_text("utf-8")))

    inherited = [path for folder in app.template_paths[1:] for path in Path(folder).glob("*.j2")]
    assert blocks(TEMPLATE) <= set().union(*map(blocks, inherited))

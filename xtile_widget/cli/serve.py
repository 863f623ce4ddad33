"""`xtile` and `xtile serve`: the app, or a notebook, in the browser."""

import os
import tempfile
from argparse import Namespace
from pathlib import Path

import nbformat

from xtile_widget.cli.server.server import serve
from xtile_widget.core.errors import InputError, check_count

# The file's name reaches the kernel as data, never as code.
_APP = 'import os, xtile_widget\nxtile_widget.explore(os.environ.get("XTILE_FILE") or None)'


def run(arguments: Namespace) -> None:
    """Either command serves a notebook, and opens any other file in the app."""
    named = arguments.notebook or arguments.file
    if named is not None and not Path(named).is_file():
        commands = "" if arguments.notebook else " Nor is that a command: see xtile --help."
        raise InputError(f"There is no file {named}.{commands}")
    if named is not None and Path(named).suffix == ".ipynb":
        _check_notebook(named)
        _serve(Path(named).resolve(), arguments)
        return
    os.environ["XTILE_FILE"] = "" if named is None else str(Path(named).resolve())
    with tempfile.TemporaryDirectory(prefix="xtile-") as folder:
        notebook = Path(folder) / "X-tile.ipynb"
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
        nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(_APP)], metadata=kernel), notebook)
        _serve(notebook, arguments)


def _check_notebook(path: str) -> None:
    try:
        nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise InputError(f"{path} is not a notebook that Jupyter can open.") from error


def _serve(notebook: Path, arguments: Namespace) -> None:
    port = check_count("--port", arguments.port, 1, 65535)
    serve(notebook, port, arguments.theme, open_browser=not arguments.no_browser)

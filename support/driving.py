"""Starting Jupyter servers on loopback, and driving our widgets in Chromium."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import nbformat
import psutil
from playwright.sync_api import expect, sync_playwright

PATIENCE = 120_000  # Milliseconds. A first run compiles.
expect.set_options(timeout=PATIENCE)


def find_chromium():
    names = [os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, (shutil.which(name) for name in names if name)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def write_notebook(path, *sources):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), path)


@contextmanager
def running(command, port, folder):
    """A server process that answers on `port`, with Jupyter settings of its own under `folder`."""
    folder = Path(folder)
    settings = {f"JUPYTER_{name}_DIR": str(folder / ".jupyter" / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    with (folder / "server.log").open("w") as log:
        process = psutil.Popen(command, cwd=folder, env=os.environ | settings, stdout=log, stderr=subprocess.STDOUT)
    try:
        deadline = time.monotonic() + PATIENCE / 1000
        while not _answers(port):
            assert process.poll() is None, (folder / "server.log").read_text()
            assert time.monotonic() < deadline, (folder / "server.log").read_text()
            time.sleep(0.1)
        yield process
    finally:
        family = [process, *process.children(recursive=True)] if process.poll() is None else []
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()


def _answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(front_end, folder, python=sys.executable):
    """Serve a folder of notebooks with "voila", "lab" or "notebook". Yields a function from name to address."""
    port = free_port()
    if front_end == "voila":
        command, route = ["voila", "--Voila.ip=127.0.0.1"], "voila/render/{}"
    else:
        module = "jupyterlab" if front_end == "lab" else "notebook"
        command = [module, "--ip=127.0.0.1", "--allow-root", "--IdentityProvider.token=", "--expose-app-in-browser"]
        command += ["--LabApp.news_url=None", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
        route = "lab/tree/{}?reset" if front_end == "lab" else "notebooks/{}"
    with running([python, "-m", *command, "--no-browser", f"--port={port}"], port, folder):
        yield lambda name: f"http://127.0.0.1:{port}/{route.format(name)}"


@contextmanager
def xtile_process(folder, *arguments, python=sys.executable):
    """Run the `xtile` command's server. Yields its address, with the token, and its process."""
    port = free_port()
    command = [python, "-m", "xtile_widget", *arguments, "--no-browser", f"--port={port}"]
    with running(command, port, folder) as process:
        yield printed_address(folder), process


@contextmanager
def xtile(folder, *arguments, python=sys.executable):
    with xtile_process(folder, *arguments, python=python) as (address, _):
        yield address


def printed_address(folder):
    return wait_until(lambda: re.search(r"http://\S+", (Path(folder) / "server.log").read_text()))[0]


def logged_problems(folder):
    """What the `xtile` server printed after its two lines of greeting."""
    return (Path(folder) / "server.log").read_text().splitlines()[2:]


def kernels_of(server):
    return [child for child in server.children() if child.status() != psutil.STATUS_ZOMBIE]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE / 1000
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def new_page(browser, width=1280, height=900, **options):
    """A page that cannot reach the outside. `page.problems` collects attempts to, and errors in the console."""
    page = browser.new_context(viewport={"width": width, "height": height}, **options).new_page()
    page.set_default_timeout(PATIENCE)
    page.problems = []

    def refuse(route):
        page.problems.append(f"outside request: {route.request.url}")
        route.abort()

    page.route(re.compile(r"^https?://(?!127\.0\.0\.1[:/])"), refuse)
    page.on("pageerror", lambda error: page.problems.append(f"{error}\n{error.stack}"))
    page.on(
        "console", lambda line: line.type == "error" and page.problems.append(f"{line.text} {line.location['url']}")
    )
    return page


def our_problems(page):
    """Less what the front ends log with no widget on the page, such as Voila's request for an icon font."""
    theirs = re.compile(r"fontawesome|mermaid|@jupyter-notebook|/api/(?!kernels)|reading 'schema'")
    return [problem for problem in page.problems if not theirs.search(problem)]


def run_all_cells(page):
    """In JupyterLab or Notebook."""
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'", polling=100
    )
    page.evaluate("() => { window.jupyterapp.commands.execute('notebook:run-all-cells') }")


def point_on(stage, across, up):
    """The page position of a point of a grid, given as shares of its width and height."""
    stage.scroll_into_view_if_needed()
    plot, box = json.loads(stage.get_attribute("data-plot")), stage.bounding_box()
    return box["x"] + plot["left"] + across * plot["width"], box["y"] + plot["top"] + (1 - up) * plot["height"]


def shown(locator):
    return locator.filter(visible=True)


def drop(page, label, path):
    shown(page.get_by_label(label)).set_input_files(path)


def choose(page, label, option):
    shown(page.get_by_label(label, exact=True)).first.select_option(label=option.replace(" ", "\xa0"))


def download(page, button):
    with page.expect_download() as event:
        shown(page.get_by_role("button", name=button, exact=True)).click()
    return event.value.path()

"""Windows, macOS and snaps, by imitating what each does differently."""

import os
import subprocess
import sys
import urllib.request
from pathlib import Path
from tomllib import loads

from packaging.requirements import Requirement

import xtile_widget as xt
from support.driving import free_port, printed_address, running, wait_until

ROOT = Path(__file__).parents[2]

SCRIPT_TYPED_AS_TEXT = "import mimetypes; mimetypes.add_type('text/plain', '.js')"

# Like Ctrl+C on Windows, this leaves a sleeping event loop asleep.
QUIET_INTERRUPT = """
import _thread, signal, threading, webbrowser
signal.signal(signal.SIGINT, signal.default_int_handler)
webbrowser.open = lambda _: threading.Timer(1, _thread.interrupt_main).start()
"""

NOTED_BROWSER = "import pathlib, webbrowser; webbrowser.open = pathlib.Path('opened').write_text"


def server_after(imitation, folder, *arguments):
    port = free_port()
    program = f"{imitation}\nimport sys, xtile_widget.cli\nsys.exit(xtile_widget.cli.main())"
    return running([sys.executable, "-c", program, f"--port={port}", *arguments], port, folder)


class _Stay(urllib.request.HTTPErrorProcessor):
    def http_response(self, request, response):
        return response


def headers_of(address):
    with urllib.request.build_opener(urllib.request.ProxyHandler({}), _Stay).open(address) as response:
        return response.headers


def test_scripts_are_served_as_scripts_whatever_the_registry_says(tmp_path):
    with server_after(SCRIPT_TYPED_AS_TEXT, tmp_path, "--no-browser"):
        address = printed_address(tmp_path).replace("/?", "/voila/static/voila.js?")
        assert headers_of(address).get_content_type() == "text/javascript"


def test_ctrl_c_stops_an_idle_server(tmp_path):
    with server_after(QUIET_INTERRUPT, tmp_path) as server:
        assert server.wait(60) == 0


def test_the_browser_gets_a_web_address_that_works_once(tmp_path):
    with server_after(NOTED_BROWSER, tmp_path):
        opened = wait_until(lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text())
        root, query = printed_address(tmp_path).split("?")
        assert opened.startswith(root)
        assert query.removeprefix("token=") not in opened
        assert headers_of(opened)["Location"] == f"/?{query}"
        assert headers_of(opened)["Location"] == "/"


def test_redirected_output_is_utf_8_under_a_windows_code_page(tmp_path):
    xt.example().rename(columns={"pgr": "β"}).to_csv(tmp_path / "cohort.csv", index=False)

    def run(marker):
        command = [sys.executable, "-m", "xtile_widget", "cut", "cohort.csv", "--marker", marker, "--cuts", "1"]
        command += ["--time", "rfstime", "--event", "status"]
        return subprocess.run(
            command, cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True
        )

    assert "β ≤ 21" in run("β").stdout.decode("utf-8")
    assert "χ" in run("χ").stderr.decode("utf-8")


def allowed(name, versions, python="3.11"):
    project = loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    for each in map(Requirement, project["dependencies"]):
        if each.name == name and (each.marker is None or each.marker.evaluate({"python_version": python})):
            versions = list(each.specifier.filter(versions))
    return versions


def test_versions_that_cannot_encrypt_a_kernels_connections_are_excluded():
    assert allowed("ipykernel", ["6.31.0", "7.2.0", "7.3.0"]) == ["7.3.0"]
    assert allowed("jupyter-client", ["8.9.1", "8.10.0"]) == ["8.10.0"]


def test_pandas_2_is_allowed_only_where_it_has_wheels():
    assert allowed("pandas", ["2.3.3", "3.0.0"], python="3.14") == ["2.3.3", "3.0.0"]
    assert allowed("pandas", ["2.3.3", "3.0.0"], python="3.15") == ["3.0.0"]
    assert allowed("lifelines", ["0.30.0", "0.30.3"]) == ["0.30.0", "0.30.3"]


def test_the_readmes_commands_prefer_wheels_and_ci_runs_its_test_command():
    """The newest Numba has no wheel for Intel Macs."""
    commands = [line for line in (ROOT / "README.md").read_text("utf-8").splitlines() if "pip install" in line]
    assert [command for command in commands if "pip install --prefer-binary" not in command] == []
    (test_command,) = (command for command in commands if command.endswith("pytest"))
    assert test_command in (ROOT / ".ci/run").read_text("utf-8").splitlines()

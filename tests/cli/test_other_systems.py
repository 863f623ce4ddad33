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


def test_the_ipykernel_that_cannot_send_from_threads_is_excluded():
    project = loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    (allowed,) = (each.specifier for each in map(Requirement, project["dependencies"]) if each.name == "ipykernel")
    assert list(allowed.filter(["6.30.1", "7.0.0", "7.0.1", "7.1.0"])) == ["6.30.1", "7.1.0"]

"""The `xtile` server's page on a slow computer, and after a failure to build it."""

import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from support.driving import (
    free_port,
    kernels_of,
    logged_problems,
    new_page,
    printed_address,
    running,
    wait_until,
    write_notebook,
)

pytestmark = pytest.mark.thorough

NOTE = "import ipywidgets as ipw\nipw.Text(description='Note')"

# The first output reaches the server 6 seconds late. By default, nbclient waits for 4.
LATE_OUTPUT = """
import asyncio
from jupyter_client.channels import AsyncZMQSocketChannel

receive, delays = AsyncZMQSocketChannel.get_msg, [6]

async def receive_late(channel, timeout=None):
    message = await receive(channel, timeout)
    if delays and message["msg_type"] in ("execute_result", "display_data"):
        await asyncio.sleep(delays.pop())
    return message

AsyncZMQSocketChannel.get_msg = receive_late
"""

LITTLE_PATIENCE = "import xtile_widget.cli.server.server as server; server._LONGEST_WAIT_SECONDS = 3"

FIRST_KERNEL_DIES = """
from jupyter_client.manager import KernelManager
import sys

format_command, commands = KernelManager.format_kernel_cmd, [[sys.executable, "-c", "exit('The kernel failed')"]]
KernelManager.format_kernel_cmd = lambda self, **named: commands.pop() if commands else format_command(self, **named)
"""


@contextmanager
def serve_after(imitation, folder, source=None):
    """Serve a notebook with this source, or else the app."""
    port, arguments = free_port(), []
    if source is not None:
        write_notebook(folder / "page.ipynb", source)
        arguments = ["serve", "page.ipynb"]
    program = f"{imitation}\nimport sys, xtile_widget.cli\nsys.exit(xtile_widget.cli.main())"
    with running([sys.executable, "-c", program, *arguments, "--no-browser", f"--port={port}"], port, folder) as server:
        yield printed_address(folder), server


def test_the_app_appears_although_its_output_is_late(browser, tmp_path):
    with serve_after(LATE_OUTPUT, tmp_path) as (address, _):
        page = new_page(browser)
        page.goto(address)
        expect(page.get_by_role("tab", name="Cut one marker")).to_be_visible()
        assert logged_problems(tmp_path) == []
        page.close()


@pytest.mark.parametrize(
    ("imitation", "source", "logged"),
    [
        ("", f"import os\nif not os.path.exists('tried'): os.mkdir('tried'); raise MemoryError\n{NOTE}", "MemoryError"),
        (LATE_OUTPUT + LITTLE_PATIENCE, NOTE, "Timeout waiting for IOPub"),
        (FIRST_KERNEL_DIES, NOTE, "The kernel failed"),
    ],
    ids=["a cell fails", "the output never arrives", "the kernel does not start"],
)
def test_a_failed_page_says_so_and_a_reload_builds_it_again(browser, tmp_path, imitation, source, logged):
    with serve_after(imitation, tmp_path, source) as (address, server):
        page = new_page(browser)
        page.goto(address)
        expect(page.get_by_text("This page could not be built")).to_be_visible()
        assert logged in "\n".join(logged_problems(tmp_path))
        page.reload()
        expect(page.get_by_label("Note")).to_be_visible()
        wait_until(lambda: len(kernels_of(server)) == 1)
        page.close()

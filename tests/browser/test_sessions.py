"""Loading, reloading and leaving the `xtile` server's page, whatever widgets it holds."""

import signal

import pytest
from playwright.sync_api import expect

import xtile_widget as xt
from support.driving import (
    choose,
    drop,
    kernels_of,
    logged_problems,
    new_page,
    wait_until,
    write_notebook,
    xtile_process,
)
from tests.browser.panels import check_panels
from tests.browser.relay import Relay

pytestmark = pytest.mark.thorough

NOTE = "import ipywidgets as ipw\nipw.Text(description='Note')"

# New widgets keep arriving while the page loads, one is slow to start, and at first the kernel answers nobody.
RESTLESS = """
import asyncio, threading, time, anywidget, ipywidgets as ipw

class Slow(anywidget.AnyWidget):
    _esm = '''await new Promise((go) => setTimeout(go, 2200));
    export default { render({ el }) { el.textContent = "started"; } };'''

box, stop, stopped = ipw.VBox(), ipw.Button(description="Stop"), threading.Event()
stop.on_click(lambda _: stopped.set())

def build():
    while not stopped.wait(0.1):
        box.children = [*box.children[-3:], ipw.HBox([ipw.Label("building")])]
    box.children = [*box.children[-3:], ipw.Label("built")]

threading.Thread(target=build, daemon=True).start()
asyncio.get_running_loop().call_later(0.5, time.sleep, 8)
ipw.VBox([stop, box, Slow()])
"""

TRANSFERS = """
import threading, time, ipywidgets as ipw
from xtile_widget.widgets.common.parts import button
from xtile_widget.widgets.common.tasks import Task
from xtile_widget.widgets.common.transfer import Download, Upload
heard, download, task = ipw.Label(), Download(), Task(threading.RLock())
whole = bytes(range(251)) * 30_000
upload = Upload("File", lambda name, content: setattr(heard, "value", f"{name} is {content == whole}"))

def save(name):
    task.queue(name, lambda _: time.sleep(1) or name.encode() * 500_000, lambda content: download.save(name, content))

ipw.VBox([upload, heard, download, task, *(button(name, lambda name=name: save(name)) for name in ("first", "second"))])
"""

LOSE_THIRD_CHUNK = """
const send = WebSocket.prototype.send;
let chunks = 0;
WebSocket.prototype.send = function (data) {
  if (!(data.byteLength > 1e6 && ++chunks === 3)) send.call(this, data);
};
"""

# As a busy computer does, hold the page up for some seconds in the middle of the widgets' arrival.
FREEZE_ONCE = """
const decode = TextDecoder.prototype.decode;
let isDue = true;
TextDecoder.prototype.decode = function (...given) {
  const text = decode.apply(this, given);
  if (isDue && text.includes('"VBoxModel"')) {
    isDue = false;
    for (const start = Date.now(); Date.now() - start < 2200; );
  }
  return text;
};
"""


def serve(folder, source):
    write_notebook(folder / "page.ipynb", source)
    return xtile_process(folder, "serve", "page.ipynb")


def write_note(page, address, text):
    page.goto(address)
    page.get_by_label("Note").fill(text)
    page.wait_for_timeout(300)


def reload_impatiently(page, times):
    for _ in range(times):
        page.evaluate("window.isOld = true; location.reload()")
        page.wait_for_function("!window.isOld")


def test_twelve_reloads_lose_nothing_and_leave_one_kernel(browser, tmp_path):
    table = xt.example()[:500]
    table.to_csv(tmp_path / "mine.csv", index=False)
    with xtile_process(tmp_path) as (address, server):
        page = new_page(browser, 1280, 1600)
        page.goto(address, wait_until="commit")
        reload_impatiently(page, 3)
        expect(page.get_by_text("Corrected P ≤ 0.0001")).to_be_visible()
        drop(page, "Table", tmp_path / "mine.csv")
        expect(page.get_by_text("mine.csv: 500 rows")).to_be_visible()
        choose(page, "Marker", "age")
        page.get_by_role("button", name="Explore").click()
        expect(page.get_by_role("heading", name="age")).to_be_visible()
        page.get_by_role("button", name="Best cut-point").click()
        page.get_by_role("tab", name="Download").click()
        expect(page.get_by_text("Corrected hazard ratio (95% CI)", exact=True)).to_be_visible()
        expect(page.get_by_role("button", name="Cancel")).to_have_count(0)
        before = page.inner_text("body")
        reload_impatiently(page, 8)
        expect(page.locator(".xt-stage")).to_be_visible()
        page.problems.clear()
        page.reload()
        analysis = xt.XTile(table, "age", "rfstime", "status")
        check_panels(page.locator(".xt-cut-explorer"), analysis, *analysis.best(cuts=1).cuts)
        # Sorted, since a plot's labels stand in the order in which they were drawn.
        assert sorted(page.inner_text("body").splitlines()) == sorted(before.splitlines())
        expect(page.get_by_label("Marker", exact=True)).to_have_value("age")
        assert len(kernels_of(server)) == 1
        assert page.problems == []
        assert logged_problems(tmp_path) == []
        page.close()


def test_a_page_loads_whole_from_a_busy_kernel_that_keeps_making_widgets(browser, tmp_path):
    with serve(tmp_path, RESTLESS) as (address, _):
        page = new_page(browser)
        page.add_init_script(FREEZE_ONCE)
        for load in (lambda: page.goto(address), page.reload):
            load()
            expect(page.get_by_text("building", exact=True)).to_have_count(4)
            expect(page.get_by_text("started", exact=True)).to_be_visible()
        page.get_by_role("button", name="Stop").click()
        expect(page.locator(".widget-label:visible")).to_have_text(["building"] * 3 + ["built"])
        assert page.problems == []
        page.close()


def test_a_closed_tab_ends_its_kernel_but_a_lost_connection_does_not(browser, tmp_path):
    with serve(tmp_path, NOTE) as (address, server), Relay(address) as relay:
        asleep, closed = new_page(browser), new_page(browser)
        write_note(asleep, relay.address, "kept")
        kept = kernels_of(server)
        write_note(closed, address, "dropped")
        assert len(kernels_of(server)) == 2
        relay.cut()
        expect(asleep.get_by_role("alert")).to_contain_text("xtile is not answering")
        left_address = closed.url
        closed.context.close()
        wait_until(lambda: kernels_of(server) == kept)

        relay.mend()
        expect(asleep.get_by_role("alert")).to_have_count(0)
        expect(asleep.get_by_label("Note")).to_have_value("kept")
        asleep.goto(left_address)
        expect(asleep.get_by_role("alert")).to_contain_text("earlier work has been closed")
        expect(asleep.get_by_label("Note")).to_have_value("")
        assert logged_problems(tmp_path) == []
        asleep.close()


def test_the_page_says_when_its_kernel_dies_and_when_the_server_stops(browser, tmp_path):
    with serve(tmp_path, NOTE) as (address, server):
        page = new_page(browser)
        write_note(page, address, "lost")
        kernels_of(server)[0].kill()
        expect(page.get_by_role("alert")).to_contain_text("Python has stopped")
        page.screenshot(path=tmp_path / "died.png")
        page.get_by_role("button", name="Start again").click()
        expect(page.get_by_label("Note")).to_have_value("")
        (kernel,) = kernels_of(server)
        server.send_signal(signal.SIGTERM)
        expect(page.get_by_role("alert")).to_contain_text("xtile has been stopped")
        expect(page.locator("#rendered_cells")).to_have_attribute("inert", "")
        assert server.wait(60) == 0
        assert not kernel.is_running()
        assert page.problems == []
        assert logged_problems(tmp_path) == []
        page.close()


def test_an_upload_resumes_and_queued_downloads_all_arrive_through_a_reload(browser, tmp_path):
    (tmp_path / "bytes").write_bytes(bytes(range(251)) * 30_000)
    with serve(tmp_path, TRANSFERS) as (address, _):
        page, files = new_page(browser), []
        page.on("download", lambda file: files.append(file))
        page.add_init_script(LOSE_THIRD_CHUNK)
        page.goto(address)
        drop(page, "File", tmp_path / "bytes")
        expect(page.get_by_text("bytes is True")).to_be_visible()
        with page.expect_download(lambda file: file.suggested_filename == "second"):
            page.get_by_role("button", name="first").click()
            page.get_by_role("button", name="second").click()
        with page.expect_download():
            page.get_by_role("button", name="first").click()
            page.reload()
        saved = [file.path().read_bytes() for file in files]
        assert saved == [name * 500_000 for name in (b"first", b"second", b"first")]
        expect(page.get_by_text("interrupted")).to_have_count(0)
        page.close()


def test_the_kernel_encrypts_its_connections(browser, tmp_path):
    source = "f'Encrypted: {bool(get_ipython().kernel.parent.shell_socket.curve_server)}'"
    with serve(tmp_path, source) as (address, _):
        page = new_page(browser)
        page.goto(address)
        expect(page.locator("#rendered_cells")).to_contain_text("Encrypted: True")
        assert logged_problems(tmp_path) == []
        page.close()

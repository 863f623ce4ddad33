"""Drag the cursor for five minutes, then change the marker 100 times: `python -m benchmarks.endurance`."""

import json
import math
import tempfile
import time
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.harness import head, show
from support.driving import chromium, new_page, point_on, write_notebook, xtile

APP = """
import gc, json, time, ipywidgets, psutil, xtile_widget as xt

app, button, answer = xt.explore(), ipywidgets.Button(description="Measure"), ipywidgets.Label().add_class("answer")

@button.on_click
def measure(_):
    app.wait()
    gc.collect()
    process, widgets = psutil.Process(), sum(isinstance(each, ipywidgets.Widget) for each in gc.get_objects())
    answer.value = json.dumps([round(process.memory_info().rss / 1e6), process.num_threads(), widgets, time.time()])

ipywidgets.VBox([ipywidgets.HBox([button, answer]), app])
"""


def measure(page, title):
    answer = page.locator(".answer")
    before = answer.inner_text()
    page.get_by_role("button", name="Measure").click()
    expect(answer).not_to_have_text(before)
    time.sleep(1)
    tools = page.context.new_cdp_session(page)
    tools.send("HeapProfiler.collectGarbage")
    heap, counts = tools.send("Runtime.getHeapUsage")["usedSize"], tools.send("Memory.getDOMCounters")
    show(title, *json.loads(answer.inner_text())[:3], round(heap / 1e6, 1), counts["nodes"], counts["jsEventListeners"])


def drag(page, seconds):
    stage, start = page.locator(".xt-stage"), time.monotonic()
    angles = [step * math.tau / 97 for step in range(97)]
    circle = [point_on(stage, 0.28 + 0.2 * math.cos(angle), 0.7 + 0.2 * math.sin(angle)) for angle in angles]
    page.mouse.move(*circle[-1])
    page.mouse.down()
    while time.monotonic() - start < seconds:
        for point in circle:
            page.mouse.move(*point)
    page.mouse.up()


def change_markers(page, times):
    for marker in ["age", "size", "nodes", "er", "pgr"] * (times // 5):
        page.get_by_label("Marker", exact=True).select_option(label=marker)
        expect(page.get_by_role("heading", name=f"{marker} against")).to_be_visible()


if __name__ == "__main__":
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        write_notebook(Path(folder) / "app.ipynb", APP)
        with xtile(folder, "serve", "app.ipynb") as address:
            page = new_page(browser, height=1200)
            page.goto(address)
            expect(page.get_by_text("Corrected P ≤ 0.0001")).to_be_visible()
            head("after", "kernel MB", "threads", "widgets", "page heap MB", "DOM nodes", "listeners")
            change_markers(page, 10)
            drag(page, 10)
            measure(page, "warming up")
            for minutes in (2.5, 5):
                drag(page, 150)
                measure(page, f"{minutes} minutes of dragging")
            for changes in (50, 100):
                change_markers(page, 50)
                measure(page, f"{changes} changes of marker")
            assert page.problems == [], page.problems

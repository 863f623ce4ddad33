"""The lag of the linked plots in a real browser, and the time to the first widget."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, median_time
from support.driving import chromium, new_page, point_on, write_notebook, xtile

OURS = """
import sys; sys.path.insert(0, {root!r})
from support.cohorts import analyse, gbsg2, simulate
widget = (gbsg2() if {n} == 686 else analyse(simulate(8, {n}, lambda x: 1.5 * x))).widget()
widget.wait()
widget
"""

PEER = '''
import anywidget, bqplot, ipywidgets, numpy as np, traitlets

class Echo(anywidget.AnyWidget):
    _esm = """export default { render({ model, el }) {
      el.innerHTML = '<div class="xt-stage" style="width:400px;height:400px"></div>';
      el.firstChild.dataset.plot = JSON.stringify({ left: 0, top: 0, width: 400, height: 400 });
      el.addEventListener("pointermove", (event) => {
        model.set("at", [event.clientX, event.clientY]);
        model.save_changes();
      });
    } }"""
    at = traitlets.List().tag(sync=True)

x, echo = np.linspace(0, 1, 200), Echo()
scales = {axis: bqplot.LinearScale(min=0, max=1) for axis in "xy"}
line = bqplot.Lines(x=x, y=x, scales=scales)
echo.observe(lambda change: setattr(line, "y", x ** (sum(change.new) / 500)), "at")
axes = [bqplot.Axis(scale=scales["x"]), bqplot.Axis(scale=scales["y"], side="left")]
figure = bqplot.Figure(marks=[line], axes=axes, layout={"width": "700px", "height": "400px"})
ipywidgets.HBox([echo, figure.add_class("xt-outcome")])
'''

# From each real pointer event to the end of the frame in which the last of the plots is painted.
WATCH = """(selectors) => {
  const probe = document.body.appendChild(document.createElement("div"));
  probe.style.cssText = "position:fixed;top:0;height:1px;contain:strict";
  let start, waiting, width = 1;
  window.times = [];
  addEventListener("pointermove", (event) => { [start, waiting] = [event.timeStamp, new Set(selectors)]; }, true);
  // A resize is reported between layout and paint, and a timer then fires after the paint.
  new ResizeObserver(() => start && setTimeout(() => times.push(performance.now() - start))).observe(probe);
  for (const selector of selectors) {
    new MutationObserver(() => {
      if (waiting?.delete(selector) && !waiting.size) probe.style.width = `${(width = 3 - width)}px`;
    }).observe(document.querySelector(selector), { subtree: true, attributeFilter: ["d"] });
  }
}"""


def lag(browser, source, plots):
    """The 95th percentile of the lag over 200 moves, in seconds."""
    with tempfile.TemporaryDirectory() as folder:
        write_notebook(Path(folder) / "lag.ipynb", source)
        with xtile(folder, "serve", "lag.ipynb") as address:
            page = new_page(browser)
            page.goto(address)
            page.wait_for_selector(".xt-outcome path.line", state="attached")
            time.sleep(2)
            stage, rng = page.locator(".xt-stage"), np.random.default_rng(0)
            shares = rng.uniform([0, 0.6], [0.15, 0.7], (220, 2)) + 0.2 * (np.arange(220) % 2)[:, None]
            points = [point_on(stage, *share) for share in shares]
            page.evaluate(WATCH, plots)
            for moves, point in enumerate(points, start=1):
                page.mouse.move(*point)
                time.sleep(rng.uniform(0.12, 0.14))
                page.wait_for_function(f"times.length >= {moves}", polling=50)
            times = page.evaluate("times")
            page.close()
    return np.percentile(times[20:], 95) / 1000


def row_8():
    with chromium() as browser:
        peer = lag(browser, PEER, [".xt-outcome"])
        for n in (686, 160_000):
            source = OURS.format(root=str(Path(__file__).parents[1]), n=n)
            ours = lag(browser, source, [".xt-outcome", ".xt-histogram"])
            yield Row(8, f"Pointer to repainted plots, p95, {n:,} patients", ours, peer, 1 / 1.5)


FIRST_WIDGET = """
import os, xtile_widget as xt
xt.XTile(xt.example(), "pgr", "rfstime", "status").widget()
os._exit(0)
"""


def start(code, **environment):
    return subprocess.run([sys.executable, "-c", code], env=os.environ | environment, check=True, capture_output=True)


def row_9():
    def first_run():
        with tempfile.TemporaryDirectory() as empty:
            return start(FIRST_WIDGET, NUMBA_CACHE_DIR=empty)

    peer, _ = median_time(lambda: start("import os, lifelines, bqplot; os._exit(0)"))
    yield Row(9, "New process to first widget", median_time(lambda: start(FIRST_WIDGET))[0], peer, 1 / 1.25)
    ours, done = median_time(first_run, repeats=3)
    says_so = b"Compiling" in done.stderr
    yield Row(9, "The first run ever, compiling", ours, peer, 1 / 5, "it says so" if says_so else "silent", says_so)

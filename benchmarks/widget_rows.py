"""The lag of the linked plots in a real browser, and the time to the first widget."""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, median_time, timed
from support.driving import chromium, new_page, point_on, shown, write_notebook, xtile

MOVES, WARM_UP_MOVES = 100, 10

# The patients, and the options of their analysis.
CASES = {
    "survival": (700, {}),
    "survival, large": (160_000, {}),
    "adjusted": (3000, {"adjust_for": ["y", "site"]}),
    "competing events": (3000, {"event": "cause", "event_value": 1, "competing_value": 2, "censored_value": 0}),
    "treatment benefit": (3000, {"treatment": "arm"}),
    "a numeric outcome": (3000, {"outcome": "y"}),
    "a binary outcome": (3000, {"outcome": "event"}),
}
CASES["subdistribution"] = 3000, CASES["competing events"][1] | {"hazard": "subdistribution"}

# One kernel serves all the cases. Each is loaded by its name, which is echoed once the kernel is idle.
OURS = f"""
import sys; sys.path.insert(0, {str(Path(__file__).parents[1])!r})
import ipywidgets
from support.cohorts import analyse, gbsg2, simulate

def load(change):
    n, options = {CASES!r}[change.new]
    table = simulate(8, n, lambda x: 1.5 * x).eval("arm = index % 2").eval("cause = event * (1 + (site == 0))")
    widget.load(analyse(table, **options))
    widget.inference.cancel()
    widget.wait()
    loaded.value = f"Loaded: {{change.new}}"

widget, loaded = gbsg2().widget(), ipywidgets.Label()
case = ipywidgets.Text(description="Case", continuous_update=False)
case.observe(load, "value")
widget.wait()
ipywidgets.VBox([widget, case, loaded])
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


@contextmanager
def watched(browser, source, plots):
    """A served notebook's page, which times each move of the pointer."""
    with tempfile.TemporaryDirectory() as folder:
        write_notebook(Path(folder) / "lag.ipynb", source)
        with xtile(folder, "serve", "lag.ipynb") as address:
            page = new_page(browser)
            page.goto(address)
            page.wait_for_selector(".xt-outcome path.line", state="attached")
            page.evaluate(WATCH, plots)
            yield page
            page.close()


def load_case(page, name):
    page.get_by_label("Case", exact=True).fill(name)
    page.keyboard.press("Enter")
    page.get_by_text(f"Loaded: {name}", exact=True).wait_for()


def lag(page):
    """The 95th percentile of the lag, in seconds."""
    stage, rng, count = shown(page.locator(".xt-stage")), np.random.default_rng(0), WARM_UP_MOVES + MOVES
    shares = rng.uniform([0, 0.6], [0.15, 0.7], (count, 2)) + 0.2 * (np.arange(count) % 2)[:, None]
    corner, opposite = np.array([point_on(stage, 0, 0), point_on(stage, 1, 1)])
    time.sleep(1)
    page.evaluate("times.length = 0")
    for moves, share in enumerate(shares, start=1):
        page.mouse.move(*(corner + share * (opposite - corner)))
        time.sleep(rng.uniform(0.12, 0.14))
        page.wait_for_function(f"times.length >= {moves}", polling=50)
    return np.percentile(page.evaluate("times")[WARM_UP_MOVES:], 95) / 1000


def row_8():
    with chromium() as browser:
        with watched(browser, PEER, [".xt-outcome"]) as page:
            peer = lag(page)
        with watched(browser, OURS, [".xt-outcome", ".xt-histogram"]) as page:
            for name, (n, _) in CASES.items():
                load_case(page, name)
                work = f"Pointer to repainted plots, p95: {name.removesuffix(', large')}, {n:,} patients"
                yield Row(8, work, lag(page), peer, 1 / 1.5)


FIRST_WIDGET = """
import os, xtile_widget as xt
xt.XTile(xt.example(), "pgr", "rfstime", "status").widget()
os._exit(0)
"""


def start(code, **environment):
    return subprocess.run([sys.executable, "-c", code], env=os.environ | environment, check=True, capture_output=True)


def row_9():
    def first_run(code):
        with tempfile.TemporaryDirectory() as empty:
            return timed(lambda: start(code, NUMBA_CACHE_DIR=empty))[0]

    # As pip does for the peer and for users. Under PYTHONDONTWRITEBYTECODE a checkout would be parsed at every start.
    compileall.compile_dir(Path(__file__).parents[1] / "xtile_widget", quiet=1)
    peer, _ = median_time(lambda: start("import os, lifelines, bqplot; os._exit(0)"))
    start(FIRST_WIDGET)
    yield Row(9, "New process to first widget", median_time(lambda: start(FIRST_WIDGET))[0], peer, 1 / 1.25)
    yield Row(9, "The first run ever", statistics.median(first_run(FIRST_WIDGET) for _ in range(3)), peer, 1 / 5)

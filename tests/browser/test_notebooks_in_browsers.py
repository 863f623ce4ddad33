"""The X-tile explorer in each front end, with outside requests blocked and a kernel as strict as Colab's."""

import pytest
from playwright.sync_api import expect

from support.cohorts import gbsg2
from support.driving import new_page, our_problems, point_on, run_all_cells, serving, write_notebook
from tests.browser.panels import check_panels, cuts_under_cursor

pytestmark = pytest.mark.thorough

# Widgets' messages are dropped unless they answer a cell or the page, so none from a thread or a timer arrives.
ONLY_ANSWERS_ARRIVE = """
import threading
from ipykernel.comm.comm import BaseComm

answering, publish, shell = threading.local(), BaseComm.publish_msg, get_ipython()
shell.events.register("pre_execute", lambda: setattr(answering, "now", True))
shell.events.register("post_execute", lambda: setattr(answering, "now", False))
BaseComm.publish_msg = lambda *given, **named: getattr(answering, "now", False) and publish(*given, **named)
"""
SOURCE = """
import ipywidgets as ipw, xtile_widget as xt
table = xt.example().rename(columns={"age": "<b>$age$</b>"})
first, second = (xt.XTile(table, name, "rfstime", "status").widget() for name in ("pgr", "<b>$age$</b>"))
heard, set_cuts = ipw.Label("nothing yet"), ipw.Button(description="Set from Python")
first.observe(lambda change: setattr(heard, "value", f"Python has {change.new}"), "cuts")
set_cuts.on_click(lambda _: setattr(first, "cuts", (10, 50)))
ipw.VBox([ipw.HBox([heard, set_cuts]), first, second])
"""


@pytest.mark.parametrize("front_end", ["voila", "lab", "notebook"])
def test_the_explorer(browser, front_end, tmp_path):
    write_notebook(tmp_path / "two.ipynb", ONLY_ANSWERS_ARRIVE, SOURCE)
    with serving(front_end, tmp_path) as address:
        page = new_page(browser, 1400, 2000)
        page.goto(address("two.ipynb"))
        if front_end != "voila":
            run_all_cells(page)
        first, second = (page.locator(".xt-cut-explorer").nth(place) for place in (0, 1))
        for explorer in (first, second):
            expect(explorer.get_by_text("Corrected hazard ratio (95% CI)", exact=True)).to_be_visible()
            expect(explorer.get_by_text("The data support")).to_be_visible()
        expect(second.locator("h2")).to_contain_text("<b>$age$</b> against")
        before, stage, readout = second.inner_text(), first.locator(".xt-stage"), first.locator(".xt-readout")
        check_panels(first, gbsg2(), 21, 107)

        page.mouse.move(*point_on(stage, 0.2, 0.62))
        expect(readout).not_to_contain_text("21 and 107")
        hovered = tuple(map(int, cuts_under_cursor(first)))
        check_panels(first, gbsg2(), *hovered)
        expect(page.get_by_text("nothing yet", exact=True)).to_be_visible()
        page.mouse.click(*point_on(stage, 0.2, 0.62))
        expect(page.get_by_text(f"Python has {hovered}")).to_be_visible()

        page.mouse.move(0, 0)
        page.get_by_role("button", name="Set from Python").click()
        expect(readout).to_contain_text("10 and 50")
        stage.press("ArrowRight")
        expect(page.get_by_text("Python has (11, 50)")).to_be_visible()
        first.get_by_label("Cut at").fill("11.25")
        first.get_by_label("Cut at").press("Enter")
        expect(readout).to_contain_text("11.25 and 50 · " + " / ".join(map(str, gbsg2().at(11.25, 50).sizes)))
        first.get_by_role("button", name="Best cut-point").click()
        check_panels(first, gbsg2(), 21)
        assert second.inner_text() == before
        assert our_problems(page) == []

"""The X-tile explorer in each front end, with outside requests blocked."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.driving import new_page, our_problems, point_on, run_all_cells, serving, write_notebook
from tests.cutpoints.cohorts import gbsg2

SOURCE = """
import ipywidgets as ipw, xtile_widget as xt
table = xt.example().rename(columns={"age": "<b>$age$</b>"})
first, second = (xt.XTile(table, name, "rfstime", "status").widget() for name in ("pgr", "<b>$age$</b>"))
heard, set_cuts = ipw.Label("nothing yet"), ipw.Button(description="Set from Python")
first.observe(lambda change: setattr(heard, "value", f"Python has {change.new}"), "cuts")
set_cuts.on_click(lambda _: setattr(first, "cuts", (10, 50)))
ipw.VBox([ipw.HBox([heard, set_cuts]), first, second])
"""

BAR_AREAS = """(figure) => [...figure.querySelectorAll("path.line")].slice(0, -1).map((path) => {
  const bars = path.getAttribute("d").split("M").slice(1).map((bar) => bar.split(/[L,]/).map(Number));
  return bars.reduce((sum, [, bottom, , top]) => sum + bottom - top, 0);
})"""
CURVE_ENDS = """(figure) => [...figure.querySelectorAll("path.line")].map((path) => {
  const y = Number(path.getAttribute("d").split("M")[1].split(",").at(-1));
  return 1.02 - (1.025 * y) / figure.querySelector(".plotarea_background").getAttribute("height");
})"""


def check_plots(explorer, *cuts):
    """The bars' areas are the groups' sizes, and the curves end where their Kaplan-Meier estimates do."""
    analysis = gbsg2()
    division = analysis.at(*cuts)
    expect(explorer.locator(".xt-groups td:nth-child(3)")).to_have_text([str(size) for size in division.sizes])
    explorer.page.wait_for_timeout(200)
    areas = explorer.locator(".xt-histogram").evaluate(BAR_AREAS)
    assert [686 * area / sum(areas) for area in areas] == pytest.approx(division.sizes, abs=0.5)
    ends = analysis.curves(division).groupby("group", sort=False)["estimate"].last()
    assert explorer.locator(".xt-outcome").evaluate(CURVE_ENDS) == pytest.approx(ends.tolist(), abs=0.01)


@pytest.mark.parametrize("front_end", ["voila", "lab", "notebook"])
def test_the_explorer(browser, front_end, tmp_path):
    write_notebook(tmp_path / "two.ipynb", SOURCE)
    with serving(front_end, tmp_path) as address:
        page = new_page(browser, 1400, 2000)
        page.goto(address("two.ipynb"))
        if front_end != "voila":
            run_all_cells(page)
        first, second = (page.locator(".xt-cut-explorer").nth(place) for place in (0, 1))
        for explorer in (first, second):
            expect(explorer.get_by_text("Corrected hazard ratio (95% CI)")).to_be_visible()
        expect(second.locator("h2")).to_have_text("<b>$age$</b>")
        untouched, stage, readout = second.inner_text(), first.locator(".xt-stage"), first.locator(".xt-readout")
        check_plots(first, 21, 107)

        page.mouse.move(*point_on(stage, 0.2, 0.62))
        expect(readout).not_to_contain_text("21 and 107")
        hovered = tuple(map(int, re.match(r"(\d+) and (\d+)", readout.inner_text()).groups()))
        check_plots(first, *hovered)
        expect(page.get_by_text("nothing yet", exact=True)).to_be_visible()
        page.mouse.click(*point_on(stage, 0.2, 0.62))
        expect(page.get_by_text(f"Python has {hovered}")).to_be_visible()

        page.mouse.move(0, 0)
        page.get_by_role("button", name="Set from Python").click()
        expect(readout).to_contain_text("10 and 50")
        stage.press("ArrowRight")
        expect(page.get_by_text("Python has (11, 50)")).to_be_visible()
        first.get_by_role("button", name="Best single cut").click()
        check_plots(first, 21)
        assert second.inner_text() == untouched and our_problems(page) == []

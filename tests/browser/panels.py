"""Reading the X-tile explorer's panels back from the page."""

import pytest
from playwright.sync_api import expect

BAR_AREAS = """(figure) => [...figure.querySelectorAll("path.line")].slice(0, -1).map((path) => {
  const bars = path.getAttribute("d").split("M").slice(1).map((bar) => bar.split(/[L,]/).map(Number));
  return bars.reduce((sum, [, bottom, , top]) => sum + bottom - top, 0);
})"""
CURVE_ENDS = """(figure) => [...figure.querySelectorAll("path.line")].map((path) => {
  const y = Number(path.getAttribute("d").split("M")[1].split(",").at(-1));
  return 1.02 - (1.025 * y) / figure.querySelector(".plotarea_background").getAttribute("height");
})"""


def cuts_under_cursor(explorer):
    cuts = explorer.locator(".xt-readout").inner_text().partition(" · ")[0]
    return tuple(map(float, cuts.split(" and ")))


def check_panels(explorer, analysis, *cuts):
    """The bars' areas are the groups' sizes, and the curves end where their Kaplan-Meier estimates do."""
    division = analysis.at(*cuts)
    sizes = [f"{size:,}" for size in division.sizes]
    expect(explorer.locator(".xt-groups td:nth-child(3)")).to_have_text(sizes)
    expect(explorer.locator(".xt-risk span:first-of-type")).to_have_text(sizes)
    expect(explorer.locator(".xt-outcome path.line")).to_have_count(len(sizes))
    explorer.page.wait_for_timeout(200)
    areas = explorer.locator(".xt-histogram").evaluate(BAR_AREAS)
    assert [analysis.n * area / sum(areas) for area in areas] == pytest.approx(division.sizes, abs=0.5)
    ends = analysis.curves(division).groupby("group", sort=False)["estimate"].last()
    assert explorer.locator(".xt-outcome").evaluate(CURVE_ENDS) == pytest.approx(ends.tolist(), abs=0.01)

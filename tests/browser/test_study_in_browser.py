"""From the first page's table to a validated score, with no code."""

import pytest
from playwright.sync_api import expect

import xtile_widget as xt
from support.driving import choose, download, logged_problems, new_page, shown, xtile


@pytest.mark.thorough
def test_a_score_is_built_recut_and_downloaded(browser, tmp_path):
    xt.example().to_csv(tmp_path / "trial.csv", index=False)
    table = xt.read_table(tmp_path / "trial.csv")
    expected = xt.study(table, ["nodes", "pgr"], "rfstime", "status", ratio=0.7, chosen={"pgr": 55}, progress=False)

    def press(name):
        shown(page.get_by_role("button", name=name, exact=True)).click()

    def open_tab(name):
        shown(page.get_by_role("tab", name=name, exact=True)).click()

    with xtile(tmp_path, "trial.csv") as address:
        page = new_page(browser, 1280, 1400)
        page.goto(address)
        expect(page.get_by_text("686 rows")).to_be_visible()
        open_tab("Build a risk score")
        press("Use trial.csv from the first page")
        expect(shown(page.get_by_role("button", name="Build the score"))).to_be_visible()
        choose(page, "Marker", "nodes")
        shown(page.get_by_label("Marker", exact=True)).nth(1).select_option(label="pgr")
        press("Build the score")
        press("pgr")
        cut = shown(page.get_by_label("Cut at", exact=True))
        cut.fill("55")
        cut.press("Enter")
        press("Use these cut-points in the study")
        expect(page.get_by_text("A total of 2 studies")).to_be_visible()
        expect(page.get_by_role("heading", name=expected.test.headline)).to_be_visible()
        expect(shown(page.get_by_label("at", exact=True))).to_have_value("55")
        open_tab("Download")
        assert xt.RiskScore.load(download(page, "Score (JSON)")).coefficients == expected.risk_score.coefficients
        assert page.problems == []
        assert logged_problems(tmp_path) == []
        page.close()

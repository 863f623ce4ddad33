"""The Variables sheet and the matching of a second table, in the app that the `xtile` command serves."""

import pytest
from playwright.sync_api import expect

import xtile_widget as xt
from support.driving import choose, drop, logged_problems, new_page, shown, xtile
from tests.browser.test_app_in_browser import UNLABELLED


@pytest.mark.thorough
def test_from_the_sheet_to_a_validation_under_other_names(browser, tmp_path):
    first, second = xt.example()[::2], xt.example()[1::2]
    first.assign(pgr=first["pgr"].astype(str).replace("0", "<b>none</b>")).to_csv(tmp_path / "first.csv", index=False)
    second.rename(columns={"pgr": "receptor"}).to_csv(tmp_path / "second.csv", index=False)
    expected = xt.XTile(first, "z", "rfstime", "status", derive="z = pgr / size").validate(second)

    with xtile(tmp_path) as address:
        page = new_page(browser)

        def enter(label, text):
            box = shown(page.get_by_label(label, exact=True))
            box.fill(text)
            box.press("Enter")

        def press(name):
            shown(page.get_by_role("button", name=name, exact=True)).click()

        page.goto(address)
        drop(page, "Table", tmp_path / "first.csv")
        press("Values of pgr")
        enter("Read <b>none</b> in pgr as", "0")
        enter("New formula", "z = pgr / size")
        enter("Label of z", "PgR per mm")
        assert page.evaluate(UNLABELLED) == []
        expect(shown(page.get_by_label("Marker", exact=True))).to_contain_text("PgR")
        page.reload()
        expect(page.get_by_label("Formula of z")).to_have_value("z = pgr / size")
        shown(page.get_by_label("Marker", exact=True)).select_option(index=first.shape[1] + 1)
        press("Explore")
        expect(shown(page.get_by_text("PgR per mm against rfstime"))).to_be_visible()

        shown(page.get_by_role("tab", name="Validate")).click()
        drop(page, "Second cohort", tmp_path / "second.csv")
        choose(page, "Column for pgr", "receptor")
        press("Validate on this cohort")
        expect(shown(page.get_by_text(expected.headline)).first).to_be_visible()
        assert (page.problems, logged_problems(tmp_path)) == ([], [])

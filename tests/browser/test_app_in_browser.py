"""The app as the `xtile` command serves it."""

import tempfile
import urllib.error
import urllib.request
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

import xtile_widget as xt
from support.driving import choose, download, drop, new_page, point_on, shown, xtile

UNLABELLED = """() => [...document.querySelectorAll(".xt :is(input, select, button, [role=slider], [tabindex='0'])")]
  .filter((control) => control.checkVisibility({ visibilityProperty: true }))
  .filter((control) => !(control.ariaLabel || control.labels?.[0]?.innerText.trim() || control.innerText.trim()
    && control.tagName !== "SELECT"))
  .map((control) => control.outerHTML)"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("app")


@pytest.fixture(scope="module")
def address(folder):
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory(prefix="xt") as temp:
        patch.setenv("TMPDIR", temp)
        with xtile(folder) as served:
            yield served, Path(temp)


@pytest.fixture
def page(browser, address):
    page = new_page(browser, 1280, 1600)
    page.goto(address[0])
    expect(page.get_by_text("Corrected P ≤ 0.0001")).to_be_visible()
    yield page
    assert page.problems == []
    page.close()


@pytest.mark.thorough
def test_from_a_workbook_to_a_report_unseen_by_another_tab(page, browser, address, folder, tmp_path):
    other = page.context.new_page()
    other.goto(address[0])
    workbook = tmp_path / "cohort.xlsx"
    with pd.ExcelWriter(workbook) as writer:
        pd.DataFrame({"about": ["this"], "file": ["study"]}).to_excel(writer, sheet_name="Notes", index=False)
        table = xt.example().rename(columns={"nodes": "<img src=x> Zq7marker"})
        table.assign(status=table["status"] + 1).to_excel(writer, sheet_name="Patients", index=False, startrow=2)
    page.bring_to_front()
    drop(page, "Table", workbook)
    expect(page.get_by_role("alert")).to_contain_text("several sheets")
    choose(page, "Sheet", "Patients")
    expect(page.get_by_role("columnheader", name="<img src=x> Zq7marker")).to_be_visible()
    choose(page, "Marker", "<img src=x> Zq7marker")
    page.get_by_role("button", name="Explore").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose a meaning in the menu")
    choose(page, "2 (299)", "event")
    page.get_by_role("button", name="Explore").click()
    expect(page.get_by_text("3 < <img src=x> Zq7marker ≤ 10")).to_be_visible()
    page.get_by_role("tab", name="Download").click()
    report = download(page, "Report").read_text("utf-8")
    assert "299 events (status = 2)" in report
    assert "Cut-points at 3 and 10. Corrected P" in report

    expect(other.get_by_text("Corrected P ≤ 0.0001")).to_be_visible()
    assert "Zq7marker" not in other.content()
    other.close()
    left = [path for place in (folder, address[1]) for path in place.rglob("*") if path.is_file()]
    assert not [path for path in left if b"Zq7marker" in path.read_bytes() or path.read_bytes().startswith(b"PK")]


@pytest.mark.thorough
def test_from_two_files_to_a_signature(page, tmp_path):
    expression, table = xt.simulated_example()
    found = xt.discover(expression, table["outcome"], positive="poor")
    page.get_by_role("tab", name="Find a gene signature").click()
    expression.T.to_csv(tmp_path / "genes.tsv", sep="\t")
    table[::-1].to_csv(tmp_path / "clinical.csv")
    drop(page, "Expression file", tmp_path / "genes.tsv")
    drop(page, "Clinical file", tmp_path / "clinical.csv")
    expect(page.get_by_text("genes.tsv: 2,000 rows and 200 columns")).to_be_visible()
    choose(page, "Outcome is", "two classes")
    choose(page, "Class column", "outcome")
    choose(page, "Predict", "poor")
    page.get_by_role("button", name="Discover", exact=True).click()
    expect(page.get_by_role("heading", name=f"Nested AUC {found.nested_auc:.2f}")).to_be_visible()
    stage, genes = shown(page.locator(".xt-stage")), page.locator(".xt-genes-table tbody th")
    expect(genes).to_have_text(found.signature.genes)
    curves = page.locator(".xt-roc path.line").nth(2).get_attribute("d")
    page.mouse.click(*point_on(stage, 0.05, 0.87))
    expect(genes).to_have_text(found.grid.signature((9, 2)).genes)
    expect(page.get_by_text("The nested AUC does not apply to it")).to_be_visible()
    expect(page.locator(".xt-roc path.line").nth(2)).not_to_have_attribute("d", curves)
    page.get_by_role("button", name="Tuned cell").click()
    shown(page.get_by_role("tab", name="Download")).click()
    assert xt.Signature.load(download(page, "Signature (JSON)")) == found.signature
    page.get_by_role("tab", name="X-tile", exact=True).click()
    page.get_by_role("button", name="Send to X-tile").click()
    expect(page.get_by_text("Descriptive only")).to_be_visible()
    cut_tabs = shown(page.locator(".xt-cut-explorer").get_by_role("tab"))
    expect(cut_tabs).to_have_text(["Details", "Download"])
    for frame, name in zip(xt.simulated_example(1), ("new-genes.csv", "new-clinical.csv"), strict=True):
        frame.to_csv(tmp_path / name)
    choose(page, "Score", "a separate cohort on the same platform")
    expect(page.get_by_text("Descriptive only")).to_be_hidden()
    for label, name in (("Expression file", "new-genes.csv"), ("Clinical file", "new-clinical.csv")):
        expect(shown(page.get_by_label(label))).to_have_count(2)
        shown(page.get_by_label(label)).last.set_input_files(tmp_path / name)
        expect(page.get_by_text(f"{name}: 200")).to_be_visible()
    page.get_by_role("button", name="Send to X-tile").click()
    names = ["Details", "Validate", "Stability", "Adjust", "Is a cut-point needed?", "Compare", "Download"]
    expect(cut_tabs).to_have_text(names)
    cut_tabs.last.click()
    expect(shown(page.get_by_role("button", name="Cut-points (JSON)"))).to_be_visible()
    choose(page, "Score", "the training patients")
    page.get_by_role("button", name="Send to X-tile").click()
    expect(cut_tabs).to_have_text(["Details", "Download"])
    assert page.evaluate(UNLABELLED) == []


@pytest.mark.thorough
def test_a_file_of_100_mb_and_a_screen_of_60000_markers(page, tmp_path):
    _, table = xt.simulated_example(patients=210)
    values = np.random.default_rng(0).random((60_000, 210)).round(6)
    values[123] += table["years"].rank(pct=True).to_numpy() * 2
    genes = pd.DataFrame(values, pd.Index([f"g{row}" for row in range(60_000)], name="gene"), table.index)
    page.get_by_role("tab", name="Screen many markers").click()
    genes.to_parquet(tmp_path / "genes.parquet", compression=None)
    table.to_csv(tmp_path / "clinical.csv")
    assert (tmp_path / "genes.parquet").stat().st_size > 100e6
    drop(page, "Expression file", tmp_path / "genes.parquet")
    expect(page.get_by_role("progressbar", name="Upload")).to_be_visible()
    drop(page, "Clinical file", tmp_path / "clinical.csv")
    expect(page.get_by_text("210 samples and 60,000 features")).to_be_visible()
    choose(page, "Cut-points", "one")
    page.get_by_role("button", name="Screen", exact=True).click()
    expect(page.get_by_role("heading", name="g123 against")).to_be_visible()
    rows = page.locator(".xt-list-body [role=row]")
    assert rows.count() < 50
    page.get_by_role("button", name="Marker", exact=True).click()
    expect(rows.first).to_contain_text("g0")
    page.get_by_role("grid").press("End")
    expect(page.get_by_role("heading", name="g9999 against")).to_be_visible()
    page.get_by_label("Find a marker").fill("G5999")
    expect(rows).to_have_count(11)
    rows.nth(1).click()
    expect(page.get_by_role("heading", name="g59990")).to_be_visible()
    expect(page.get_by_text("in a screen of 60,000 markers: q =")).to_be_visible()
    page.reload()
    expect(page.get_by_role("heading", name="g59990")).to_be_visible()
    expect(page.get_by_text("60,000 of 60,000")).to_be_visible()


def test_the_keyboard_alone_works_and_controls_have_labels(page):
    def tab_to(locator):
        for _ in range(40):
            if locator.evaluate("(control) => control === document.activeElement"):
                return
            page.keyboard.press("Tab")
        pytest.fail(f"Tab never reaches {locator}")

    tab_to(page.get_by_label("Marker", exact=True))
    page.keyboard.type("age")
    expect(page.get_by_role("heading", name="age")).to_be_visible()
    tab_to(page.get_by_role("slider"))
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_text("9%", exact=True)).to_be_visible()
    tab_to(page.get_by_label("More options"))
    page.keyboard.press("Space")
    expect(page.get_by_label("Stratify by")).to_be_visible()
    tab_to(page.locator(".xt-stage"))
    page.keyboard.press("ArrowUp")
    expect(page.get_by_text("42 < age ≤ 50")).to_be_visible()
    assert page.evaluate(UNLABELLED) == []
    tab_to(page.get_by_role("tab", name="Details"))
    for key in ("End", "Enter"):
        page.keyboard.press(key)
    tab_to(page.get_by_role("button", name="Cut-points (JSON)"))
    with page.expect_download() as event:
        page.keyboard.press("Enter")
    assert xt.Division.load(event.value.path()).cuts == (42, 50)


def test_the_answer_and_its_plots_fit_a_laptop_and_the_downloads_are_one_click_away(page):
    page.set_viewport_size({"width": 1280, "height": 720})
    expect(page.get_by_text("This is an example")).to_be_in_viewport()
    for part in (".xt-answer", ".xt-stage", ".xt-outcome", ".xt-run"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    page.get_by_role("button", name="Download…").click()
    report = page.get_by_role("button", name="Report", exact=True)
    expect(report).to_be_focused()
    expect(report).to_be_in_viewport()


def test_the_axes_follow_the_analysis(page):
    def expect_ticks(plot, *texts):
        page.wait_for_timeout(300)  # A stale label would come a frame late.
        assert set(texts) <= set(page.locator(f".xt-{plot} .tick text").all_text_contents())

    page.get_by_role("tab", name="Validate").click()
    page.get_by_role("button", name="Split and validate").click()
    expect(page.get_by_text("Validation P = 0.00013", exact=True)).to_be_visible()
    expect_ticks("outcome", "500", "2,500", "100%")
    choose(page, "Marker", "grade")
    expect(page.get_by_text("I < grade ≤ II")).to_be_visible()
    expect_ticks("histogram", "I", "II", "III", "400")
    expect_ticks("outcome", "500", "2,500", "100%")


def test_the_server_listens_on_loopback_alone_and_needs_its_token(page, address):
    listening = [
        connection.laddr.ip
        for process in psutil.Process().children(recursive=True)
        if "python" in process.name()
        for connection in process.net_connections("tcp")
        if connection.status == psutil.CONN_LISTEN
    ]
    assert set(listening) == {"127.0.0.1"}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert "login" in opener.open(address[0].partition("?")[0]).url
    with pytest.raises(urllib.error.HTTPError, match="403"):
        opener.open(urllib.request.Request(address[0], headers={"Host": "rebound.example"}))


@pytest.mark.thorough
def test_the_live_report_in_the_dark_theme(browser, tmp_path):
    with xtile(
        tmp_path, "serve", Path(__file__).parents[2] / "notebooks/5-live-report.ipynb", "--theme=dark"
    ) as served:
        page = new_page(browser)
        page.goto(served)
        expect(page.get_by_role("heading", name="nodes against")).to_be_visible()
        expect(page.locator(".xt-cut-explorer").first).to_have_css("background-color", "rgb(17, 17, 17)")
        assert page.problems == []
        page.close()

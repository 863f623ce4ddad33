"""Pointing, pinning and uploading on METABRIC for 100 s, through a broken connection."""

import itertools
import random
import time

import pandas as pd
import pytest
from playwright.sync_api import expect

import xtile_widget as xt
from support.driving import choose, download, drop, kernels_of, logged_problems, new_page, point_on, xtile_process
from support.shared_data import shared_table
from tests.browser.panels import check_panels, cuts_under_cursor
from tests.browser.relay import Relay

pytestmark = pytest.mark.thorough

SECONDS_BEFORE_BREAK, SECONDS_IN_ALL = 70, 100
SECONDS_OF_READING = 35


class Visit:
    def __init__(self, page, folder):
        self.page, self.folder = page, folder
        self.explorer = page.locator(".xt-cut-explorer")
        self.table = shared_table("metabric_clinical")[["age", "size_mm", "os_months", "os_event"]].dropna()
        self._random = random.Random(0)
        self._rounds = itertools.count()

    def upload_and_explore(self):
        """Each round has other patients and the other marker, so a panel that stood still would be wrong."""
        number = next(self._rounds)
        table, marker = self.table.iloc[7 * number :], ("age", "size_mm")[number % 2]
        table.to_csv(self.folder / f"round{number}.csv", index=False)
        drop(self.page, "Table", self.folder / f"round{number}.csv")
        expect(self.page.get_by_text(f"round{number}.csv: {len(table):,} rows")).to_be_visible()
        choose(self.page, "Marker", marker)
        self.page.get_by_role("button", name="Explore").click()
        self.analysis = xt.XTile(table, marker, "os_months", "os_event")
        expect(self.explorer.get_by_role("heading", name=marker)).to_be_visible()
        check_panels(self.explorer, self.analysis, *self.analysis.best(cuts=2).cuts)

    def point(self, seconds):
        stage, end = self.explorer.locator(".xt-stage"), time.monotonic() + seconds
        while time.monotonic() < end:
            self.place = point_on(stage, self._random.uniform(0.1, 0.4), self._random.uniform(0.5, 0.9))
            self.page.mouse.move(*self.place, steps=8)
            self.page.wait_for_timeout(100)

    def pin(self):
        self.page.mouse.click(*self.place)
        self.pinned = cuts_under_cursor(self.explorer)
        self.page.mouse.move(0, 0)
        self.check()

    def check(self):
        check_panels(self.explorer, self.analysis, *self.pinned)
        assert cuts_under_cursor(self.explorer) == self.pinned
        boxes = [self.explorer.get_by_label(label, exact=True).first for label in ("Cut at", "and")]
        assert tuple(float(box.input_value()) for box in boxes) == self.pinned

    def work_until(self, end):
        while True:
            self.upload_and_explore()
            self.point(1)
            self.pin()
            self.page.wait_for_timeout(1000 * min(max(end - time.monotonic(), 0), SECONDS_OF_READING))
            if time.monotonic() > end:
                return


def test_every_panel_is_right_after_100_seconds_and_a_broken_connection(browser, tmp_path):
    with xtile_process(tmp_path) as (address, server), Relay(address) as relay:
        page, sockets = new_page(browser, 1280, 1600), []
        page.on("websocket", lambda socket: sockets.append(socket))
        page.goto(relay.address)
        expect(page.get_by_text("Corrected P ≤ 0.0001")).to_be_visible()
        visit, start, kernels = Visit(page, tmp_path), time.monotonic(), kernels_of(server)
        visit.work_until(start + SECONDS_BEFORE_BREAK)
        assert [socket.is_closed() for socket in sockets] == [False, False]
        assert page.problems == []

        # The break comes in the middle of an upload, while the pointer previews another grouping.
        pd.concat([visit.table] * 150).to_csv(tmp_path / "large.csv", index=False)
        visit.point(0.5)
        relay.cut_after(2_500_000)
        drop(page, "Table", tmp_path / "large.csv")
        expect(page.get_by_text("xtile is not answering")).to_be_visible()
        page.mouse.move(0, 0)
        relay.mend()
        expect(page.get_by_text("The upload was interrupted")).to_be_visible()
        visit.check()
        of_the_break = ("net::ERR_", "WebSocket is already in CLOSING or CLOSED state")  # Chromium's own reports.
        assert [problem for problem in page.problems if not any(words in problem for words in of_the_break)] == []
        page.problems.clear()

        visit.work_until(start + SECONDS_IN_ALL)
        page.get_by_role("tab", name="Download").click()
        assert xt.Division.load(download(page, "Cut-points (JSON)")).cuts == visit.pinned
        page.screenshot(path=tmp_path / "end.png")
        assert kernels_of(server) == kernels
        assert page.problems == []
        assert logged_problems(tmp_path) == []
        page.close()

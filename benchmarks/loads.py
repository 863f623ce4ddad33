"""Load the app 100 times, half in new tabs and half by reloading: `python -m benchmarks.loads`.

Run it while the machine is busy, such as beside the tests.
"""

import os
import tempfile
import time

from playwright.sync_api import expect

from support.driving import chromium, new_page, xtile

TABS = 50


def is_whole(page):
    try:
        expect(page.get_by_text("Corrected P ≤ 0.0001")).to_be_visible()
        expect(page.get_by_role("button", name="Best two cut-points")).to_be_visible()
        expect(page.get_by_role("tab", name="Download")).to_be_visible()
        expect(page.locator(".xt-readout")).to_contain_text("21 and 107")
        expect(page.locator(".xt-outcome path.line")).to_have_count(3)
    except AssertionError as error:
        page.problems.append(str(error))
    return not page.problems and "javascript error" not in page.inner_text("body").lower()


if __name__ == "__main__":
    broken = 0
    with chromium() as browser, tempfile.TemporaryDirectory() as folder, xtile(folder) as address:
        for tab in range(TABS):
            page = new_page(browser)
            for kind in ("new tab", "reload"):
                page.problems.clear()
                start = time.monotonic()
                page.goto(address) if kind == "new tab" else page.reload()
                broken += not is_whole(page)
                seconds, load = time.monotonic() - start, os.getloadavg()[0]
                print(f"{kind} {tab + 1}: {seconds:.1f} s, load average {load:.1f}", *page.problems, flush=True)
            page.close()
            page.context.close()
    print(f"{broken} of {2 * TABS} loads were broken.")

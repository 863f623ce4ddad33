"""Install into clean environments outside the checkout and use the product there: `python -m tests.installs`.

The git URL installs the last commit.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

import xtile_widget as xt
from support.driving import (
    chromium,
    download,
    drop,
    logged_problems,
    new_page,
    our_problems,
    run_all_cells,
    serving,
    shown,
    write_notebook,
    xtile,
)

ROOT = Path(__file__).parents[1]
WIDGET = 'import xtile_widget as xt\nxt.XTile(xt.example(), "pgr", "rfstime", "status").widget()'


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def make_read_only(package):
    """Permissions do not stop root, so a file takes the place of each folder that Numba would write to."""
    for folder in {path.parent for path in package.rglob("*.py")}:
        (folder / "__pycache__").touch()


def use_every_page(page, folder):
    """After the first, which is open."""

    def press(name, role="button"):
        shown(page.get_by_role(role, name=name, exact=True)).first.click()

    def see(text):
        expect(shown(page.get_by_text(text)).first).to_be_visible()

    press("Build a risk score", "tab")
    press("Example")
    see("Compare with")
    press("Download", "tab")
    assert xt.RiskScore.load(download(page, "Score (JSON)")).coefficients
    assert download(page, "Report (Word)").read_bytes().startswith(b"PK")

    press("Screen many markers", "tab")
    press("Simulated example")
    press("Screen")
    see("markers with q < 0.05")

    press("Find a gene signature", "tab")
    press("Simulated example")
    press("Discover")
    see("Nested AUC")
    press("Download", "tab")
    signature = shutil.copy(download(page, "Signature (JSON)"), folder / "signature.json")

    press("Test a saved signature", "tab")
    expression, table = xt.simulated_example(seed=1)
    table.join(expression).to_csv(folder / "second.csv")
    drop(page, "Signature file", signature)
    drop(page, "Clinical file", folder / "second.csv")
    press("Validate")
    see("beats random genes")


def check(browser, folder, source, pandas):
    python = folder / "env/bin/python"
    run(sys.executable, "-m", "venv", folder / "env")
    run(python, "-m", "pip", "install", "--quiet", "--no-compile", "--prefer-binary", source, f"pandas=={pandas}.*")
    make_read_only(next(folder.glob("env/lib/*/site-packages/xtile_widget")))
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")

    xt.example().to_csv(folder / "cohort.csv", index=False)
    command = "cut cohort.csv --marker pgr --time rfstime --event status --adjust age --report report.html --json"
    assert json.loads(run(folder / "env/bin/xtile", *command.split(), cwd=folder))["cuts"] == [21, 107]
    assert list(folder.glob("cache/numba/**/*.nbi"))

    def see_explorer(address, is_notebook=False, then=None):
        page = new_page(browser)
        page.goto(address)
        if is_notebook:
            run_all_cells(page)
        expect(page.get_by_text("Corrected P ≤ 0.0001")).to_be_visible()
        expect(page.locator(".xt-outcome path.line")).to_have_count(3)
        if then:
            then(page, folder)
        assert our_problems(page) == [], page.problems
        page.close()

    with xtile(folder, python=python) as address:
        see_explorer(address, then=use_every_page)
        assert logged_problems(folder) == []
    run(python, "-m", "pip", "install", "--quiet", "--no-compile", "jupyterlab", "notebook")
    for front_end in ("voila", "lab", "notebook"):
        write_notebook(folder / "widget.ipynb", WIDGET)
        with serving(front_end, folder, python) as address_of:
            see_explorer(address_of("widget.ipynb"), front_end != "voila")
    print(f"{source} works with pandas {pandas}.", flush=True)


if __name__ == "__main__":
    with chromium() as browser, tempfile.TemporaryDirectory() as root:
        tools = Path(root) / "tools"
        tools.mkdir()
        (tools / "git").symlink_to(run("sh", "-c", "command -v git").strip())
        os.environ["PATH"] = str(tools)  # No Node.
        os.environ.pop("PYTHONPATH", None)
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", root, ROOT)
        for source, pandas in ((next(Path(root).glob("*.whl")), 2), (f"git+{ROOT.as_uri()}", 3)):
            check(browser, Path(tempfile.mkdtemp(dir=root)), source, pandas)

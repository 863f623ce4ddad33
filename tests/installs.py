"""Install into clean environments outside the checkout and use the product there: `python -m tests.installs`.

The git URL installs the last commit.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

import xtile_widget as xt
from support.driving import chromium, new_page, our_problems, run_all_cells, serving, write_notebook, xtile

ROOT = Path(__file__).parents[1]
WIDGET = 'import xtile_widget as xt\nxt.XTile(xt.example(), "pgr", "rfstime", "status").widget()'


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def make_read_only(package):
    """Permissions do not stop root, so a file takes the place of each folder that Numba would write to."""
    for folder in {path.parent for path in package.rglob("*.py")}:
        (folder / "__pycache__").touch()


def check(browser, folder, source, pandas):
    python = folder / "env/bin/python"
    run(sys.executable, "-m", "venv", folder / "env")
    run(python, "-m", "pip", "install", "--quiet", "--no-compile", source, f"pandas=={pandas}.*")
    make_read_only(next(folder.glob("env/lib/*/site-packages/xtile_widget")))
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")

    xt.example().to_csv(folder / "cohort.csv", index=False)
    command = "cut cohort.csv --marker pgr --time rfstime --event status --adjust age --report report.html --json"
    assert json.loads(run(folder / "env/bin/xtile", *command.split(), cwd=folder))["cuts"] == [21, 107]
    assert list(folder.glob("cache/numba/**/*.nbi"))

    def see_explorer(address, is_notebook=False):
        page = new_page(browser)
        page.goto(address)
        if is_notebook:
            run_all_cells(page)
        expect(page.get_by_text("Corrected P ≤ 0.0001")).to_be_visible()
        expect(page.locator(".xt-outcome path.line")).to_have_count(3)
        assert our_problems(page) == [], page.problems
        page.close()

    with xtile(folder, python=python) as address:
        see_explorer(address)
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

"""What the state machines of all pages share.

A machine uses a page's controls and files in any order. After each step it reads the controls as a user would, asks
the Python API for the same analysis, and compares that result with the screen and with the downloads.
"""

from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

import xtile_widget as xt
from tests.widgets.using import downloaded, is_shown, text_of
from xtile_widget.widgets.app.app import App
from xtile_widget.widgets.common.parts import Alert

UNREADABLE = "photo.png"
VISITS = 12
is_on_show = precondition(lambda visit: is_shown(visit.page))
mostly = st.sampled_from([True, True, False])


def add_file(picker, name):
    picker.read(name, Path(name).read_bytes())
    picker.task.wait()


def add_cohort(files, seed):
    add_file(files.expression, f"genes{seed}.csv")
    add_file(files.clinical, f"clinical{seed}.csv")


def read_cohort(files):
    return xt.read_expression(files.expression.name), xt.read_table(files.clinical.name, id="sample")


def site_rule(form):
    return form.rows.rules.lines[0]


def choose_sites(form, sites):
    site_rule(form).column.chosen = "site" if sites else None
    site_rule(form).values.tick(sites)


def chosen_sites(form):
    line = site_rule(form)
    return [] if line.column.chosen is None else [("site", "=", line.values.chosen)]


class Visit(RuleBasedStateMachine):
    """A subclass names its page, and implements the methods that raise `NotImplementedError`."""

    page_name: str
    comparisons = 0

    def __init__(self):
        super().__init__()
        self.app = App()
        self.start()
        self.press()

    @property
    def page(self):
        return getattr(self.app, self.page_name)

    def start(self):
        """Add the first files, and make the first choices."""
        raise NotImplementedError

    def pickers(self):
        """The page's own file pickers, in the order in which they appear."""
        raise NotImplementedError

    def choices(self):
        """What the form shows."""
        raise NotImplementedError

    def expected(self):
        """The result that Python gives for the files and the choices on the screen."""
        raise NotImplementedError

    def check_screen(self, expected):
        raise NotImplementedError

    def check_downloads(self, expected):
        raise NotImplementedError

    def export(self):
        return self.page.explorer.export

    def headline(self):
        return text_of(self.page.explorer.heading.value)

    def has_its_files(self):
        return all(picker.is_empty or picker.table is not None for picker in self.pickers())

    def settle(self, then_press=False):
        self.app.wait()
        if then_press:
            self.press()

    @rule()
    def press(self):
        """The button changes no choice, and gives a result exactly when Python does."""
        before = self.choices()
        self.page.run()
        self.app.wait()
        assert self.choices() == before
        assert is_shown(self.page) != bool(self.page.task.alert.value)
        if not is_shown(self.page) and self.page.request is not None:
            with pytest.raises(xt.InputError):
                self.expected()

    @rule(data=st.data())
    def add_an_unreadable_file_and_go_back(self, data):
        tables = self.pickers()[:2]  # A third file has gene symbols, on which no number depends.
        picker = data.draw(st.sampled_from([each for each in tables if each.table is not None]))
        was_shown, before = is_shown(self.page), self.choices()
        add_file(picker, UNREADABLE)
        self.settle(then_press=True)
        assert not is_shown(self.page)
        picker._back.click()
        self.settle()
        assert (is_shown(self.page), self.choices()) == (was_shown, before)
        assert (self.page.task.alert.value, picker.task.alert.value) == ("", "")

    @rule()
    def open_a_file_that_is_not_saved_work(self):
        self.app.tabs.selected_index = self.app.page_names.index(self.page_name)
        self.app._open_work("cuts.json", xt.XTile(xt.example(), "pgr", "rfstime", "status").best().to_json().encode())
        alert = self.page.task.alert
        assert "Cut one marker" in alert.value
        alert.children[1].click()
        assert not alert.value

    @is_on_show
    @rule()
    def save_and_reopen(self):
        names, before = [picker.name for picker in self.pickers()], (self.choices(), self.headline())
        work = downloaded(self.export(), "Save work")
        self.app.close()
        self.app = App()
        self.app._open_work("work.json", work)
        for picker, name in zip(self.pickers(), names, strict=False):
            if name:
                add_file(picker, name)
        self.settle()
        assert is_shown(self.page), self.errors()
        self.after_reopening()
        assert (self.choices(), self.headline()) == before

    def after_reopening(self):
        """Add any further files that the saved work used."""

    @is_on_show
    @rule()
    def download(self):
        self.check_downloads(self.expected())

    @invariant()
    def the_screen_describes_the_request(self):
        assert not any("went wrong" in error for error in self.errors())
        if is_shown(self.page):
            assert self.has_its_files()
            assert not self.page.task.alert.value
            self.check_screen(self.expected())
            type(self).comparisons += 1

    def errors(self):
        return [text_of(part.value) for part in self.app._walk(nested=True) if isinstance(part, Alert) and part.value]

    def teardown(self):
        self.app.close()


def run_visits(machine, files):
    """Run in the present folder, where the scripts that the page writes can read the `files`."""
    for name, table in files.items():
        table.to_csv(name, index=table.index.name is not None)
    Path(UNREADABLE).write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0")
    options = {"suppress_health_check": list(HealthCheck), "phases": [Phase.generate]}
    run_state_machine_as_test(machine, settings=settings(max_examples=VISITS + 1, stateful_step_count=30, **options))
    assert machine.comparisons > 5 * VISITS

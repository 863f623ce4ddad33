import json

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import rule

import xtile_widget as xt
from tests.widgets.any_sequence.cohorts import expression_files, symbol_file
from tests.widgets.any_sequence.visit import (
    Visit,
    add_cohort,
    add_file,
    choose_sites,
    chosen_sites,
    is_on_show,
    mostly,
    read_cohort,
    run_visits,
)
from tests.widgets.using import downloaded, is_shown, run_script, shown_code, text_of

FILES = expression_files(0, 1, 2, 3) | {"symbols.csv": symbol_file()}
OUTCOME = {"time": "years", "event": "relapse", "progress": False}

EDITS = {
    "one cut-point": lambda page: setattr(page.cuts, "value", 1),
    "two cut-points": lambda page: setattr(page.cuts, "value", 2),
    "all sites": lambda page: choose_sites(page.form, []),
    "two sites": lambda page: choose_sites(page.form, [0, 1]),
    "first files": lambda page: add_cohort(page.files, 0),
    "other files": lambda page: add_cohort(page.files, 1),
    "symbols": lambda page: add_file(page.files.symbols.file, "symbols.csv"),
    "no symbols": lambda page: page.files.symbols.file.remove(),
}
REPLICATION_EDITS = {
    "second files": lambda page: add_cohort(page.files, 2),
    "other second files": lambda page: add_cohort(page.files, 3),
    "no second clinical file": lambda page: page.files.clinical.remove(),
    "the top three": lambda page: setattr(page.fields["top"], "value", "3"),
    "the top five": lambda page: setattr(page.fields["top"], "value", "5"),
}


class ScreenVisit(Visit):
    page_name = "screen"

    @property
    def replication(self):
        return self.page.explorer.replication

    def start(self):
        self._screens = {}
        add_cohort(self.page.files, 0)

    def pickers(self):
        return self.page.files.pickers

    def choices(self):
        return {"cuts": self.page.cuts.value, "where": chosen_sites(self.page.form)}

    def expected(self):
        symbols = self.page.files.symbols.file.name
        key = repr(([picker.name for picker in self.pickers()], self.choices()))
        if key not in self._screens:
            options = self.choices() | ({"symbols": xt.read_symbols(symbols)} if symbols else {})
            self._screens[key] = xt.screen(*read_cohort(self.page.files), **OUTCOME, **options)
        return self._screens[key]

    def expected_replication(self, hits):
        page = self.replication
        top = int(page.fields["top"].value) if page.fields["top"].value else None
        return hits.replicate(*read_cohort(page.files), where=chosen_sites(page.form), top=top, **OUTCOME)

    @rule(edit=st.sampled_from(list(EDITS)), then_press=mostly)
    def edit_the_form(self, edit, then_press):
        EDITS[edit](self.page)
        self.settle(then_press)

    @is_on_show
    @rule(marker=st.sampled_from(["G1", "G7", "G20"]))
    def open_a_marker(self, marker):
        self.page.explorer.marker = marker
        self.settle()

    @is_on_show
    @rule(edit=st.sampled_from(list(REPLICATION_EDITS)), then_press=mostly)
    def replicate(self, edit, then_press):
        if self.replication.files.clinical.is_empty:
            add_cohort(self.replication.files, 2)
        REPLICATION_EDITS[edit](self.replication)
        self.settle()
        if then_press:
            self.replication.run()
            self.settle()
            assert is_shown(self.replication) != bool(self.replication.task.alert.value)

    @is_on_show
    @rule()
    def save_and_reopen(self):
        page = self.replication
        self._second = [picker.name for picker in page.files.pickers[:2]] if is_shown(page) else []
        self._result = page.heading.value
        Visit.save_and_reopen(self)

    def headline(self):
        return self.page.explorer.heading.value.partition("</h2>")[0], self.page.explorer.marker

    def after_reopening(self):
        logged = self.page.explorer.heading.value.count("In the log")
        for picker, name in zip(self.replication.files.pickers, self._second, strict=False):
            add_file(picker, name)
        self.settle()
        assert self.page.explorer.heading.value.count("In the log") == logged
        if self._second:
            assert is_shown(self.replication)
            assert self.replication.heading.value == self._result

    def check_screen(self, hits):
        explorer = self.page.explorer
        assert explorer.screen.table["p"].equals(hits["p"])
        first = json.loads(explorer.list.table["cells"])[0][0]
        assert hits.index[0] in first
        assert ("SYMBOL" in first) != self.page.files.symbols.file.is_empty
        assert explorer.slot.explorer.cuts == hits.at[explorer.marker, "cuts"]
        assert self.page.files.clinical.name in explorer.slot.explorer.heading.value
        if is_shown(self.replication):
            assert self.expected_replication(hits).sentences()[0] in text_of(self.replication.heading.value)

    def check_downloads(self, hits):
        table = xt.read_table(downloaded(self.export(), "All markers (CSV)"))
        assert table["q"].tolist() == pytest.approx(hits["q"].tolist())
        assert run_script(shown_code(self.export()))["hits"]["p"].equals(hits["p"])
        if is_shown(self.replication):
            table = xt.read_table(downloaded(self.replication.export, "Replication (CSV)"))
            assert table["p"].tolist() == pytest.approx(self.expected_replication(hits).table["p"].tolist())


@pytest.mark.thorough
def test_the_screen_and_the_downloads_describe_the_request():
    run_visits(ScreenVisit, FILES)

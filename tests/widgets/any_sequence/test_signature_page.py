import re

import numpy as np
import pytest
from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule

import xtile_widget as xt
from support.signature_cohorts import QUICK
from tests.widgets.any_sequence.cohorts import expression_files, symbol_file
from tests.widgets.any_sequence.visit import (
    Visit,
    add_cohort,
    add_file,
    choose_sites,
    chosen_sites,
    mostly,
    read_cohort,
    run_visits,
)
from tests.widgets.using import downloaded, is_shown, run_script, shown_code, text_of

FILES = expression_files(0, 1, 2, 3) | {"symbols.csv": symbol_file()}
OUTCOME = {"time": "years", "event": "relapse"}
has_a_signature = precondition(lambda visit: is_shown(visit.page) and visit.page.explorer.signature is not None)

EDITS = {
    "any number of genes": lambda page: setattr(page.form.settings["max_genes"], "value", ""),
    "six genes": lambda page: setattr(page.form.settings["max_genes"], "value", "6"),
    "all sites": lambda page: choose_sites(page.form, []),
    "two sites": lambda page: choose_sites(page.form, [0, 1]),
    "first files": lambda page: add_cohort(page.files, 0),
    "other files": lambda page: add_cohort(page.files, 1),
    "symbols": lambda page: add_file(page.files.symbols.file, "symbols.csv"),
    "no symbols": lambda page: page.files.symbols.file.remove(),
}
VALIDATION_EDITS = {
    "second files": lambda page: add_cohort(page.files, 2),
    "other second files": lambda page: add_cohort(page.files, 3),
    "no second expression file": lambda page: page.files.expression.remove(),
    "added value": lambda page: setattr(page.form.fields["clinical"], "chosen", ["size"]),
    "no added value": lambda page: setattr(page.form.fields["clinical"], "chosen", []),
}


class SignatureVisit(Visit):
    page_name = "signature"

    @property
    def explorer(self):
        return self.page.explorer

    def start(self):
        self._discoveries = {}
        add_cohort(self.page.files, 0)
        for name, text in (("repeats", "1"), ("permutations", "19"), ("folds", "3")):
            self.page.form.settings[name].value = text

    def pickers(self):
        return self.page.files.pickers

    def choices(self):
        most = self.page.form.settings["max_genes"].value
        return {"max_genes": int(most) if most else None, "where": chosen_sites(self.page.form)}

    def expected(self):
        key = repr(([picker.name for picker in self.pickers()[:2]], self.choices()))
        if key not in self._discoveries:
            options = OUTCOME | QUICK | self.choices()
            self._discoveries[key] = xt.discover(*read_cohort(self.page.files), folds=3, **options)
        symbols = self.page.files.symbols.file.name
        return self._discoveries[key].with_symbols(xt.read_symbols(symbols) if symbols else None)

    def expected_validation(self, found):
        page = self.explorer.validation
        options = {"clinical": page.form.fields["clinical"].chosen, "random_sets": 19, "progress": False}
        return found.validate(*read_cohort(page.files), cell=self.explorer.cell, **OUTCOME, **options)

    @rule(edit=st.sampled_from(list(EDITS)), then_press=mostly)
    def edit_the_form(self, edit, then_press):
        EDITS[edit](self.page)
        self.settle(then_press)

    @has_a_signature
    @rule(data=st.data())
    def pin(self, data):
        cells = np.argwhere(self.explorer.found.grid.sizes > 0).tolist()
        self.explorer.cell = tuple(data.draw(st.sampled_from(cells)))
        self.settle()

    @has_a_signature
    @rule(edit=st.sampled_from(list(VALIDATION_EDITS)), then_press=mostly)
    def validate(self, edit, then_press):
        page = self.explorer.validation
        if page.files.clinical.is_empty:
            add_cohort(page.files, 2)
        page.form.settings["random_sets"].value = "19"
        VALIDATION_EDITS[edit](page)
        self.settle()
        if then_press:
            page.run()
            self.settle()
            assert is_shown(page) != bool(page.task.alert.value)

    @has_a_signature
    @rule(patients=st.sampled_from([0, 1]))
    def cut_the_score(self, patients):
        page = self.explorer.bridge
        self.explorer.tabs.selected_index = 0
        self.explorer.tabs.selected_index = self.explorer.tabs.children.index(page)
        page.patients.index = patients
        page.run()
        self.settle()
        assert is_shown(page) == (patients == 0 or is_shown(self.explorer.validation))

    @has_a_signature
    @rule()
    def save_and_reopen(self):
        page = self.explorer.validation
        self._second = [picker.name for picker in page.files.pickers[:2]] if is_shown(page) else []
        self._result, self._logged = page.heading.value, len(list(self.explorer.found.log))
        Visit.save_and_reopen(self)

    def headline(self):
        return self.explorer.heading.value.partition("</h2>")[0], self.explorer.cell

    def after_reopening(self):
        page = self.explorer.validation
        for picker, name in zip(page.files.pickers, self._second, strict=False):
            add_file(picker, name)
        self.settle()
        assert len(list(self.explorer.found.log)) == self._logged
        if self._second:
            assert is_shown(page)
            assert page.heading.value == self._result

    def check_screen(self, found):
        explorer = self.explorer
        assert self.page.files.clinical.name in explorer.heading.value
        assert f"{found.nested:.2f} (SE {found.nested_se:.2f})" in explorer.heading.value
        if found.signature is None:
            assert explorer.tabs.titles == ("Details", "Download")
            return
        signature = found.signature_at(explorer.cell)
        assert re.findall(r'"row">[^<]*?(G\d+)\)?<', explorer.view.table.value) == signature.genes
        assert ("SYMBOL" in explorer.view.table.value) != self.page.files.symbols.file.is_empty
        if is_shown(explorer.validation):
            headline = self.expected_validation(found).headline.removesuffix(".")
            assert headline in text_of(explorer.validation.heading.value)
        if is_shown(explorer.bridge):
            is_training = explorer.bridge.patients.index == 0
            patients = read_cohort(self.page.files)[1] if is_training else self.expected_validation(found)
            analysis = found.xtile(patients, cell=explorer.cell)
            assert explorer.bridge.explorer.division.statistic == analysis.best().statistic

    def check_downloads(self, found):
        export, cell = self.export(), self.explorer.cell
        assert f"{found.nested:.2f} (SE {found.nested_se:.2f})" in text_of(downloaded(export, "Report").decode())
        assert run_script(shown_code(export))["found"].nested == found.nested
        if found.signature is not None:
            assert downloaded(export, "Signature (JSON)").decode() == found.signature_at(cell).to_json()
            assert xt.read_table(downloaded(export, "Genes (CSV)"))["gene"].tolist() == found.signature_at(cell).genes
        if found.signature is not None and is_shown(page := self.explorer.validation):
            report = text_of(downloaded(page.export, "Validation report").decode())
            assert self.expected_validation(found).headline in report


@pytest.mark.thorough
def test_the_screen_and_the_downloads_describe_the_request():
    run_visits(SignatureVisit, FILES)

from pathlib import Path

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import rule

import xtile_widget as xt
from support.signature_cohorts import QUICK
from tests.widgets.any_sequence.cohorts import expression_files
from tests.widgets.any_sequence.visit import (
    Visit,
    add_cohort,
    choose_sites,
    chosen_sites,
    mostly,
    read_cohort,
    run_visits,
)
from tests.widgets.using import downloaded, run_script, shown_code, text_of

FILES = expression_files(0, 1, 2, 3)
OUTCOME = {"time": "years", "event": "relapse"}


def add_signature(page, name):
    page.signature.read(name, Path(name).read_bytes())


EDITS = {
    "first signature": lambda page: add_signature(page, "signature0.json"),
    "other signature": lambda page: add_signature(page, "signature1.json"),
    "not a signature": lambda page: page.signature.read("other.json", b"{}"),
    "the first signature's training files": lambda page: add_cohort(page.files, 0),
    "new files": lambda page: add_cohort(page.files, 2),
    "other new files": lambda page: add_cohort(page.files, 3),
    "all sites": lambda page: choose_sites(page.form, []),
    "two sites": lambda page: choose_sites(page.form, [0, 1]),
    "added value": lambda page: setattr(page.form.fields["clinical"], "chosen", ["size"]),
    "no added value": lambda page: setattr(page.form.fields["clinical"], "chosen", []),
}


class ValidationVisit(Visit):
    page_name = "validation"

    def start(self):
        add_signature(self.page, "signature0.json")
        add_cohort(self.page.files, 2)
        self.page.form.settings["random_sets"].value = "19"

    def pickers(self):
        return self.page.files.pickers

    def export(self):
        return self.page.export

    def headline(self):
        return text_of(self.page.heading.value)

    def choices(self):
        return {"clinical": self.page.form.fields["clinical"].chosen, "where": chosen_sites(self.page.form)}

    def expected(self):
        options = OUTCOME | self.choices() | {"random_sets": 19, "progress": False}
        return xt.signatures.validate(self.page.signature.value, *read_cohort(self.page.files), **options)

    @rule(edit=st.sampled_from(list(EDITS)), then_press=mostly)
    def edit_the_form(self, edit, then_press):
        EDITS[edit](self.page)
        self.settle(then_press)

    def check_screen(self, expected):
        assert expected.headline.removesuffix(".") in self.headline()
        assert self.page.files.clinical.name in self.page.answer.result.value

    def check_downloads(self, expected):
        export = self.export()
        assert expected.headline in text_of(downloaded(export, "Validation report").decode())
        scores = xt.read_table(downloaded(export, "Scores (CSV)"))[expected.scores.name]
        assert sorted(scores) == pytest.approx(sorted(expected.scores))
        names = run_script(shown_code(export), genes=self.page.signature.value)
        assert names["checked"].headline == expected.headline


@pytest.mark.thorough
def test_the_screen_and_the_downloads_describe_the_request():
    for seed in (0, 1):
        found = xt.discover(FILES[f"genes{seed}.csv"], FILES[f"clinical{seed}.csv"], folds=3, **OUTCOME, **QUICK)
        found.signature.save(f"signature{seed}.json")
    run_visits(ValidationVisit, FILES)

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import invariant, rule

import xtile_widget as xt
from tests.widgets.any_sequence.cohorts import patients
from tests.widgets.any_sequence.visit import (
    Visit,
    add_file,
    choose_sites,
    chosen_sites,
    is_on_show,
    mostly,
    run_visits,
)
from tests.widgets.using import downloaded, is_shown, run_script, shown_code, text_of

FILES = {f"cohort{seed}.csv": patients(seed) for seed in range(4)}


def validate_on(page, way, name=None):
    page.form.split.way.value = way
    if name:
        add_file(page.form.split.second, name)


EDITS = {
    "one marker": lambda page: setattr(page.form.markers.lines[1].column, "chosen", None),
    "two markers": lambda page: setattr(page.form.markers.lines[1].column, "chosen", "y"),
    "one cut-point": lambda page: page.form.markers.lines[0].cut_points.fill(1),
    "two cut-points": lambda page: page.form.markers.lines[0].cut_points.fill(2),
    "prespecified": lambda page: page.form.markers.lines[0].cut_points.fill("fixed", (0.5,)),
    "months": lambda page: setattr(page.form.follow_up.time, "chosen", "months"),
    "other months": lambda page: setattr(page.form.follow_up.time, "chosen", "other_months"),
    "all sites": lambda page: choose_sites(page.form, []),
    "two sites": lambda page: choose_sites(page.form, [0, 1]),
    "a random split": lambda page: validate_on(page, "random"),
    "no validation": lambda page: validate_on(page, "none"),
    "a second file": lambda page: validate_on(page, "file", "cohort2.csv"),
    "another second file": lambda page: validate_on(page, "file", "cohort3.csv"),
    "no second file": lambda page: page.form.split.second.remove(),
    "first file": lambda page: add_file(page.picker, "cohort0.csv"),
    "another first file": lambda page: add_file(page.picker, "cohort1.csv"),
}


class StudyVisit(Visit):
    page_name = "study"

    def start(self):
        self._table, self._studies = None, 0
        add_file(self.page.picker, "cohort0.csv")
        form = self.page.form
        form.markers.lines[0].column.chosen, form.follow_up.time.chosen = "x", "months"
        form.fields["permutations"].value, form.risk_cuts.value = "19", 1

    def pickers(self):
        split = self.page.form.split
        return [self.page.picker, *([split.second] if split.way.value == "file" else [])]

    def choices(self):
        form = self.page.form
        rules = {line.column.chosen: line.cut_points for line in form.markers.used}
        return {
            "markers": list(rules),
            "cuts": {name: each.rule.value for name, each in rules.items() if not each.is_typed},
            "fixed": {name: float(each.cuts.value) for name, each in rules.items() if each.is_typed},
            "time": form.follow_up.time.chosen,
            "time_unit": form.follow_up.unit.value or None,
            "event": form.follow_up.event.chosen,
            "where": chosen_sites(form),
            "ratio": float(form.split.percent.value) / 100 if form.split.way.value == "random" else None,
            "risk_cuts": form.risk_cuts.value,
            "permutations": int(form.fields["permutations"].value),
        }

    def expected(self):
        table, *second = (xt.read_table(picker.name) for picker in self.pickers())
        return xt.study(table, validation=second[0] if second else None, **self.choices(), progress=False)

    @rule(edit=st.sampled_from(list(EDITS)), then_press=mostly)
    def edit_the_form(self, edit, then_press):
        EDITS[edit](self.page)
        self.settle(then_press)

    @is_on_show
    @rule()
    def open_a_marker(self):
        self.page.explorer.markers.open_marker("x")
        self.settle()
        assert self.page.explorer.markers.slot.explorer.cuts == self.expected().cuts["x"]

    @invariant()
    def no_study_of_a_table_is_forgotten(self):
        if is_shown(self.page):
            before = self._studies if self._table is self.page.table else 0
            self._table, self._studies = self.page.table, self.page.explorer.study.count_analyses()["studies"]
            assert self._studies >= before

    def check_screen(self, expected):
        assert expected.test.headline in self.headline()
        assert expected.subject in self.headline()
        assert self.page.explorer.study.risk_score.coefficients == expected.risk_score.coefficients

    def check_downloads(self, expected):
        export = self.export()
        assert expected.test.headline in text_of(downloaded(export, "Report").decode())
        assert xt.RiskScore.load(downloaded(export, "Score (JSON)")) == expected.risk_score
        groups = xt.read_table(downloaded(export, "Table with groups (CSV)"))["risk_group"]
        assert groups.value_counts().to_dict() == expected.groups()["risk_group"].value_counts().to_dict()
        assert run_script(shown_code(export))["study"].p == expected.p


@pytest.mark.thorough
def test_the_screen_and_the_downloads_describe_the_request():
    run_visits(StudyVisit, FILES)

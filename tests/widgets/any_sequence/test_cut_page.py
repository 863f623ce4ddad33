import contextlib
import io
import json
import re

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import rule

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
from tests.widgets.using import downloaded, shown_code, text_of

FILES = {f"cohort{seed}.csv": patients(seed) for seed in range(4)}


def cuts_text(page):
    return page.cut_points.cuts.value if page.cut_points.is_typed else ""


def derive_the_marker(page, formula):
    page.form.sheet.edit("formula", "z" if page.form.sheet.stated.derive else None, f"z = {formula}")
    page.marker.chosen = "z"


EDITS = {
    "mean of two": lambda page: derive_the_marker(page, "(x + y) / 2"),
    "greater of two": lambda page: derive_the_marker(page, "max(x, y)"),
    "label": lambda page: page.form.sheet.edit("label", "x", "Albumin"),
    "some missing": lambda page: page.form.sheet.edit("missing", "x", ">=0.95"),
    "none missing": lambda page: page.form.sheet.edit("missing", "x", ""),
    "marker x": lambda page: setattr(page.marker, "chosen", "x"),
    "marker y": lambda page: setattr(page.marker, "chosen", "y"),
    "months": lambda page: setattr(page.form.follow_up.time, "chosen", "months"),
    "other months": lambda page: setattr(page.form.follow_up.time, "chosen", "other_months"),
    "all follow-up": lambda page: setattr(page.form.fields["max_time"], "value", ""),
    "short follow-up": lambda page: setattr(page.form.fields["max_time"], "value", "1"),
    "all sites": lambda page: choose_sites(page.form, []),
    "two sites": lambda page: choose_sites(page.form, [0, 1]),
    "small groups": lambda page: setattr(page.form.limits.min_group, "value", 0.1),
    "large groups": lambda page: setattr(page.form.limits.min_group, "value", 0.2),
    "one cut-point": lambda page: page.cut_points.fill(1),
    "two cut-points": lambda page: page.cut_points.fill(2),
    "prespecified": lambda page: page.cut_points.fill("fixed", (0.5,)),
    "two prespecified": lambda page: page.cut_points.fill("fixed", (0.3, 0.7)),
    "prespecified out of range": lambda page: page.cut_points.fill("fixed", (99,)),
    "first file": lambda page: add_file(page.picker, "cohort0.csv"),
    "second file": lambda page: add_file(page.picker, "cohort1.csv"),
}


class CutVisit(Visit):
    page_name = "cut"

    @property
    def tabs(self):
        return self.page.explorer.tabs

    def start(self):
        add_file(self.page.picker, "cohort0.csv")
        self.page.marker.chosen, self.page.form.follow_up.time.chosen = "x", "months"

    def pickers(self):
        return [self.page.picker]

    def export(self):
        return self.tabs.export

    def headline(self):
        return self.page.explorer.view.answer.value, self.page.explorer.view.summary.value

    def choices(self):
        page, form = self.page, self.page.form
        options = {"where": chosen_sites(form), "min_group": form.limits.min_group.value}
        options["max_time"] = float(form.fields["max_time"].value) if form.fields["max_time"].value else None
        options |= {name: getattr(form.sheet.stated, name) for name in ("derive", "labels", "missing")}
        columns = page.marker.chosen, form.follow_up.time.chosen, form.follow_up.event.chosen
        return columns, options, page.cut_points.rule.value, cuts_text(page)

    def expected(self):
        """The analysis, and the cut-points or the validation that the screen should show."""
        columns, options, cut_rule, text = self.choices()
        analysis = xt.XTile(xt.read_table(self.page.picker.name), *columns, **options)
        values = [float(each) for each in text.split(";") if each]
        make = {"fixed": analysis.prespecified, "chosen": analysis.at}
        division = make[cut_rule](*values) if values else analysis.best(cut_rule)
        explorer = self.page.explorer
        if not self.page.is_current or explorer.selection.validation is None:
            return analysis, division
        if explorer.selection.validation.tested.cohort.prepared.whole is explorer.analysis.table:
            cuts = division if cut_rule == "fixed" else len(division.cuts)
            return analysis, analysis.validate(cuts=cuts, ratio=self.tabs.validation.ratio.chosen)
        return analysis, analysis.validate(xt.read_table(self.tabs.validation.picker.name), division)

    @rule(edit=st.sampled_from(list(EDITS)), then_press=mostly)
    def edit_the_form(self, edit, then_press):
        EDITS[edit](self.page)
        self.settle(then_press)

    @rule(name=st.sampled_from(["cohort0.csv", "cohort1.csv"]))
    def replace_the_file_during_a_run(self, name):
        self.page.run()
        add_file(self.page.picker, name)
        self.settle()
        assert not self.page.is_current

    @is_on_show
    @rule(low=st.integers(25, 45), high=st.sampled_from([None, 70, 85]))
    def pin(self, low, high):
        self.page.explorer.view.canvas.pinned = [low, high or low]
        self.settle()

    @is_on_show
    @rule(cuts=st.sampled_from([1, 2]))
    def pin_the_best(self, cuts):
        self.page.explorer.best_buttons[cuts].click()
        self.settle()

    @is_on_show
    @rule(time=st.sampled_from(["0.5", "1"]))
    def choose_the_time_and_explore_again(self, time):
        self.page.explorer.view.horizon.value = time
        EDITS["two sites" if not chosen_sites(self.page.form) else "all sites"](self.page)
        self.press()
        assert self.page.explorer.view.horizon.value == time

    @is_on_show
    @rule(ratio=st.sampled_from([None, 2 / 3]), then_split=mostly)
    def split(self, ratio, then_split):
        self.tabs.validation.ratio.chosen = ratio
        if then_split:
            self.tabs.validation.run()
        self.settle()

    @is_on_show
    @rule(name=st.sampled_from(["cohort2.csv", "cohort3.csv", None]))
    def change_the_second_cohort(self, name):
        picker = self.tabs.validation.picker
        add_file(picker, name) if name else picker.remove()
        self.settle()

    @is_on_show
    @rule()
    def return_to_the_whole_cohort(self):
        self.page.explorer.show_validation(None)
        self.settle()
        assert self.page.explorer.selection.validation is None

    @is_on_show
    @rule(tab=st.sampled_from(["stability", "continuous", "adjust"]))
    def use_a_tab(self, tab):
        self.tabs.adjust.covariates.value = [] if chosen_sites(self.page.form) else ["site"]
        getattr(self.tabs, tab).run()
        self.settle()

    @is_on_show
    @rule()
    def save_and_reopen(self):
        validation, picker = self.page.explorer.selection.validation, self.tabs.validation.picker
        self._second = picker.name if validation and validation.tested.cohort.prepared.whole is picker.table else None
        self._validations = self.page.explorer.analysis.count_analyses()["validations"]
        Visit.save_and_reopen(self)

    def after_reopening(self):
        if self._second:
            add_file(self.tabs.validation.picker, self._second)
            self.settle()
            assert self._second not in "".join(self.page.explorer.analysis.unrepeated_sentences())
        assert self.page.explorer.analysis.count_analyses()["validations"] == self._validations

    def check_screen(self, expected):
        analysis, cuts = expected
        explorer, is_validation = self.page.explorer, not isinstance(cuts, xt.Division)
        division = cuts.validation if is_validation else cuts
        answer, summary = map(text_of, self.headline())
        assert analysis.subject in text_of(explorer.heading.value)
        assert (explorer.division.cuts, explorer.division.sizes) == (division.cuts, division.sizes)
        assert all(group.rule in summary for group in division.groups)
        if is_validation:
            assert cuts.headline in answer
        elif "Corrected P > 0.05" in answer:
            assert analysis.test(cuts, progress=False).p > 0.05
        elif "No corrected P" not in answer:
            assert re.search(r"P [=≤] [\d.e-]*\d", repr(analysis.test(cuts, progress=False)))[0] in answer
        for run in self.tabs.continuous.runs:
            assert repr(run.result) == repr(analysis.continuous(cuts))
        for run in self.tabs.adjust.runs:
            assert repr(run.result) == repr(analysis.adjust("site", cuts))
        for run in self.tabs.stability.runs:
            same = analysis.bootstrap(cuts if is_validation else len(cuts.cuts), progress=False)
            assert repr(run.result) == repr(same)

    def check_downloads(self, expected):
        analysis, cuts = expected
        division, export = cuts if isinstance(cuts, xt.Division) else cuts.validation, self.export()
        headline = text_of(self.headline()[0].partition("</span>")[0])
        report = text_of(downloaded(export, "Report").decode())
        assert f"{division.cuts_text}. {headline}." in report
        assert analysis.subject in report
        results = [run.result for pane in self.tabs._log_panes for run in pane.runs]
        assert all(text_of(result.sentences()[0]) in report for result in results)
        assert ("Dots are the best" in report) == (self.page.explorer.view.canvas.paint["cloud"] is not None)

        assert tuple(json.loads(downloaded(export, "Cut-points (JSON)"))["cuts"]) == division.cuts
        table = xt.read_table(downloaded(export, "Table with groups (CSV)"))
        groups = table[table["set"] == "validation"] if "set" in table else table
        counts = groups[f"{division.marker}_group"].value_counts()
        assert tuple(counts.get(group.name, 0) for group in division.groups) == division.sizes

        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(shown_code(export), {})
        assert division.test_text() in printed.getvalue()
        assert all(repr(result) in printed.getvalue() for result in results)


@pytest.mark.thorough
def test_the_screen_and_the_downloads_describe_the_request():
    run_visits(CutVisit, FILES)
